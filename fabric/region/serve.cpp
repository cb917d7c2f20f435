// The event loop of a region.
#include "fabric/region/prefetch.hpp"
#include "fabric/region/runs.hpp"

namespace wafersim::fabric {

/// Drives the only mover of a unit. An op may come to its end here.
[[gnu::always_inline]] inline Cycle Region::drive_alone(Mover& mover) {
  if (mover.announced != 0) {
    if (const Cycle next = check_run(mover); next > now_) return next;
  }
  if (mover.left == 0) return never;
  CoreRecord* core = mover.is_op() ? &cores_[mover.pe] : nullptr;
  if (core != nullptr) count_until(*core, core->stall, now_);
  const Cycle next = drive(mover);
  if (core != nullptr) core->stall = mover.lacks_credit ? CoreState::backpressure : CoreState::starved;
  return next;
}

/// Drives a core through as many groups as end.
Cycle Region::drive_core(Id unit) {
  CoreRecord& core = cores_[unit - first_op_];
  Cycle next = never;
  do {
    if (core.running == 0 && !start_group(unit - first_op_)) return never;
    if (movers_[unit].lone) {
      next = drive_alone(movers_[unit]);
      continue;
    }
    for (Id id = unit; id != no_id; id = movers_[id].next) {
      if (movers_[id].announced != 0) settle(movers_[id], wires_of(movers_[id]));
    }
    if (core.running == 0) continue;
    count_until(core, core.stall, now_);
    next = drive_group(unit);
    core.stall = CoreState::starved;
    for (Id id = unit; id != no_id; id = movers_[id].next) {
      if (movers_[id].lacks_credit && movers_[id].left != 0) core.stall = CoreState::backpressure;
    }
  } while (core.running == 0);
  return next;
}

[[gnu::always_inline]] inline void Region::serve(Id unit) {
  Mover& head = movers_[unit];
  const bool is_core = head.is_op();
  if (!head.lone) return wake(unit, is_core ? drive_core(unit) : drive_colors(unit));
  const Cycle next = drive_alone(head);
  wake(unit, is_core && head.left == 0 ? drive_core(unit) : next);
}

void Region::serve_all(std::span<const Id> units) {
  constexpr std::size_t movers_in_cache = 1 << 15;
  std::optional<Prefetcher> prefetcher;
  if (movers_.size() > movers_in_cache && units.size() > 1) prefetcher.emplace(*this, units);
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (prefetcher) prefetcher->before(i);
    if (movers_[units[i]].wake != now_) continue;
    movers_[units[i]].wake = never;
    serve(units[i]);
    if (!awaiting_values_.empty()) deliver_values();
  }
}

void Region::advance(Cycle until, engine::Outbox& outbox) {
  outbox_ = &outbox;
  if (!std::exchange(started_, true)) {
    for (Id id = 0; id < first_op_; ++id) {
      load_step(movers_[id]);
      movers_[id].values_left = words_of(routes_.step(movers_[id].step));
    }
    for (Id unit = 0; unit < first_op_ + sites_.size(); ++unit) {
      if (movers_[unit].unit != unit) continue;
      movers_[unit].wake = 0;
      serve_all({&unit, 1});
    }
  }
  for (Cycle at = calendar_.next(); at < until; at = calendar_.next()) {
    now_ = at;
    serve_all(calendar_.take(at));
  }
}

}  // namespace wafersim::fabric
