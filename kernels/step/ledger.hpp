// What an array did: kept by configuration while it runs, and turned into its PEs' counters afterwards.
#pragma once

#include "fabric/result.hpp"
#include "kernels/step/image.hpp"

namespace wafersim::step {

/// One pass of waiting threads, or one run of a modulo schedule, through a configuration.
struct Launch {
  std::uint32_t configuration = 0;
  Cycle start = 0;
  Cycle end = 0;             ///< the first cycle in which the array is free again
  std::int64_t threads = 0;  ///< under the baseline, iterations
};

/// One array's launches of one program's configurations, for the trace.
struct Timeline {
  static constexpr std::size_t most_launches = 1 << 14;

  struct Sums {
    std::int64_t launches = 0;
    std::int64_t threads = 0;
    fabric::Activity held;  ///< active while the configuration holds the array
  };

  std::vector<Launch> launches;  ///< the first ones
  std::vector<Sums> configurations;
};

class Ledger {
 public:
  struct Entry {
    std::int64_t threads = 0;
    Cycle end = 0;
    Cycle blocked_so_far = 0;           ///< over the operations, up to the last launch
    std::vector<Cycle> blocked;         ///< by node of the pipeline
    std::vector<std::int64_t> skipped;  ///< by operation: accesses that a guard held back
  };

  /// Without `activity` and `timeline` it keeps only counters. Cycles in `activity` must also be added as starved.
  Ledger(const Executable& executable, fabric::Activity* activity, Timeline* timeline);

  Entry& open(std::uint32_t configuration);
  void close(const Launch& launch);

  /// Adds to the counters of an array's PEs, all but `starved`. A PE finishes with the last configuration that uses it.
  /// The ledger is then empty.
  void settle(std::span<fabric::PeCounters> pes);

 private:
  const Executable& executable_;
  fabric::Activity* activity_;
  Timeline* timeline_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> opened_;
};

}  // namespace wafersim::step
