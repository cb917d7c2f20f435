#include "mapping/stencil/tiling.hpp"

#include "engine/error.hpp"

namespace wafersim::stencil {
namespace {

using fabric::Side;

Cut cut_into(std::int32_t cells, std::int64_t pes, Boundary boundary) {
  const auto tiles = static_cast<std::int32_t>(std::min<std::int64_t>(cells, pes));
  return {cells, tiles, boundary == Boundary::periodic && tiles > 1};
}

Point checked(Point size) {
  const bool fits =
      std::max({size.x, size.y, size.z}) <= Tiling::most_cells_on_axis && 1.0 * size.x * size.y * size.z < 0x1p50;
  if (Box{{}, size}.empty() || !fits) {
    refuse("a stream has from 1 to {} cells along each axis and fewer than 2^50 in all, not {}x{}x{}",
           Tiling::most_cells_on_axis, size.x, size.y, size.z);
  }
  return size;
}

}  // namespace

Tiling::Tiling(Point size, fabric::Mesh mesh, Boundary boundary)
    : size_(checked(size)),
      mesh_(mesh),
      boundary_(boundary),
      winds_(size.y == 1),
      cuts_{cut_into(size.x, winds_ ? mesh.size() : mesh.width, boundary), cut_into(size.y, mesh.height, boundary)} {}

Side Tiling::towards(int axis, std::int32_t from, std::int32_t to) const {
  const bool forwards = to > from;
  if (axis == 1) return forwards ? Side::south : Side::north;
  const std::int32_t row = from / mesh_.width;
  if (row != (from + (forwards ? 1 : -1)) / mesh_.width) return forwards ? Side::south : Side::north;
  return forwards == (row % 2 == 0) ? Side::east : Side::west;
}

std::array<Tiling::Hop, 3> Tiling::hops(TileIndex tile, Flow flow) const {
  const Cut& cut = cuts_[flow.axis];
  const std::int32_t own = tile[flow.axis];
  const std::int32_t here = cut.position_of(own);
  const auto link_to = [&](std::int32_t other) { return towards(flow.axis, here, cut.position_of(other)); };
  std::array<Hop, 3> hops;
  if (cut.has(own + flow.sign)) hops[0] = {send_color(tile, flow), {Side::core, {link_to(own + flow.sign)}}};
  if (cut.has(own - flow.sign)) hops[1] = {receive_color(tile, flow), {link_to(own - flow.sign), {Side::core}}};
  if (cut.ring && here > 0 && here + 1 < cut.tiles) {
    const std::int32_t before = cut.tile_at(here - 1);
    const std::int32_t after = cut.tile_at(here + 1);
    const std::int32_t sender = cut.wrapped(before + flow.sign) == after ? before : after;
    hops[2] = {color(flow, sender), {link_to(sender), {link_to(sender + flow.sign)}}};
  }
  return hops;
}

}  // namespace wafersim::stencil
