#include "kernels/sptrsv/sequencer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Coord;

/// In a port's word. A step that passes is always followed by another kind, so a fresh port may pose as one.
constexpr std::uint32_t one_passing = 4;
constexpr std::uint32_t fresh_port = Switch::pass;

/// A PE sends its own words before it relays any, so senders downstream go first. A word's targets are in the order
/// in which it meets them.
bool goes_before(const Delivery& a, const Delivery& b) {
  const auto key = [](const Delivery& d) {
    const int sign = d.way() == high ? 1 : -1;
    return std::tuple(d.way(), -sign * d.from, d.source, sign * d.to);
  };
  return key(a) < key(b);
}

}  // namespace

Sequencer::Sequencer(fabric::Mesh mesh, Listener& listener)
    : mesh_(mesh),
      listener_(listener),
      ports_(fabric::links.size() * mesh.size(), fresh_port),
      parties_(std::max(mesh.width, mesh.height)),
      latest_reduce_(mesh.height, -1),
      latest_broadcast_(mesh.width, -1) {}

void Sequencer::catch_up(Coord at) {
  std::int32_t& caught_up = caught_up_[mesh_.index(at)];
  if (std::max(latest_reduce_[at.y], latest_broadcast_[at.x]) >= caught_up) listener_.catch_up(at, caught_up = waves_);
}

void Sequencer::add_wave(Lane lane, std::int32_t numbers, Way way, std::span<const std::int32_t> sources) {
  caught_up_.resize(mesh_.size());
  (lane.axis == Axis::row ? latest_reduce_ : latest_broadcast_)[lane.number] = waves_;
  listener_.wave(lane, {waves_++, numbers, way}, sources);
}

/// Words that pass over a router are only counted, and become one step when it next has something else to do.
void Sequencer::end_passing(Coord at, fabric::Side side, std::uint32_t& port) {
  if (port < one_passing) return;
  listener_.route(at, side, {Switch::pass, port / one_passing}, true);
  port = Switch::pass;
}

void Sequencer::set_switch(Coord at, fabric::Side side, std::uint32_t& port, Switch::Kind kind) {
  end_passing(at, side, port);
  listener_.route(at, side, {kind, 1}, std::exchange(port, kind) != kind);
}

Party& Sequencer::join(std::int32_t position) {
  Party& party = parties_[position];
  if (party.sent + party.received[low] + party.received[high] == 0) joined_.push_back(position);
  return party;
}

/// Routes one word past all its targets.
void Sequencer::carry(Lane lane, std::span<const Delivery> word) {
  const Way way = word.front().way();
  const fabric::Side side = side_of(lane.axis, way);
  std::uint32_t* const line = &ports_[port_index(mesh_, lane.at(0), side)];
  std::int32_t position = word.front().from;
  const std::int32_t earlier = join(position).sent++;
  set_switch(lane.at(position), side, line[position], Switch::send);
  for (const Delivery& delivery : word) {
    const auto [first, last] = std::minmax(position, delivery.to);
    std::for_each(line + first + 1, line + last, [](std::uint32_t& port) { port += one_passing; });
    position = delivery.to;
    set_switch(lane.at(position), side, line[position], &delivery == &word.back() ? Switch::deliver : Switch::copy);
    ++join(position).received[way];
  }
  listener_.carry(lane, word, earlier);
}

void Sequencer::exchange(Lane lane, std::vector<Delivery>& deliveries) {
  std::sort(deliveries.begin(), deliveries.end(), goes_before);
  const auto for_each_word = [&](const auto& visit) {
    for (auto first = deliveries.begin(), last = first; first != deliveries.end(); first = last) {
      last = std::find_if(first, deliveries.end(), [&](const Delivery& d) {
        return d.from != first->from || d.source != first->source || d.way() != first->way();
      });
      if (first->from != first->to) visit(std::span<const Delivery>(first, last));
    }
  };
  for_each_word([&](auto word) { work(lane.at(word[0].from), {Action::send, word[0].source, word[0].way()}); });
  for_each_word([&](auto word) { carry(lane, word); });
  for (const std::int32_t position : joined_) {
    if (waves_ > 0) catch_up(lane.at(position));
    listener_.exchange(lane, position, std::exchange(parties_[position], {}));
  }
  joined_.clear();
  for (const Delivery& delivery : deliveries) {
    if (delivery.from == delivery.to) {
      add(lane.at(delivery.to), delivery.target, delivery.source);
    } else {
      work(lane.at(delivery.to), {Action::receive, delivery.target, delivery.way()});
    }
  }
  deliveries.clear();
}

void Sequencer::finish() {
  for (std::int32_t y = 0; y < mesh_.height; ++y) {
    for (std::int32_t x = 0; x < mesh_.width; ++x) {
      for (const fabric::Side side : fabric::links) end_passing({x, y}, side, ports_[port_index(mesh_, {x, y}, side)]);
    }
  }
}

}  // namespace wafersim::kernels::sptrsv
