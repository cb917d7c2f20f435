// Which part of a parallel run owns which PE.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fabric/mesh.hpp"

namespace wafersim::fabric {

/// The mesh is cut into rectangular blocks. Collectives sweep across it as fronts along a row, a column or a diagonal,
/// so where there is room each part gets blocks in every block row and column, and shares in every front.
class Tiling {
 public:
  struct Place {
    int part;
    std::uint32_t index;  ///< among the part's PEs
  };

  /// With `whole_rows`, no row is cut. If the work is in a `busy` north-west corner, the parts share that evenly and in
  /// smaller blocks, and the rest evenly too.
  Tiling(Mesh mesh, bool torus, int parts, bool whole_rows = false, std::optional<Mesh> busy = {});

  Mesh mesh() const { return mesh_; }

  /// The PE at the far end of a link, if the link exists.
  std::optional<Coord> neighbour(Coord at, Side link) const {
    const Coord next = beside(at, link);
    if (mesh_.contains(next)) return next;
    if (!torus_) return std::nullopt;
    return Coord{(next.x + mesh_.width) % mesh_.width, (next.y + mesh_.height) % mesh_.height};
  }

  Place locate(Coord at) const {
    const Block& block = blocks_[block_row_[at.y] * across_ + block_column_[at.x]];
    return {block.part, block.first + (at.y - block.corner.y) * block.size.width + (at.x - block.corner.x)};
  }

  std::int64_t size(int part) const { return sizes_[part]; }

  /// Visits a part's PEs in the order of their indices.
  template <class Visit>
  void for_each(int part, Visit visit) const {
    for (const Block& block : blocks_) {
      if (block.part != part) continue;
      for (std::int32_t y = 0; y < block.size.height; ++y) {
        for (std::int32_t x = 0; x < block.size.width; ++x) visit(Coord{block.corner.x + x, block.corner.y + y});
      }
    }
  }

 private:
  struct Block {
    Coord corner;
    Mesh size;
    int part;
    std::uint32_t first;
  };

  Mesh mesh_;
  bool torus_;
  std::int32_t across_ = 1;
  std::vector<std::int32_t> block_column_;
  std::vector<std::int32_t> block_row_;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> sizes_;
};

}  // namespace wafersim::fabric
