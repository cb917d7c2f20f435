#include "mapping/stencil/halo.hpp"

#include <cstdlib>

#include "engine/error.hpp"

namespace wafersim::stencil {
namespace {

constexpr std::array flows{Flow{0, 1}, Flow{0, -1}, Flow{1, 1}, Flow{1, -1}};
constexpr int number_of(Flow flow) { return 2 * flow.axis + (flow.sign > 0 ? 0 : 1); }

/// Of comparisons between blocks, while planning: a few seconds' worth.
constexpr double most_planning = 2e9;

class HaloPlanner {
 public:
  HaloPlanner(const Tiling& tiling, std::span<const Plane> planes, std::span<const Tap> taps)
      : tiling_(tiling), planes_(planes) {
    for (const Tap& tap : taps) reach_.include(tap.offset);
    for (const Flow flow : flows) {
      for (std::uint32_t plane = 0; plane < planes.size(); ++plane) add_bands(taps, plane, flow);
    }
  }

  /// The most tiles that a halo spans on one side.
  std::int32_t span(int axis) const {
    const Cut& cut = tiling_.cut(axis);
    const std::int32_t tiles = (std::max(-reach_.least[axis], reach_.most[axis]) + cut.least - 1) / cut.least;
    return cut.ring ? tiles : std::min(tiles, cut.tiles - 1);
  }

  HaloPlan plan(TileIndex tile) const {
    const Box box{{}, tiling_.box(tile).size};
    HaloPlan plan{tile, box, box};
    for (std::uint32_t plane = 0; plane < planes_.size(); ++plane) plan.blocks.push_back({plane, box, true});
    for (int axis = 0; axis < 2; ++axis) {
      for (std::int32_t distance = 1; distance <= span(axis); ++distance) {
        for (const int sign : {1, -1}) add_round(plan, {axis, sign}, distance);
      }
      const std::int32_t low = tiling_.cut(axis).has(tile[axis] - 1) ? -reach_.least[axis] : 0;
      const std::int32_t high = tiling_.cut(axis).has(tile[axis] + 1) ? reach_.most[axis] : 0;
      plan.interior.first[axis] = low;
      plan.interior.size[axis] -= low + high;
    }
    return plan;
  }

 private:
  /// Part of a plane's halo on the upstream side of a tile: from `farthest` cells off to just beyond `nearest`.
  struct Band {
    std::uint32_t plane;
    std::int32_t farthest, nearest;
    Reach across;
  };

  std::int64_t words_in(const Block& block) const {
    return std::int64_t{block.box.size.x} * block.box.size.y * words_of(planes_[block.plane].type);
  }

  void add_round(HaloPlan& plan, Flow flow, std::int32_t distance) const {
    Round round{.flow = flow, .received_at = plan.halo_words};
    TileIndex receiver = plan.tile;
    receiver[flow.axis] += flow.sign;
    const Point origin = tiling_.box(plan.tile).first;
    for (Block block : message(receiver, flow, distance)) {
      block.box.first = block.box.first - origin;
      block.offset = round.sent;
      round.sent += words_in(block);
      round.parcels.push_back({block, find_pieces(tiling_, plan.tile, plan.blocks, block.plane, block.box, {})});
    }
    for (Block block : message(plan.tile, flow, distance)) {
      block.box.first = block.box.first - origin;
      block.offset = plan.halo_words;
      plan.halo_words += words_in(block);
      plan.blocks.push_back(block);
    }
    round.received = plan.halo_words - round.received_at;
    round.words_so_far =
        std::max(round.sent, round.received) + (plan.rounds.empty() ? 0 : plan.rounds.back().words_so_far);
    if (round.sent + round.received > 0) plan.rounds.push_back(std::move(round));
  }

  /// What a tile needs from the one that is `distance` tiles upstream, in the stream's coordinates.
  std::vector<Block> message(TileIndex receiver, Flow flow, std::int32_t distance) const {
    const int axis = flow.axis;
    TileIndex owner = receiver;
    owner[axis] -= flow.sign * distance;
    if (!tiling_.cut(axis).has(receiver[axis]) || !tiling_.cut(axis).has(owner[axis])) return {};
    const Box tile = tiling_.box(receiver);
    Box held = tiling_.box(owner);
    if (axis == 1) {  // by now the owner has its own halo along x
      const bool ring = tiling_.cut(0).ring;
      held.first.x = ring ? held.first.x + reach_.least.x : 0;
      held.size.x = ring ? held.size.x + reach_.most.x - reach_.least.x : tiling_.size().x;
    }
    std::vector<Block> blocks;
    for (const Band& band : bands_[number_of(flow)]) {
      Box box = band.across.around(tile);
      box.first[axis] = flow.sign > 0 ? tile.first[axis] - band.farthest : tile.end()[axis] + band.nearest;
      box.size[axis] = band.farthest - band.nearest;
      box = intersect(box, held);
      if (!box.empty()) blocks.push_back({band.plane, box});
    }
    return blocks;
  }

  /// Farthest first: rows widen where a nearer tap reaches round the corner.
  void add_bands(std::span<const Tap> taps, std::uint32_t plane, Flow flow) {
    const int axis = flow.axis;
    std::vector<Point> offsets;
    for (const Tap& tap : taps) {
      if (tap.input == plane && tap.offset[axis] * flow.sign < 0) offsets.push_back(tap.offset);
    }
    std::ranges::sort(offsets, std::greater<>(), [&](Point offset) { return std::abs(offset[axis]); });
    Reach across;
    std::int32_t farthest = offsets.empty() ? 0 : std::abs(offsets[0][axis]);
    const auto close_band = [&](std::int32_t nearest) {
      if (nearest < farthest) bands_[number_of(flow)].push_back({plane, farthest, nearest, across});
      farthest = nearest;
    };
    for (const Point offset : offsets) {
      if (axis == 0 || (offset.x >= across.least.x && offset.x <= across.most.x)) continue;
      close_band(std::abs(offset.y));
      across.include({offset.x, 0, 0});
    }
    close_band(0);
  }

  const Tiling& tiling_;
  std::span<const Plane> planes_;
  Reach reach_;
  std::array<std::vector<Band>, flows.size()> bands_;  ///< by flow
};

}  // namespace

Halos::Halos(const Tiling& tiling, std::span<const Plane> planes, std::span<const Tap> taps) {
  const HaloPlanner planner(tiling, planes, taps);
  std::array<std::vector<std::int32_t>, 2> examples;
  for (int axis = 0; axis < 2; ++axis) {
    const Cut& cut = tiling.cut(axis);
    const std::int32_t near = planner.span(axis) + 1;
    for (std::int32_t tile = 0; tile < cut.tiles; ++tile) {
      const bool like_the_last = tile > near && tile < cut.tiles - near && std::abs(tile - cut.larger) > near;
      if (!like_the_last) examples[axis].push_back(tile);
      classes_[axis].push_back(static_cast<std::uint32_t>(examples[axis].size() - 1));
    }
  }
  classes_across_ = examples[0].size();
  const double rounds = 2.0 * (planner.span(0) + planner.span(1));
  if (rounds * (rounds + std::ssize(taps)) * std::ssize(examples[0]) * std::ssize(examples[1]) > most_planning) {
    refuse("the halo spans {} tiles, which is too many to plan; choose a smaller --mesh",
           std::max(planner.span(0), planner.span(1)));
  }
  for (const std::int32_t y : examples[1]) {
    for (const std::int32_t x : examples[0]) plans_.push_back(planner.plan({x, y}));
  }
}

}  // namespace wafersim::stencil
