#include "mapping/scad/placer.hpp"

#include <algorithm>
#include <bit>

namespace wafersim::scad {

namespace {

// Costs, on the scale of cycles. They were tuned on PolyBench.
constexpr Cycle no_room_cost = Cycle{1} << 40;
constexpr Cycle interference_cost = 64;
constexpr Cycle empty_queue_cost = 24;
constexpr Cycle loose_fit_cost = 20;
constexpr Cycle later_interference_cost = 4;  // between variables that both wait for the loop to end
constexpr Cycle away_from_home_cost = 3;

constexpr int plenty_of_empty_queues = 8;
constexpr int longest_line_of_heirs = 16;

}  // namespace

Placer::Placer(const Demand& demand, const Queues& queues)
    : demand_(demand),
      queues_(queues),
      homes_(demand.due.size(), no_unit),
      ready_(demand.due.size()),
      started_(queues.end()),
      finished_(queues.end()) {}

void Placer::start_block() {
  std::fill_n(started_.begin(), end_, 0);
  std::fill_n(finished_.begin(), end_, 0);
}

UnitId Placer::home_of(Variable variable) const {
  for (int step = 0; step < longest_line_of_heirs; ++step) {
    variable = demand_.heir[variable];
    if (variable == none) break;
    if (homes_[variable] != no_unit) return homes_[variable];
  }
  return no_unit;
}

Cycle Placer::finish(UnitId unit, const Request& request) const {
  return std::max(std::max(request.ready, started_[unit] + 1) + request.latency, finished_[unit] + 1);
}

Cycle Placer::disorder(UnitId unit, const Request& request, int empty_queues) const {
  const std::int64_t due = demand_.due[request.result];
  int room = queues_.room(unit) - demand_.copies[request.result];
  Cycle cost = 0;
  std::int64_t latest = -1;  // the last use that this one would queue behind
  for (const Variable waiting : queues_[unit]) {
    if (std::ranges::any_of(request.operands, [&](const Operand& operand) { return operand.is(waiting); })) {
      room += demand_.copies[waiting];
      continue;
    }
    const std::int64_t other = demand_.due[waiting];
    const bool after_same_loop = due >= Demand::after_loop && due / Demand::after_loop == other / Demand::after_loop;
    if (other > due) cost += after_same_loop ? later_interference_cost : interference_cost;
    if (other <= due || after_same_loop) latest = std::max(latest, std::min(other, due));
  }
  if (const auto [busy, result] = expected_; busy == unit) {
    if (demand_.due[result] < due || room < demand_.copies[result]) cost += interference_cost;
  }
  if (room < 0 || unit == request.avoided) cost += no_room_cost;

  // With queues to spare, a variable that leaves its block gets its own, and no join can then find it out of order.
  if (empty_queues >= plenty_of_empty_queues) {
    return cost + (latest < 0 ? 1 : demand_.heir[request.result] == none ? 0 : 2);
  }
  // Otherwise it takes the tightest fit, since it closes its queue to all that are due before it.
  if (latest < 0) return cost + empty_queue_cost;
  return cost + std::min<Cycle>(2 * std::bit_width(static_cast<std::uint64_t>(due - latest)), loose_fit_cost);
}

UnitId Placer::choose(const Request& request) const {
  int empty_queues = queues_.end() - end_;
  for (UnitId unit = fabric::scad::first_pu; unit < end_; ++unit) empty_queues += queues_[unit].empty();
  const UnitId home = home_of(request.result);
  std::pair<Cycle, UnitId> best{never, no_unit};
  for (UnitId unit = fabric::scad::first_pu; unit < end_; ++unit) {
    const Cycle away = home == no_unit || home == unit ? 0 : away_from_home_cost;
    best = std::min(best, {finish(unit, request) + disorder(unit, request, empty_queues) + away, unit});
  }
  return best.second;
}

void Placer::occupy(UnitId unit, const Request& request) {
  note_use(unit);
  finished_[unit] = finish(unit, request);
  started_[unit] = std::max(request.ready, started_[unit] + 1);
  if (request.result != none) ready_[request.result] = finished_[unit];
}

}  // namespace wafersim::scad
