// How threads wait for each other at the end of a window, which may last only microseconds.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

namespace wafersim::engine {

/// A count that one thread raises and others wait for. What lies next to it reaches them in the same cache line.
/// OpenMP's barrier spins for milliseconds, which is ruinous when ranks or other jobs outnumber the cores, and
/// std::barrier sleeps at once.
class Beacon {
 public:
  void raise_to(std::uint32_t count) {
    core_.store(sched_getcpu(), std::memory_order_relaxed);
    count_.store(count);
    count_.notify_all();
  }

  /// Spins for about as long as a window takes, then sleeps. The count may not move past `count` meanwhile.
  void wait_for(std::uint32_t count) const {
    // On a busy machine two threads may share a core, and spinning would only keep the other from it.
    const int spins = core_.load(std::memory_order_relaxed) == sched_getcpu() ? 0 : most_spins;
    for (int spin = 0;; ++spin) {
      const std::uint32_t seen = count_.load(std::memory_order_acquire);
      if (seen == count) return;
      if (spin >= spins) count_.wait(seen, std::memory_order_acquire);
    }
  }

 private:
  static constexpr int most_spins = 200'000;

  std::atomic<std::uint32_t> count_{0};
  std::atomic<int> core_{-1};  ///< that the raiser last ran on
};

}  // namespace wafersim::engine
