#include "kernels/stencil/problem.hpp"

#include <algorithm>

#include "mapping/sparse/parallel.hpp"
#include "mapping/sparse/random.hpp"
#include "mapping/stencil/evaluator.hpp"

namespace wafersim::stencil {

void seeded_values(std::uint64_t seed, std::uint32_t plane, ir::Type type, std::int64_t first, std::int64_t count,
                   Word* values) {
  sparse::Random random(seed, plane);
  random.skip(first);
  const auto fill = [&](auto make) {
    for (std::int64_t i = 0; i < count; ++i) store(values, i, make(static_cast<std::int32_t>(random.next() >> 40)));
  };
  if (type == ir::Type::f32) return fill([](std::int32_t bits) { return static_cast<float>(bits) * 0x1p-24F; });
  if (type == ir::Type::f64) return fill([](std::int32_t bits) { return bits * 0x1p-24; });
  fill([](std::int32_t bits) { return bits >> 16; });
}

void Problem::first_values(std::uint32_t input, ir::Type type, Box box, Word* values) const {
  const std::int64_t row = std::int64_t{box.size.x} * box.size.z;
  for (Point cell = box.first; cell.y < box.end().y; ++cell.y, values += row * words_of(type)) {
    if (inputs.empty()) {
      seeded_values(seed, input, type, this->box().index(cell), row, values);
    } else {
      std::copy_n(inputs[input].address(cell), row * words_of(type), values);
    }
  }
}

std::vector<Grid> Problem::first_grids(std::span<const Plane> planes, Box rows) const {
  std::vector<Grid> grids = grids_for(planes, rows);
  const std::int64_t grain = 1 + (1 << 16) / (std::int64_t{size.x} * size.z);
  for (std::uint32_t input = 0; input < grids.size(); ++input) {
    sparse::for_each_index(rows.size.y, grain, [&](std::int64_t y) {
      const Point first = rows.first + Point{0, static_cast<std::int32_t>(y), 0};
      const Box row{*resolve(first, size, Boundary::periodic), {size.x, 1, size.z}};
      first_values(input, grids[input].type, row, grids[input].address(first));
    });
  }
  return grids;
}

}  // namespace wafersim::stencil
