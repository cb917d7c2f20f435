// The timing of an array's controller: its two configuration buffers, and the baseline's global stall.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/time.hpp"

namespace wafersim::fabric::cgra {

/// While one configuration runs, the spare buffer loads the one that followed it last time; at first, the next in
/// order.
class ConfigurationBuffers {
 public:
  ConfigurationBuffers(std::size_t configurations, Cycle load_cycles)
      : follower_(configurations), load_cycles_(load_cycles) {
    clear();
  }

  void clear() {
    std::ranges::iota(follower_, 1);
    active_ = spare_ = empty;
  }

  /// The first cycle in which a configuration can run, if it is chosen, and the array is free, in cycle `now`.
  Cycle switch_to(std::uint32_t chosen, Cycle now) {
    if (chosen == active_) return now;
    const Cycle start = chosen == spare_ ? std::max(now, spare_loaded_) : now + load_cycles_;
    if (active_ != empty) follower_[active_] = chosen;
    spare_ = follower_[chosen];
    spare_loaded_ = spare_ == active_ ? start : start + load_cycles_;
    active_ = chosen;
    return start;
  }

 private:
  static constexpr std::uint32_t empty = ~std::uint32_t{0};

  std::vector<std::uint32_t> follower_;
  Cycle load_cycles_;
  std::uint32_t active_ = empty;
  std::uint32_t spare_ = empty;
  Cycle spare_loaded_ = 0;
};

/// The clock of a modulo schedule, whose PEs all stop while a load that is due has not returned.
/// Times are the schedule's own, which do not count stalls.
class Lockstep {
 public:
  explicit Lockstep(Cycle scheduled_latency) : scheduled_latency_(scheduled_latency) {}

  /// Loads are announced in order of time.
  void load(Cycle time, Cycle latency) {
    if (latency <= scheduled_latency_) return;
    reach(time);
    late_.push_back({time + scheduled_latency_, time + stalled_ + latency});
  }

  /// Waits for all loads, and returns the cycles stalled since the last call.
  Cycle finish() {
    reach(never);
    return std::exchange(stalled_, 0);
  }

 private:
  struct Late {
    Cycle due;
    Cycle returns;  ///< counting stalls
  };

  void reach(Cycle time) {
    for (; !late_.empty() && late_.front().due <= time; late_.pop_front()) {
      stalled_ = std::max(stalled_, late_.front().returns - late_.front().due);
    }
  }

  Cycle scheduled_latency_;
  Cycle stalled_ = 0;
  std::deque<Late> late_;
};

}  // namespace wafersim::fabric::cgra
