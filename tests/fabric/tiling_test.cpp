#include "fabric/region/tiling.hpp"

#include <gtest/gtest.h>

namespace wafersim::fabric {
namespace {

TEST(Tiling, PartsShareABusyCornerAndTheRestEvenly) {
  const Mesh mesh{300, 280};
  for (const Mesh corner : {Mesh{130, 70}, Mesh{24, 24}, Mesh{1, 120}, Mesh{300, 12}, mesh}) {
    for (const int parts : {1, 2, 3, 4, 6}) {
      const Tiling tiling(mesh, false, parts, false, corner);
      std::int64_t all = 0;
      for (int part = 0; part < parts; ++part) {
        std::uint32_t own = 0;
        std::int64_t busy = 0;
        tiling.for_each(part, [&](Coord at) {
          ASSERT_EQ(tiling.locate(at).part, part);
          ASSERT_EQ(tiling.locate(at).index, own++);
          busy += corner.contains(at) ? 1 : 0;
        });
        EXPECT_EQ(own, tiling.size(part));
        EXPECT_NEAR(1.0 * own * parts / mesh.size(), 1, 0.1);
        EXPECT_NEAR(1.0 * busy * parts / corner.size(), 1, 0.1);
        all += own;
      }
      EXPECT_EQ(all, mesh.size());
    }
  }
}

}  // namespace
}  // namespace wafersim::fabric
