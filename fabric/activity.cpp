#include "fabric/activity.hpp"

#include <algorithm>
#include <utility>

namespace wafersim::fabric {

void Activity::add(CoreState state, Cycle from, Cycle to) {
  if (to <= from) return;
  reach(to);
  auto& sums = sums_[static_cast<int>(state)];
  const Cycle first = from >> shift_;
  const Cycle last = (to - 1) >> shift_;
  if (first == last) {
    sums[first] += to - from;
    return;
  }
  sums[first] += ((first + 1) << shift_) - from;
  sums[last] += to - (last << shift_);
  ++filling_[static_cast<int>(state)][first + 1];
  --filling_[static_cast<int>(state)][last];
}

void Activity::add_beats(Cycle from, std::int64_t count, Stride stride, Cycle pace, CoreState between) {
  const Cycle to = from + stride.offset(count - 1) + pace;
  reach(to);
  const auto active_before = [&](Cycle cycle) {
    const std::int64_t last = stride.beats_by(cycle - from) - 1;
    return last * pace + std::min(pace, cycle - from - stride.offset(last));
  };
  for (Cycle start = from; start < to;) {
    const Cycle bin = start >> shift_;
    const Cycle end = std::min(to, (bin + 1) << shift_);
    const Cycle active = active_before(end) - active_before(start);
    sums_[static_cast<int>(CoreState::active)][bin] += active;
    sums_[static_cast<int>(between)][bin] += end - start - active;
    start = end;
  }
}

void Activity::recount(CoreState state, Cycle from, Cycle to, std::int64_t core_cycles) {
  reach(to);
  for (Cycle end = 0; from < to; from = end) {
    const Cycle bin = from >> shift_;
    end = std::min(to, (bin + 1) << shift_);
    const std::int64_t share = core_cycles * (end - from) / (to - from);
    sums_[static_cast<int>(state)][bin] += share;
    sums_[static_cast<int>(CoreState::starved)][bin] -= share;
    core_cycles -= share;
  }
}

void Activity::add(Activity other) {
  reach(most_bins << other.shift_);
  other.reach(most_bins << shift_);
  other.spread();
  for (int state = 0; state < core_states; ++state) {
    for (std::int64_t bin = 0; bin < most_bins; ++bin) sums_[state][bin] += other.sums_[state][bin];
  }
}

void Activity::close(Cycle cycles, const engine::Ranks& ranks) {
  reach(cycles);
  spread();
  for (auto& sums : sums_) {
    sums.resize((cycles + bin_cycles() - 1) >> shift_);
    ranks.sum(sums);
  }
}

void Activity::reach(Cycle end) {
  if (sums_[0].empty()) {
    for (auto& sums : sums_) sums.resize(most_bins);
    for (auto& filling : filling_) filling.resize(most_bins);
  }
  for (; (end - 1) >> shift_ >= most_bins; ++shift_) {
    spread();
    for (auto& sums : sums_) {
      for (std::int64_t bin = 1; bin < most_bins; ++bin) sums[bin / 2] += std::exchange(sums[bin], 0);
    }
  }
}

void Activity::spread() {
  for (int state = 0; state < core_states; ++state) {
    std::int64_t cores = 0;
    for (std::int64_t bin = 0; bin < most_bins; ++bin) {
      cores += std::exchange(filling_[state][bin], 0);
      sums_[state][bin] += cores << shift_;
    }
  }
}

}  // namespace wafersim::fabric
