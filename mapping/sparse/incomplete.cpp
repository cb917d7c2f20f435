#include "mapping/sparse/incomplete.hpp"

#include <algorithm>
#include <cmath>

#include "engine/error.hpp"

namespace wafersim::sparse {
namespace {

constexpr Index no_breakdown = -1;

/// A pivot that cancels to less than this share of the diagonal entry has broken down.
constexpr double least_pivot = 1e-8;

/// Calls `visit(a, b)` for the places in two ascending ranges of `col` that hold the same column. It searches
/// past long gaps, so that a dense row costs no more than its neighbours do.
template <class Visitor>
void for_common_columns(const Matrix& matrix, std::int64_t a, std::int64_t a_end, std::int64_t b, std::int64_t b_end,
                        const Visitor& visit) {
  const Index* col = matrix.col.data();
  const auto skip = [&](std::int64_t from, std::int64_t end, Index column) {
    constexpr std::int64_t near = 8;
    const bool far = from + near < end && col[from + near] < column;
    return far ? std::lower_bound(col + from + near, col + end, column) - col : from + 1;
  };
  while (a < a_end && b < b_end) {
    if (col[a] < col[b]) {
      a = skip(a, a_end, col[b]);
    } else if (col[b] < col[a]) {
      b = skip(b, b_end, col[a]);
    } else {
      visit(a++, b++);
    }
  }
}

template <class T>
T value_as(const Values& values, std::int64_t k) {
  if constexpr (std::is_floating_point_v<T>) {
    return values.real[k];
  } else {
    return values[k];
  }
}

double conjugate(double value) { return value; }
std::complex<double> conjugate(std::complex<double> value) { return std::conj(value); }

/// Both factorise in place, with real or complex arithmetic, and return the row that broke down.
template <class T>
Index try_cholesky(Matrix& lower, double shift) {
  Values& values = lower.values;
  for (Index i = 0; i < lower.rows; ++i) {
    const std::int64_t first = lower.row_start[i];
    const std::int64_t diagonal = lower.row_start[i + 1] - 1;
    double pivot = values.real[diagonal] * (1 + shift);
    for (std::int64_t k = first; k < diagonal; ++k) {
      const Index j = lower.col[k];
      const std::int64_t other_diagonal = lower.row_start[j + 1] - 1;
      T sum = value_as<T>(values, k);
      for_common_columns(lower, first, k, lower.row_start[j], other_diagonal, [&](std::int64_t a, std::int64_t b) {
        sum -= value_as<T>(values, a) * conjugate(value_as<T>(values, b));
      });
      values.set(k, sum / values.real[other_diagonal]);
      pivot -= std::norm(values[k]);
    }
    if (!(pivot > least_pivot * values.real[diagonal])) return i;
    values.set(diagonal, std::sqrt(pivot));
  }
  return no_breakdown;
}

template <class T>
Index try_lu(Matrix& matrix, double shift) {
  Values& values = matrix.values;
  const auto value = [&](std::int64_t k) { return value_as<T>(values, k); };
  std::vector<std::int64_t> diagonal(matrix.rows);
  for (Index i = 0; i < matrix.rows; ++i) {
    diagonal[i] = find_entry(matrix, i, i);
    const T given = value(diagonal[i]);
    values.set(diagonal[i], given * (1 + shift));
    for (std::int64_t k = matrix.row_start[i]; k < diagonal[i]; ++k) {
      const Index j = matrix.col[k];
      const T multiplier = value(k) / value(diagonal[j]);
      values.set(k, multiplier);
      for_common_columns(matrix, k + 1, matrix.row_start[i + 1], diagonal[j] + 1, matrix.row_start[j + 1],
                         [&](std::int64_t a, std::int64_t b) { values.set(a, value(a) - multiplier * value(b)); });
    }
    const double pivot = std::abs(value(diagonal[i]));
    if (!std::isfinite(pivot) || pivot <= least_pivot * std::abs(given)) return i;
  }
  return no_breakdown;
}

Factor shift_until_stable(std::string_view name, const Matrix& matrix, Index (*attempt)(Matrix&, double)) {
  constexpr double first_shift = 1e-3;
  constexpr double most_shift = 1e6;
  Factor factor{matrix};
  double& shift = factor.shift.emplace(0);
  for (Index row = 0; (row = attempt(factor.matrix, shift)) != no_breakdown;) {
    if (shift > most_shift) {
      refuse("--factor {} breaks down in row {} with any shift; use --factor lower or pattern", name, row + 1);
    }
    shift = std::max(first_shift, 2 * shift);
    factor.matrix.values = matrix.values;
  }
  return factor;
}

}  // namespace

void require_hermitian(const Matrix& matrix) {
  constexpr double tolerance = 1e-6;
  for (Index i = 0; i < matrix.rows; ++i) {
    for (std::int64_t k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k) {
      const Index j = matrix.col[k];
      const std::complex<double> value = matrix.values[k];
      const std::complex<double> mirror = entry_at(matrix, j, i);
      if (value == std::conj(mirror)) continue;
      const double scale = std::sqrt(std::abs(entry_at(matrix, i, i))) * std::sqrt(std::abs(entry_at(matrix, j, j)));
      if (std::abs(value - std::conj(mirror)) <= tolerance * std::max(scale, std::abs(value))) continue;
      refuse(
          "--factor ic0 needs a symmetric or Hermitian matrix, but row {} differs from its column at entry {}; use "
          "--factor ilu0, lower or pattern",
          i + 1, j + 1);
    }
  }
}

Factor incomplete_cholesky(const Matrix& lower) {
  for (Index i = 0; i < lower.rows; ++i) {
    if (entry_at(lower, i, i).real() > 0) continue;
    refuse("--factor ic0 needs a positive diagonal, which row {} lacks; use --factor pattern", i + 1);
  }
  return shift_until_stable("ic0", lower,
                            lower.values.is_complex() ? try_cholesky<std::complex<double>> : try_cholesky<double>);
}

Factor incomplete_lu(const Matrix& matrix) {
  for (Index i = 0; i < matrix.rows; ++i) {
    if (entry_at(matrix, i, i) != 0.0) continue;
    refuse("--factor ilu0 needs a nonzero diagonal, which row {} lacks; use --factor pattern", i + 1);
  }
  Factor factor =
      shift_until_stable("ilu0", matrix, matrix.values.is_complex() ? try_lu<std::complex<double>> : try_lu<double>);
  factor.unit_diagonal = true;
  return factor;
}

}  // namespace wafersim::sparse
