// The timing of one direction of a channel. Words flow one way and credits the other, and to their consumer both are
// just tokens that arrive at known cycles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/queues.hpp"
#include "engine/time.hpp"
#include "fabric/stride.hpp"

namespace wafersim::fabric {

/// `count` regularly spaced cycles.
struct Run {
  static constexpr std::int32_t longest = 1 << 30;

  Cycle first = 0;
  std::int32_t count = 0;
  Stride stride = 1;

  /// Removes the cycles up to and including `now`, and returns how many there were.
  [[gnu::always_inline]] std::int32_t pass(Cycle now) {
    if (count == 0 || first > now) return 0;
    if (stride != 1) return pass_spaced(now);
    const auto reached = static_cast<std::int32_t>(std::min<Cycle>(now - first + 1, count));
    first += reached;
    count -= reached;
    return reached;
  }

 private:
  std::int32_t pass_spaced(Cycle now);
};

using RunPool = engine::QueuePool<Run>;

/// A count of the tokens that have arrived, and the runs of those that are announced.
struct Tokens {
  std::int64_t ready = 0;
  Run newest;
  RunPool::Queue older;
  /// Whom to tell of changes. Its meaning is the owner's.
  std::uint32_t watcher = 0;

  /// Counts the tokens that have arrived by `now` as ready.
  [[gnu::always_inline]] void catch_up(Cycle now, RunPool& pool) {
    if (older.empty() || pass_older(now, pool)) ready += newest.pass(now);
  }

  /// The run that arrives next; its count is 0 if none is announced.
  const Run& next(const RunPool& pool) const { return older.empty() ? newest : pool.front(older); }

  Cycle next_arrival(const RunPool& pool) const { return next(pool).count == 0 ? never : next(pool).first; }

  /// Announces tokens that arrive after all earlier ones. The present is `now`.
  void add(Run run, Cycle now, RunPool& pool) {
    if (newest.count != 0) {
      catch_up(now, pool);
      if (newest.count != 0 && join(run, pool)) return;
    }
    newest = run;
  }

  /// Takes back the last `count` tokens of the last add(), which have not arrived.
  void retract(std::int32_t count) { newest.count -= count; }

  /// How many tokens come in time if the i-th, from 0, is needed in cycle `start + need.offset(i)`. It may count short.
  [[gnu::always_inline]] std::int64_t in_time(Cycle start, Stride need, const RunPool& pool) const {
    const Run& run = next(pool);
    if (ready >= Run::longest || run.count == 0) return ready;
    if (need != 1 || run.stride != 1) return ready + spaced_in_time(run, start + need.offset(ready), need.after(ready));
    return start + ready < run.first ? ready : ready + run.count;
  }

 private:
  /// The same for the tokens of one run.
  static std::int64_t spaced_in_time(const Run& run, Cycle start, Stride need);
  /// Returns whether none is left.
  bool pass_older(Cycle now, RunPool& pool);
  /// Makes `run` a part of the newest run, or else makes that an older one and returns false.
  bool join(Run run, RunPool& pool);
};

}  // namespace wafersim::fabric
