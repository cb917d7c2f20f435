// The counters of the PEs of all arrays of a mesh. Only an array that has worked takes memory.
#pragma once

#include <map>

#include "fabric/cgra/tiling.hpp"
#include "fabric/result.hpp"

namespace wafersim::step {

class MeshCounters {
 public:
  /// The tiling must outlive it.
  explicit MeshCounters(const fabric::cgra::Tiling& tiling) : tiling_(tiling), arrays_(1) {}

  /// Makes room for the first `arrays`, or refuses if the host has none.
  void reserve(std::int64_t arrays);
  /// Of an array that has room. Threads may ask for different ones at once.
  std::span<fabric::PeCounters> of(std::int64_t array);

  /// Counts a fork over the first `arrays`, whose start message has so many words.
  void count_fork(std::int64_t arrays, std::int64_t words);

  /// Brings all ranks' counters to the root. Collective.
  void gather(const engine::Ranks& ranks);
  /// Adds them to a result's totals, and with `details` to its PEs and its activity.
  void report(fabric::Result& result, bool details);

 private:
  struct Forks {
    std::int64_t count = 0;
    std::int64_t words = 0;
  };

  void count_messages();

  const fabric::cgra::Tiling& tiling_;
  std::vector<std::vector<fabric::PeCounters>> arrays_;
  std::map<std::int64_t, Forks> forks_;  ///< by the arrays that they took
};

}  // namespace wafersim::step
