// The same SpMV, triangular solve or CG on the computer that runs the simulator, with Eigen and OpenMP, from compressed
// rows and in the same number format.
#pragma once

#include "kernels/cg/cg.hpp"
#include "mapping/sparse/levels.hpp"

namespace wafersim::kernels {

struct HostTiming {
  std::string method;
  int threads = 1;  ///< one or all, whichever was quicker
  /// The median of several runs, after one to warm up.
  double seconds = 0;
  /// The least traffic to memory if nothing stays in a cache from one pass to the next, with 32-bit indices.
  double bytes = 0;
  sparse::Values result;
};

HostTiming time_spmv(const sparse::Matrix& matrix, const sparse::Values& x, NumberFormat format, int threads);

/// On one thread this is Eigen's solve; on more, the rows of each wide level run in parallel. The whole diagonal is
/// stored.
HostTiming time_sptrsv(const sparse::Matrix& triangle, const sparse::Levels& levels, const sparse::Values& rhs,
                       NumberFormat format, int threads);

/// Runs `settings.iterations`, whatever the tolerance. If Eigen stops sooner, its time is scaled up to them.
HostTiming time_cg(const sparse::Matrix& matrix, const sparse::Values& b, const CgSettings& settings, int threads);

}  // namespace wafersim::kernels
