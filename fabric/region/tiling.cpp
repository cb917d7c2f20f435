#include "fabric/region/tiling.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace wafersim::fabric {
namespace {

constexpr int shortest_block_side = 32;
constexpr int shortest_busy_block_side = 16;  ///< where the work may gather in a small, moving patch
constexpr int most_blocks_in_line = 4;        ///< of one part, in a block row or column

/// The grid of one block a part whose largest block is smallest, and then whose cuts are shortest.
Mesh plain_grid(Mesh mesh, int parts) {
  Mesh best;
  std::pair<std::int64_t, std::int64_t> least{std::numeric_limits<std::int64_t>::max(), 0};
  for (int across = 1; across <= parts; ++across) {
    if (parts % across != 0) continue;
    const int down = parts / across;
    const Mesh block{(mesh.width + across - 1) / across, (mesh.height + down - 1) / down};
    const std::pair<std::int64_t, std::int64_t> cost{block.size() * 16 * parts / mesh.size(),
                                                     block.width + block.height};
    if (cost < least) std::tie(least, best) = std::pair{cost, Mesh{across, down}};
  }
  return best;
}

/// Cuts the first `busy` positions of a line into `blocks` even pieces, and the rest likewise. Gives where each piece
/// starts, and the piece of each position.
std::vector<std::int32_t> cut_evenly(std::int32_t length, std::int32_t busy, std::int32_t blocks,
                                     std::vector<std::int32_t>& block_of) {
  std::vector<std::int32_t> starts{0};
  for (const std::int32_t end : {blocks == 1 ? length : busy, length}) {
    const std::int32_t begin = starts.back();
    for (std::int32_t block = 0; block < blocks && begin < end; ++block) {
      starts.push_back(begin + static_cast<std::int32_t>(std::int64_t{end - begin} * (block + 1) / blocks));
      block_of.resize(starts.back(), static_cast<std::int32_t>(starts.size()) - 2);
    }
  }
  return starts;
}

}  // namespace

Tiling::Tiling(Mesh mesh, bool torus, int parts, bool whole_rows, std::optional<Mesh> busy)
    : mesh_(mesh), torus_(torus), sizes_(parts) {
  const Mesh corner = busy.value_or(mesh);
  const int side = busy ? shortest_busy_block_side : shortest_block_side;
  const int repeats = std::min(most_blocks_in_line, std::min(corner.width, corner.height) / side / parts);
  const bool interleaved = parts > 1 && repeats > 0 && !whole_rows;
  const Mesh grid = interleaved  ? Mesh{parts * repeats, parts * repeats}
                    : whole_rows ? Mesh{1, parts}
                                 : plain_grid(corner, parts);
  const auto xs = cut_evenly(mesh.width, corner.width, grid.width, block_column_);
  const auto ys = cut_evenly(mesh.height, corner.height, grid.height, block_row_);
  across_ = static_cast<std::int32_t>(xs.size()) - 1;
  for (int row = 0; row + 1 < std::ssize(ys); ++row) {
    for (int column = 0; column < across_; ++column) {
      // A Latin square, shifted now and then so that the diagonal changes hands too.
      const int part =
          interleaved ? (column + row + row / parts) % parts : row % grid.height * grid.width + column % grid.width;
      const Mesh size{xs[column + 1] - xs[column], ys[row + 1] - ys[row]};
      blocks_.push_back({{xs[column], ys[row]}, size, part, static_cast<std::uint32_t>(sizes_[part])});
      sizes_[part] += size.size();
    }
  }
}

}  // namespace wafersim::fabric
