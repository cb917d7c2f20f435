#include "fabric/region/loops.hpp"

#include <algorithm>

#include "fabric/region/refusal.hpp"

namespace wafersim::fabric {
namespace {

/// An endless step from a link to one or more links.
struct Onward {
  Color color;
  std::int64_t pe;
  Side from;
  Sides to;

  std::pair<Color, std::int64_t> key() const { return {color, pe}; }
};

const Step* endless_hop(const RouteTable& table, const ColorRoute& route) {
  const Step& step = table.steps(route).back();
  return step.words == endless && step.from != Side::core && !step.to.without(Side::core).empty() ? &step : nullptr;
}

/// The colours that could close a loop. Nearly always there is none: it takes a torus, or else hops in opposite
/// directions and one that turns.
std::vector<bool> suspects(std::span<const std::unique_ptr<Region>> regions, const Rules& rules,
                           const engine::Ranks& ranks) {
  constexpr int turn = 4;  // after a mark for each direction
  constexpr int marks_each = 5;
  std::vector<std::int64_t> marks(rules.colors * marks_each);
  for (const auto& region : regions) {
    for (const ColorRoute& route : region->routes().routes()) {
      const Step* step = endless_hop(region->routes(), route);
      if (step == nullptr) continue;
      std::int64_t* seen = &marks[marks_each * index(route.color)];
      step->to.without(Side::core).for_each([&](Side side) {
        seen[index(side)] = 1;
        if (side != opposite(step->from)) seen[turn] = 1;
      });
    }
  }
  ranks.greatest(marks);
  std::vector<bool> suspect(rules.colors);
  for (std::int64_t color = 0; color < rules.colors; ++color) {
    const std::int64_t* seen = &marks[marks_each * color];
    suspect[color] = std::ranges::any_of(links, [&](Side side) {
      return seen[index(side)] != 0 && (rules.torus || (seen[turn] != 0 && seen[index(opposite(side))] != 0));
    });
  }
  return suspect;
}

}  // namespace

void refuse_endless_loops(std::span<const std::unique_ptr<Region>> regions, const Tiling& tiling, const Rules& rules,
                          const engine::Ranks& ranks) {
  const std::vector<bool> suspect = suspects(regions, rules, ranks);
  if (!std::ranges::contains(suspect, true)) return;
  const Mesh mesh = tiling.mesh();
  std::vector<Onward> hops;
  for (const auto& region : regions) {
    for (const Site& site : region->sites()) {
      for (const ColorRoute& route : region->routes()[site.plan]) {
        const Step* step = suspect[index(route.color)] ? endless_hop(region->routes(), route) : nullptr;
        if (step != nullptr) hops.push_back({route.color, mesh.index(site.at), step->from, step->to});
      }
    }
  }
  hops = engine::all_of(ranks, std::move(hops));
  std::ranges::sort(hops, {}, &Onward::key);

  // A hop has one feeder at most, so walking upstream ends, or meets an earlier walk, or meets itself.
  std::vector<std::size_t> walk_of(hops.size(), hops.size());
  for (std::size_t walk = 0; walk < hops.size(); ++walk) {
    for (std::size_t hop = walk; walk_of[hop] == hops.size();) {
      walk_of[hop] = walk;
      const Onward& here = hops[hop];
      const Coord upstream = *tiling.neighbour(mesh.at(here.pe), here.from);
      const std::pair key{here.color, mesh.index(upstream)};
      const auto feeder = std::ranges::lower_bound(hops, key, {}, &Onward::key);
      if (feeder == hops.end() || feeder->key() != key || !feeder->to.has(opposite(here.from))) break;
      hop = feeder - hops.begin();
      if (walk_of[hop] == walk) refuse_at(upstream, "colour {} runs in a loop of endless steps", index(here.color));
    }
  }
}

}  // namespace wafersim::fabric
