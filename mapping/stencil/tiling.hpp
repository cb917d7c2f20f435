// Which PE holds which cells, and the colours and routes that join neighbouring tiles. x and y are cut into tiles whose
// sizes differ by one cell at most, and z stays within a PE. A stream of one row winds over the whole mesh. A periodic
// axis is folded, so that the tiles at its two ends are neighbours and no message goes more than two hops.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "fabric/mesh.hpp"
#include "fabric/route.hpp"
#include "mapping/stencil/geometry.hpp"

namespace wafersim::stencil {

/// A tile's place among the tiles, along x and y.
using TileIndex = std::array<std::int32_t, 2>;

/// The way that data moves between tiles.
struct Flow {
  int axis = 0;
  int sign = 1;  ///< 1 towards higher indices, -1 towards lower

  Flow reversed() const { return {axis, -sign}; }
};

/// How one axis is cut. On a ring, tiles go on beyond both ends, as do their cells.
struct Cut {
  std::int32_t cells = 1;
  std::int32_t tiles = 1;
  bool ring = false;
  std::int32_t least = cells / tiles;   ///< cells of the smaller tiles
  std::int32_t larger = cells % tiles;  ///< so many tiles, the first ones, have one cell more

  bool has(std::int32_t tile) const { return ring || (tile >= 0 && tile < tiles); }
  /// A ring goes out on the even positions along the axis, and comes back on the odd ones.
  std::int32_t tile_at(std::int32_t position) const {
    return !ring ? position : position % 2 == 0 ? position / 2 : tiles - 1 - position / 2;
  }
  /// The tile from 0 up to `tiles` that stands for this one.
  std::int32_t wrapped(std::int32_t tile) const {
    return tile >= 0 && tile < tiles ? tile : (tile % tiles + tiles) % tiles;
  }
  /// The inverse of `tile_at`.
  std::int32_t position_of(std::int32_t tile) const {
    if (!ring) return tile;
    tile = wrapped(tile);
    return 2 * tile < tiles ? 2 * tile : 2 * (tiles - tile) - 1;
  }
  std::int32_t first(std::int32_t tile) const {
    const std::int32_t within = wrapped(tile);
    return (within == tile ? 0 : (tile - within) / tiles * cells) + within * least + std::min(within, larger);
  }
  std::int32_t size(std::int32_t tile) const { return least + (wrapped(tile) < larger ? 1 : 0); }
};

class Tiling {
 public:
  static constexpr std::int32_t most_cells_on_axis = 1 << 29;

  /// Where the mesh has more PEs along an axis than the stream has cells, the rest are idle.
  Tiling(Point size, fabric::Mesh mesh, Boundary boundary);

  Point size() const { return size_; }
  fabric::Mesh mesh() const { return mesh_; }
  Boundary boundary() const { return boundary_; }
  const Cut& cut(int axis) const { return cuts_[axis]; }

  std::optional<TileIndex> tile_at(fabric::Coord at) const {
    if (winds_) at = {at.y * mesh_.width + (at.y % 2 == 0 ? at.x : mesh_.width - 1 - at.x), 0};
    if (at.x >= cuts_[0].tiles || at.y >= cuts_[1].tiles) return std::nullopt;
    return TileIndex{cuts_[0].tile_at(at.x), cuts_[1].tile_at(at.y)};
  }
  Box box(TileIndex tile) const {
    const auto& [x, y] = cuts_;
    return {{x.first(tile[0]), y.first(tile[1]), 0}, {x.size(tile[0]), y.size(tile[1]), size_.z}};
  }

  /// Colours from 0 up to this are taken.
  int colors() const { return cuts_[0].ring || cuts_[1].ring ? 16 : 8; }
  fabric::Color send_color(TileIndex tile, Flow flow) const { return color(flow, tile[flow.axis]); }
  fabric::Color receive_color(TileIndex tile, Flow flow) const { return color(flow, tile[flow.axis] - flow.sign); }

  /// Calls `route(color, step)` for what the tile's router does for the flows that a stencil of this reach needs.
  template <class Visit>
  void for_each_route(TileIndex tile, Reach reach, Visit route) const {
    for (const Flow flow : {Flow{0, 1}, Flow{0, -1}, Flow{1, 1}, Flow{1, -1}}) {
      if ((flow.sign > 0 ? reach.least : reach.most)[flow.axis] == 0) continue;
      for (const Hop& hop : hops(tile, flow)) {
        if (hop.color != fabric::Color::none) route(hop.color, hop.step);
      }
    }
  }

 private:
  struct Hop {
    fabric::Color color = fabric::Color::none;
    fabric::Step step;
  };

  /// Sending, receiving and passing over.
  std::array<Hop, 3> hops(TileIndex tile, Flow flow) const;
  /// A router takes a colour from one side only, so the messages that meet at one must differ in colour.
  fabric::Color color(Flow flow, std::int32_t sender) const {
    const Cut& cut = cuts_[flow.axis];
    const fabric::Color first = fabric::Color{0} + (4 * flow.axis + (flow.sign > 0 ? 0 : 2));
    if (!cut.ring) return first + (std::min(sender, sender + flow.sign) & 1);
    const std::int32_t from = cut.position_of(sender);
    const std::int32_t to = cut.position_of(sender + flow.sign);
    const bool coming_back = (to > from) != (flow.sign > 0);
    return first + ((coming_back ? 8 : 0) + ((std::min(from, to) + 1) / 2 & 1));
  }
  /// The link that leads from a position along an axis towards another.
  fabric::Side towards(int axis, std::int32_t from, std::int32_t to) const;

  Point size_;
  fabric::Mesh mesh_;
  Boundary boundary_;
  bool winds_;
  std::array<Cut, 2> cuts_;
};

}  // namespace wafersim::stencil
