// Builds a region: asks the program for each PE, and turns the routes into movers and channels.
#include <algorithm>

#include "fabric/region/networks.hpp"
#include "fabric/region/refusal.hpp"
#include "fabric/region/region.hpp"

namespace wafersim::fabric {

Region::Region(const Program& program, const Rules& rules, const Tiling& tiling, int part, bool details)
    : program_(program),
      rules_(rules),
      tiling_(tiling),
      part_(part),
      details_(details),
      state_words_((program.state_bytes() + 7) / 8) {
  for (std::string& name : program.phases()) report_.phases.push_back({std::move(name)});
  if (report_.phases.empty() || report_.phases.size() > 256) refuse("a program has from 1 to 256 phases");
  if (ShallowChannels::occur(rules)) shallow_.emplace();
  set_up_pes();
  create_movers();
  for (Id pe = 0; pe < sites_.size(); ++pe) connect(pe);
  if (Helpers::needed(rules)) helpers_.emplace(*this);
}

void Region::set_up_pes() {
  const std::size_t count = tiling_.size(part_);
  sites_.reserve(count);
  cores_.reserve(count);
  states_.resize(count * state_words_);
  std::size_t buffers = 0;
  tiling_.for_each(part_, [&](Coord at) { buffers += program_.buffers(at); });
  if (buffers >= no_id) refuse("{} buffers are too many for one thread; use more ranks", buffers);
  buffers_.reserve(buffers);

  tiling_.for_each(part_, [&](Coord at) {
    Site& site = sites_.emplace_back(Site{at});
    CoreRecord& core = cores_.emplace_back();
    core.first_buffer = static_cast<Id>(buffers_.size());
    core.buffers = program_.buffers(at);
    buffers_.resize(buffers_.size() + core.buffers);
    Setup setup(*this, static_cast<Id>(sites_.size() - 1));
    program_.setup(setup);
    site.plan = routes_.finish(at);

    Sides used;
    for (const ColorRoute& route : routes_[site.plan]) used = used | route.from | route.to;
    for (const Side link : links) {
      const auto next = tiling_.neighbour(at, link);
      if (!next && used.has(link)) refuse_at(at, "a route leaves the mesh to the {}", side_names[index(link)]);
      const int owner = next ? tiling_.locate(*next).part : part_;
      if (owner == part_) continue;
      site.foreign = site.foreign | Sides{link};
      if (!std::ranges::contains(neighbours_, owner)) neighbours_.push_back(owner);
    }
  });
}

void Region::create_movers() {
  std::size_t movers = 0, ramps = 0, junctions = 0, channels = 1, crossings = 0;
  for (Site& site : sites_) {
    site.first_mover = static_cast<Id>(movers);
    site.first_ramp = static_cast<Id>(ramps);
    for (const ColorRoute& route : routes_[site.plan]) {
      ramps += (route.inject >= 0 ? 1 : 0) + (route.eject >= 0 ? 1 : 0);
      crossings += route.to.without(Side::core).size();
      channels += route.from.has(Side::core) ? 1 : 0;
      if (site.fuses(route)) continue;
      ++movers;
      junctions += route.switches() ? 1 : 0;
      channels += route.to.size() + (route.from & site.foreign).size();
    }
  }
  if (movers + sites_.size() > no_id >> (watch::shift + 1)) refuse("too many routes for one thread; use more ranks");
  engine::require_memory(static_cast<double>((movers + sites_.size()) * sizeof(Mover) + channels * sizeof(Channel)),
                         "simulating these routes");
  // Room that is never touched costs nothing, and spares a copy when groups of several ops come.
  const std::size_t op_movers = 4 * sites_.size();
  movers_.reserve(movers + op_movers);
  ops_.reserve(op_movers);
  channels_.reserve(channels);
  junctions_.reserve(junctions);
  link_channels_.reserve(crossings);
  ramps_.resize(ramps);
  new_channel({});

  for (Id pe = 0; pe < sites_.size(); ++pe) {
    const Site& site = sites_[pe];
    std::array<Id, 4> last_sharing{no_id, no_id, no_id, no_id};  // by the first of the links that tie them
    for (Id route_id = site.plan.first; route_id < site.plan.first + site.plan.count; ++route_id) {
      const ColorRoute& route = routes_.route(route_id);
      if (site.fuses(route)) continue;
      const auto id = static_cast<Id>(movers_.size());
      Mover& mover = movers_.emplace_back(Mover{.unit = id, .source = 0, .pe = pe, .route = route_id});
      mover.step = route.first_step;
      if (route.switches()) {
        mover.junction = static_cast<Id>(junctions_.size());
        junctions_.emplace_back();
      }
      if (route.shared.empty()) continue;
      mover.lone = false;
      const Id before = std::exchange(last_sharing[index(route.shared.first())], id);
      if (before == no_id) continue;
      movers_[before].next = id;
      mover.unit = movers_[before].unit;
    }
  }
  first_op_ = static_cast<Id>(movers_.size());
  for (Id pe = 0; pe < sites_.size(); ++pe) movers_.push_back({.unit = first_op_ + pe, .pe = pe});
  ops_.resize(sites_.size());
}

/// Makes the channels that start at this PE, and those that reach it from another region.
void Region::connect(Id pe) {
  const Site& site = sites_[pe];
  Id mover = site.first_mover;
  for (const ColorRoute& route : routes_[site.plan]) {
    if (route.inject >= 0)
      ramps_[site.first_ramp + route.inject] = trace_channel(pe, route.color, Side::core, rules_.inject);
    if (site.fuses(route)) continue;
    route.to.for_each([&](Side side) { channel_slot(mover, side, false) = trace_channel(pe, route.color, side, {}); });
    (route.from & site.foreign).for_each([&](Side side) {
      channel_slot(mover, side, true) = border_channel(pe, route.color, side, rules_.link, false);
    });
    ++mover;
  }
}

/// Follows words to the next mover, and returns the one channel that stands for their way. They have just entered
/// the router by `side` if `rule` has a latency, and are otherwise about to leave by it.
Id Region::trace_channel(Id pe, Color color, Side side, ChannelRule rule) {
  const auto channel = static_cast<Id>(channels_.size());
  const auto add = [&](const ChannelRule& leg) { rule = {rule.latency + leg.latency, rule.depth + leg.depth}; };
  for (bool leaving = rule.latency == 0;; leaving = true) {
    if (leaving && side == Side::core) {
      add(rules_.eject);
      ramps_[sites_[pe].first_ramp + find_route(pe, color)->eject] = new_channel(rule);
      return channel;
    }
    if (leaving) {
      add(rules_.torus || rules_.networks > 1 ? long_link(pe, color, side) : rules_.link);
      link_channels_.emplace_back(4 * pe + index(side), channel);
      if (sites_[pe].foreign.has(side)) return border_channel(pe, color, side, rule, true);
      pe = tiling_.locate(*tiling_.neighbour(sites_[pe].at, side)).index;
      side = opposite(side);
    }
    const ColorRoute* route = find_route(pe, color);
    if (route == nullptr || !route->from.has(side) || !sites_[pe].fuses(*route)) break;
    side = route->to.first();
  }
  attach_reader(new_channel(rule), pe, color, side);
  return channel;
}

ChannelRule Region::long_link(Id pe, Color color, Side link) const {
  const ColorRoute& route = *std::ranges::find(routes_[sites_[pe].plan], color, &ColorRoute::color);
  return link_rule(rules_, tiling_.mesh(), sites_[pe].at, link, routes_.steps(route));
}

void Region::attach_reader(Id channel, Id pe, Color color, Side side) {
  const Site& site = sites_[pe];
  Id mover = site.first_mover;
  for (const ColorRoute& route : routes_[site.plan]) {
    if (route.color == color && route.from.has(side)) {
      channel_slot(mover, side, true) = channel;
      return;
    }
    mover += site.fuses(route) ? 0 : 1;
  }
  dead_ends_.emplace_back(channel, Port{site.at, color, side});
}

/// A mover with one step holds its channels itself. Its sinks must be asked for once each.
Id& Region::channel_slot(Id mover_id, Side side, bool input) {
  Mover& mover = movers_[mover_id];
  if (mover.junction == no_id) return input ? mover.source : mover.sink_ids[mover.sink_count++];
  Junction& junction = junctions_[mover.junction];
  return (input ? junction.in : junction.out)[index(side)];
}

Id Region::new_channel(ChannelRule rule) {
  Channel& channel = channels_.emplace_back();
  channel.latency = rule.latency;
  channel.credits.ready = rule.depth;
  if (shallow_) shallow_->add(rule);
  return static_cast<Id>(channels_.size() - 1);
}

const ColorRoute* Region::find_route(Id pe, Color color) const {
  for (const ColorRoute& route : routes_[sites_[pe].plan]) {
    if (route.color == color) return &route;
  }
  return nullptr;
}

Id Region::eject_channel(Id pe, Color color) const {
  const ColorRoute* route = find_route(pe, color);
  return route != nullptr && route->eject >= 0 ? ramps_[sites_[pe].first_ramp + route->eject] : 0;
}

Id Region::inject_channel(Id pe, Color color) {
  const ColorRoute* route = find_route(pe, color);
  if (route != nullptr && route->inject >= 0) return ramps_[sites_[pe].first_ramp + route->inject];
  const auto [entry, is_new] = unrouted_.try_emplace({pe, color});
  if (is_new) entry->second = trace_channel(pe, color, Side::core, rules_.inject);
  return entry->second;
}

}  // namespace wafersim::fabric
