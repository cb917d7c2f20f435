#include "fabric/region/tiling.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace wafersim::fabric {
namespace {

constexpr int shortest_block_side = 32;
constexpr int shortest_busy_block_side = 16;  ///< where the work may gather in a small, moving patch
constexpr int most_blocks_in_line = 8;        ///< of one part, in a block column
constexpr int most_busy_blocks_in_line = 4;   ///< in a block row or column

/// The grid whose blocks the parts take in turn, if there is room for one. Reduces run along rows, and cost more at a
/// border than a multicast does, so a row is cut as seldom as it can be.
std::optional<Mesh> interleaved_grid(Mesh mesh, int parts, bool busy) {
  const int room = std::min(mesh.width, mesh.height) / (busy ? shortest_busy_block_side : shortest_block_side) / parts;
  if (parts == 1 || room == 0) return std::nullopt;
  const int blocks = parts * std::min(room, busy ? most_busy_blocks_in_line : most_blocks_in_line);
  return Mesh{busy ? blocks : parts, blocks};
}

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
  const std::optional<Mesh> interleaved = whole_rows ? std::nullopt : interleaved_grid(corner, parts, busy.has_value());
  const Mesh grid = interleaved.value_or(whole_rows ? Mesh{1, parts} : plain_grid(corner, parts));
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
