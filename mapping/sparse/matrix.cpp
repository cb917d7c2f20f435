#include "mapping/sparse/matrix.hpp"

#include <algorithm>
#include <numeric>

#include "mapping/sparse/large_arrays.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::sparse {
namespace {

constexpr std::int64_t rows_per_task = 4096;

/// The sum of `term(k, column)` over the entries k of a row.
template <class Term>
auto sum_row(const Matrix& matrix, std::int64_t row, const Term& term) {
  decltype(term(0, 0)) sum = 0;
  for (std::int64_t k = matrix.row_start[row]; k < matrix.row_start[row + 1]; ++k) sum += term(k, matrix.col[k]);
  return sum;
}

template <class Term>
std::vector<double> sum_rows(const Matrix& matrix, const Term& term) {
  auto sums = large_vector<double>(matrix.rows);
  for_each_index(matrix.rows, rows_per_task, [&](std::int64_t i) { sums[i] = sum_row(matrix, i, term); });
  return sums;
}

}  // namespace

void Matrix::allocate(bool complex) {
  col = large_vector<Index>(nnz());
  values = {large_vector<double>(nnz()), large_vector<double>(complex ? nnz() : 0)};
}

std::int64_t find_entry(const Matrix& matrix, Index i, Index j) {
  const auto row = matrix.row(i);
  const auto found = std::ranges::lower_bound(row, j);
  return found != row.end() && *found == j ? matrix.row_start[i] + (found - row.begin()) : -1;
}

std::complex<double> entry_at(const Matrix& matrix, Index i, Index j) {
  const std::int64_t place = find_entry(matrix, i, j);
  return place < 0 ? 0 : matrix.values[place];
}

Values default_vector(Index size) {
  Values x{large_vector<double>(size)};
  for (Index j = 0; j < size; ++j) x.real[j] = 1 + (j % 7) / 8.0;
  return x;
}

double norm2(const Values& vector) {
  double largest = 0;
  double squares = 0;
  for (const auto* part : {&vector.real, &vector.imag}) {
    for (const double value : *part) largest = std::max(largest, std::abs(value));
  }
  const double unit = std::isnormal(largest) ? largest : 1;
  for (const auto* part : {&vector.real, &vector.imag}) {
    for (const double value : *part) squares += value / unit * (value / unit);
  }
  return unit * std::sqrt(squares);
}

Values multiply(const Matrix& matrix, const Values& x) {
  const Values& a = matrix.values;
  if (!a.is_complex() && !x.is_complex()) {
    return {sum_rows(matrix, [&](std::int64_t k, Index j) { return a.real[k] * x.real[j]; })};
  }
  Values y{large_vector<double>(matrix.rows), large_vector<double>(matrix.rows)};
  for_each_index(matrix.rows, rows_per_task, [&](std::int64_t i) {
    const auto sum = sum_row(matrix, i, [&](std::int64_t k, Index j) { return a[k] * x[j]; });
    y.real[i] = sum.real();
    y.imag[i] = sum.imag();
  });
  return y;
}

std::vector<double> multiply_magnitudes(const Matrix& matrix, const Values& x) {
  const Values& a = matrix.values;
  if (!a.is_complex() && !x.is_complex()) {
    return sum_rows(matrix, [&](std::int64_t k, Index j) { return std::abs(a.real[k] * x.real[j]); });
  }
  return sum_rows(matrix, [&](std::int64_t k, Index j) { return std::abs(a[k]) * std::abs(x[j]); });
}

Matrix transposed_pattern(const Matrix& matrix) {
  Matrix result{matrix.cols, matrix.rows, large_vector<std::int64_t>(matrix.cols + std::size_t{2}),
                large_vector<Index>(matrix.nnz())};
  // Counting two places on leaves each row's cursor where its end belongs.
  auto& start = result.row_start;
  for (const Index j : matrix.col) ++start[j + std::size_t{2}];
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (Index i = 0; i < matrix.rows; ++i) {
    for (const Index j : matrix.row(i)) result.col[start[j + 1]++] = i;
  }
  start.pop_back();
  return result;
}

}  // namespace wafersim::sparse
