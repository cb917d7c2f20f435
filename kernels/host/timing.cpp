#include "kernels/host/timing.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include <algorithm>
#include <chrono>

#include "engine/error.hpp"

namespace wafersim::kernels {
namespace {

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using Rows = Eigen::SparseMatrix<T, Eigen::RowMajor, sparse::Index>;

template <class T>
Vector<T> to_eigen(const sparse::Values& values) {
  Vector<T> vector(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) vector[i] = number_at<T>(values, i);
  return vector;
}

template <class T>
Rows<T> to_eigen(const sparse::Matrix& matrix) {
  if (matrix.nnz() > INT32_MAX) refuse("--compare-host takes up to {} entries", INT32_MAX);
  Rows<T> rows(matrix.rows, matrix.cols);
  rows.resizeNonZeros(matrix.nnz());
  std::ranges::copy(matrix.row_start, rows.outerIndexPtr());
  std::ranges::copy(matrix.col, rows.innerIndexPtr());
  for (std::int64_t k = 0; k < matrix.nnz(); ++k) rows.valuePtr()[k] = number_at<T>(matrix.values, k);
  return rows;
}

template <class T>
sparse::Values from_eigen(const Vector<T>& vector, NumberFormat format) {
  sparse::Values values = format.zeros(vector.size());
  for (std::size_t i = 0; i < values.size(); ++i) values.set(i, vector[i]);
  return values;
}

/// Of one pass over the matrix, and over so many numbers of vectors.
double traffic(const sparse::Matrix& matrix, double numbers, NumberFormat format) {
  const auto entries = static_cast<double>(matrix.nnz());
  return 4 * (entries + matrix.rows + 1) + 4 * format.words() * (entries + numbers);
}

double median_seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds enough(100);
  work();
  std::vector<double> seconds;
  for (const auto begin = Clock::now();
       seconds.size() < 3 || (Clock::now() - begin < enough && seconds.size() < 1001);) {
    const auto start = Clock::now();
    work();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

/// Times `work` on one thread and on all, and keeps the quicker: small problems lose by threads.
HostTiming quickest(const char* method, int threads, const std::function<void(int)>& work) {
  HostTiming timing{method, 1, median_seconds([&] { work(1); })};
  if (threads == 1) return timing;
  if (const double seconds = median_seconds([&] { work(threads); }); seconds < timing.seconds) {
    timing.threads = threads;
    timing.seconds = seconds;
  }
  return timing;
}

/// Rows in level order: one level that is wide enough to share, or a run of narrower ones.
struct Stage {
  std::span<const sparse::Index> rows;
  bool shared;
};

/// A barrier costs more than a few rows do, so narrow levels are left to one thread, with none between them.
std::vector<Stage> stages_of(const sparse::Levels& levels, int threads) {
  constexpr std::size_t rows_worth_a_thread = 32;
  std::vector<Stage> stages;
  for (sparse::Index level = 0; level < levels.count(); ++level) {
    const std::span<const sparse::Index> rows = levels.rows[level];
    const bool shared = rows.size() >= rows_worth_a_thread * threads;
    if (shared || stages.empty() || stages.back().shared) {
      stages.push_back({rows, shared});
    } else {
      stages.back().rows = {stages.back().rows.data(), rows.data() + rows.size()};
    }
  }
  return stages;
}

template <class T>
void solve_by_levels(const Rows<T>& rows, std::span<const Stage> stages, bool lower, Vector<T>& x, int threads) {
  const auto solve = [&](sparse::Index i) {
    const sparse::Index first = rows.outerIndexPtr()[i];
    const sparse::Index last = rows.outerIndexPtr()[i + 1] - 1;
    T sum = x[i];
    for (sparse::Index k = lower ? first : first + 1; k <= (lower ? last - 1 : last); ++k) {
      sum -= rows.valuePtr()[k] * x[rows.innerIndexPtr()[k]];
    }
    x[i] = sum / rows.valuePtr()[lower ? last : first];
  };
#pragma omp parallel num_threads(threads)
  for (const Stage& stage : stages) {
    if (stage.shared) {
#pragma omp for schedule(static)
      for (const sparse::Index i : stage.rows) solve(i);
    } else {
#pragma omp single
      std::ranges::for_each(stage.rows, solve);
    }
  }
}

template <class T, class Preconditioner>
HostTiming time_cg_with(const sparse::Matrix& matrix, const sparse::Values& b, const CgSettings& settings,
                        int threads) {
  const Rows<T> rows = to_eigen<T>(matrix);
  // A b of length 1 keeps the dot products in range.
  const double length = std::max(sparse::norm2(b), std::numeric_limits<double>::min());
  sparse::Values scaled = b;
  for (std::size_t i = 0; i < b.size(); ++i) scaled.set(i, b[i] / length);
  const Vector<T> unit = to_eigen<T>(scaled);
  Eigen::ConjugateGradient<Rows<T>, Eigen::Lower | Eigen::Upper, Preconditioner> solver(rows);
  solver.setTolerance(0).setMaxIterations(settings.iterations);
  Vector<T> x;
  HostTiming timing = quickest("Eigen ConjugateGradient", threads, [&](int count) {
    Eigen::setNbThreads(count);
    x = solver.solve(unit);
  });
  // Eigen does not count an iteration in which it stops early.
  const std::int64_t done = std::min<std::int64_t>(solver.iterations() + 1, settings.iterations);
  if (done != 0) timing.seconds *= static_cast<double>(settings.iterations) / static_cast<double>(done);
  timing.result = from_eigen(x, settings.format);
  for (std::size_t i = 0; i < b.size(); ++i) timing.result.set(i, timing.result[i] * length);
  return timing;
}

}  // namespace

HostTiming time_spmv(const sparse::Matrix& matrix, const sparse::Values& x, NumberFormat format, int threads) {
  return format.with_type([&]<class T>(T) {
    const Rows<T> rows = to_eigen<T>(matrix);
    const Vector<T> in = to_eigen<T>(x);
    Vector<T> y(matrix.rows);
    HostTiming timing = quickest("Eigen sparse product", threads, [&](int count) {
      Eigen::setNbThreads(count);
      y.noalias() = rows * in;
    });
    timing.bytes = traffic(matrix, 1.0 * matrix.rows + matrix.cols, format);
    timing.result = from_eigen(y, format);
    return timing;
  });
}

HostTiming time_sptrsv(const sparse::Matrix& triangle, const sparse::Levels& levels, const sparse::Values& rhs,
                       NumberFormat format, int threads) {
  const bool lower = sparse::has_lower_entries(triangle);
  const std::vector<Stage> stages = stages_of(levels, threads);
  return format.with_type([&]<class T>(T) {
    const Rows<T> rows = to_eigen<T>(triangle);
    const Vector<T> b = to_eigen<T>(rhs);
    Vector<T> x;
    HostTiming timing = quickest("Eigen triangular solve", threads, [&](int count) {
      x = b;
      if (count > 1) return solve_by_levels(rows, stages, lower, x, count);
      if (lower) return rows.template triangularView<Eigen::Lower>().solveInPlace(x);
      rows.template triangularView<Eigen::Upper>().solveInPlace(x);
    });
    if (timing.threads > 1) timing.method = "OpenMP level-scheduled solve";
    timing.bytes = traffic(triangle, 2.0 * triangle.rows, format);
    timing.result = from_eigen(x, format);
    return timing;
  });
}

HostTiming time_cg(const sparse::Matrix& matrix, const sparse::Values& b, const CgSettings& settings, int threads) {
  HostTiming timing = settings.format.with_type([&]<class T>(T) {
    return settings.jacobi ? time_cg_with<T, Eigen::DiagonalPreconditioner<T>>(matrix, b, settings, threads)
                           : time_cg_with<T, Eigen::IdentityPreconditioner>(matrix, b, settings, threads);
  });
  // The dot products cut an iteration into three passes: p in and q out; x, r, p and q in, x and r out; r and p in, p
  // out. Jacobi's diagonal joins the last two.
  const double vectors = settings.jacobi ? 13 : 11;
  timing.bytes = static_cast<double>(settings.iterations) * traffic(matrix, vectors * matrix.rows, settings.format);
  return timing;
}

}  // namespace wafersim::kernels
