// Finds the cells that a tap reads among those that a PE holds. A PE stores no padding: boundaries are resolved here,
// once, into pieces that are copied at each step.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "mapping/stencil/grid.hpp"
#include "mapping/stencil/tiling.hpp"

namespace wafersim::stencil {

/// Whole columns of one plane, stored together in the order of Box::index. Coordinates count from the tile's first
/// cell.
struct Block {
  std::uint32_t plane = 0;
  Box box;
  bool own = false;  ///< the tile itself, in the plane's buffer; otherwise a part of a message
  /// The words before it in its buffer, for each layer of z. Messages may hold some of the layers only.
  std::int64_t offset = 0;
};

/// Cells whose values are evenly spaced within one block.
struct Piece {
  Box cells;
  Block block;
  Point source;  ///< the cell of the block that the first of `cells` reads
  Point step;    ///< 1 along each axis, or 0 where a clamped edge repeats one cell
};

/// The pieces of `blocks` that `cells` of a tile read at `offset`. The cells that get none read 0, or nothing here.
std::vector<Piece> find_pieces(const Tiling& tiling, TileIndex tile, std::span<const Block> blocks, std::uint32_t plane,
                               Box cells, Point offset);

/// The layers of z that are being worked on.
struct Slab {
  std::int32_t first = 0;
  std::int32_t depth = 1;

  Box of(Box box) const { return {{box.first.x, box.first.y, first}, {box.size.x, box.size.y, depth}}; }
};

/// Where the values of a piece lie in a box and in their block: rows of runs, in values from the start of each.
struct Runs {
  /// So many runs or rows, and how far each is from the one before.
  struct Repeat {
    std::int32_t times = 0;
    std::int64_t to = 0;
    std::int64_t from = 0;
  };

  std::int64_t to = 0;
  std::int64_t from = 0;
  std::int64_t count = 0;  ///< of a run
  int step = 1;            ///< within a run in the block: 1, or 0 where it repeats one value
  Repeat across, down;

  /// From the box back to the block, which must repeat no value.
  Runs reversed() const {
    return {from, to, count, step, {across.times, across.from, across.to}, {down.times, down.from, down.to}};
  }

  /// Calls `visit(to, from)` with the start of each run.
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
    const Repeat x = across, y = down;
    for (std::int64_t i = 0, first = to, source = from; i < y.times; ++i, first += y.to, source += y.from) {
      if (x.times == 1) {
        visit(first, source);
        continue;
      }
      for (std::int64_t j = 0; j < x.times; ++j) visit(first + j * x.to, source + j * x.from);
    }
  }
};

/// For the part of a piece within `box`. A block that is not the tile holds `slab` only.
Runs runs_of(const Piece& piece, Box box, Slab slab);

/// Copies values of so many words each.
void copy_runs(const Runs& runs, int words, const Word* from, Word* to);

/// Adds `weight` times each value to its place in `to`. `type` is a float.
void add_multiples(ir::Type type, const Runs& runs, const Word* from, Word* to, double weight);

}  // namespace wafersim::stencil
