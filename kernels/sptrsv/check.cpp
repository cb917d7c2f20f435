#include "kernels/sptrsv/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "mapping/sparse/levels.hpp"

namespace wafersim::kernels {
namespace {

using sparse::Index;

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Frees all but the elements from `begin` up to `end`, unless there are none at all.
template <class T>
void keep(std::vector<T>& items, std::int64_t begin, std::int64_t end) {
  if (!items.empty()) items = std::vector<T>(items.begin() + begin, items.begin() + end);
}

void keep(sparse::Values& values, std::int64_t begin, std::int64_t end) {
  keep(values.real, begin, end);
  keep(values.imag, begin, end);
}

}  // namespace

Equations::Equations(sparse::Matrix triangle, sparse::Values rhs, NumberFormat format, int part, int parts)
    : format_(format), lower_(has_lower_entries(triangle)), rows_(std::move(triangle)), rhs_(std::move(rhs)) {
  if (parts == 1) return;
  std::vector<std::int64_t>& starts = rows_.row_start;
  const auto first_row_of = [&](int number) {
    return static_cast<Index>(std::ranges::lower_bound(starts, rows_.nnz() * number / parts) - starts.begin());
  };
  first_row_ = first_row_of(part);
  const Index end = first_row_of(part + 1);
  rows_.rows = end - first_row_;
  keep(rhs_, first_row_, end);
  keep(starts, first_row_, end + 1);
  keep(rows_.col, starts.front(), starts.back());
  keep(rows_.values, starts.front(), starts.back());
  const std::int64_t skipped = starts.front();
  for (std::int64_t& start : starts) start -= skipped;
}

/// An overflow spreads to the rows that depend on it, so the first in the order of solving is its source.
std::optional<std::string> Equations::overflow_in(const sparse::Values& x) const {
  for (Index step = 0; step < rows_.cols; ++step) {
    const Index i = lower_ ? step : rows_.cols - 1 - step;
    if (std::isfinite(x.magnitude(i))) continue;
    return fmt::format("row {} of x overflowed {}", i + 1,
                       format_.is_f64() ? "fp64; the triangle is too ill-conditioned, unlike --factor pattern"
                                        : "fp32; use --precision f64");
  }
  return std::nullopt;
}

SolveCheck Equations::check(const sparse::Values& x) const {
  if (auto fault = overflow_in(x)) return {unbounded, std::move(fault)};
  SolveCheck check;
  const sparse::Values product = multiply(rows_, x);
  const std::vector<double> magnitudes = multiply_magnitudes(rows_, x);
  // Higham, Accuracy and Stability of Numerical Algorithms, theorem 8.5, with roundings added for storing the triangle
  // and b. Complex arithmetic errs up to four times as much, and in fp64 the host's own error is as large again.
  const double roundoff = format_.roundoff() * (format_.complex ? 4 : 1) * (format_.is_f64() ? 2 : 1);
  for (Index i = 0; i < rows_.rows; ++i) {
    const Index row = first_row_ + i;
    if (!std::isfinite(magnitudes[i])) {
      return {unbounded, check.fault.value_or(fmt::format("row {} overflows fp64 as it is checked", row + 1))};
    }
    // An underflow loses a fixed amount of b, a product, an entry or x[i]; the last two are scaled by their partners.
    double partners = rows_.values.magnitude(find_entry(rows_, i, row));
    for (const Index j : rows_.row(i)) partners += 2 + x.magnitude(j);
    const std::complex<double> residual = rhs_[i] - product[i];
    const double excess = (format_.complex ? std::abs(residual) : std::abs(residual.real())) -
                          std::max(4 * format_.underflow(), std::numeric_limits<double>::min()) * partners;
    if (excess <= 0) continue;
    const double error = excess / magnitudes[i];
    const double bound = 1.01 * roundoff * static_cast<double>(rows_.row(i).size() + 3);
    check.backward_error = std::max(check.backward_error, error);
    if (check.fault || error <= bound) continue;
    check.fault =
        fmt::format("row {} has a backward error of {:.3g}, and rounding explains {:.3g}", row + 1, error, bound);
  }
  return check;
}

SolveCheck check_solve(const sparse::Matrix& triangle, const sparse::Values& rhs, const sparse::Values& x,
                       NumberFormat format) {
  return Equations(triangle, rhs, format).check(x);
}

}  // namespace wafersim::kernels
