// Runs the points that a study's folder lacks, as many at once as threads and memory allow. Ranks, Slurm tasks and
// second terminals all share the work in one way, through the store's claims: each takes an input that nobody has
// begun, so that a matrix is read once, and when there is none left helps with the others' inputs.
#pragma once

#include <functional>
#include <span>

#include "cli/sweep/points.hpp"
#include "io/study/store.hpp"

namespace wafersim::cli {

struct Budget {
  int threads = 1;
  std::int64_t bytes = 0;
  double seconds = 0;  ///< for each point; 0 is no limit
  bool shows_progress = false;
};

/// Forgets points that failed through the host's fault, or whose record or files are gone. Returns how many points are
/// finished.
std::int64_t prepare_store(std::span<const Point> points, const io::PointStore& store);

/// Returns when every point has a record, with the number that this process ran. `checkpoint` is called after a second,
/// and then each minute.
std::int64_t run_points(std::span<const Point> points, const io::PointStore& store, const Budget& budget,
                        const std::function<void()>& checkpoint);

}  // namespace wafersim::cli
