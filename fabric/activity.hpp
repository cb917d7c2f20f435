// What the cores did over time, in a bounded number of bins.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/ranks.hpp"
#include "engine/time.hpp"
#include "fabric/stride.hpp"

namespace wafersim::fabric {

/// What a core's cycle counts as, until the core finishes.
enum class CoreState : std::uint8_t { active, backpressure, starved };

inline constexpr int core_states = 3;

/// Core-cycles in each state, in bins whose width doubles as the run grows. The sums are exact, so they do not depend
/// on how the cycles were grouped or who added them.
class Activity {
 public:
  static constexpr std::int64_t most_bins = 1024;

  /// One core is in `state` from cycle `from` up to `to`.
  void add(CoreState state, Cycle from, Cycle to);
  /// One core is active for `pace` cycles from `from`, and again at each beat of `stride`, `count` times; and in
  /// `between` in the gaps.
  void add_beats(Cycle from, std::int64_t count, Stride stride, Cycle pace, CoreState between);
  /// Of the core-cycles that count as starved from `from` up to `to`, so many were in `state`, evenly spread.
  void recount(CoreState state, Cycle from, Cycle to, std::int64_t core_cycles);
  void add(Activity other);

  /// Adds up all ranks' records, in the bins that suit a run of `cycles`. Collective.
  void close(Cycle cycles, const engine::Ranks& ranks = {});

  /// Valid after close().
  Cycle bin_cycles() const { return Cycle{1} << shift_; }
  std::span<const std::int64_t> bins(CoreState state) const { return sums_[static_cast<int>(state)]; }

 private:
  void reach(Cycle end);
  void spread();

  int shift_ = 0;
  std::array<std::vector<std::int64_t>, core_states> sums_;
  /// Changes, from the bin before, in the number of cores that fill a bin and are not yet in its sum.
  std::array<std::vector<std::int64_t>, core_states> filling_;
};

}  // namespace wafersim::fabric
