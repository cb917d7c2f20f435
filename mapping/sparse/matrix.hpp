// Sparse matrices and dense vectors as the host holds them, in fp64.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace wafersim::sparse {

/// A row or column number, from 0.
using Index = std::int32_t;

/// Real or complex numbers. `imag` is empty for real ones.
struct Values {
  std::vector<double> real;
  std::vector<double> imag;

  std::size_t size() const { return real.size(); }
  bool is_complex() const { return !imag.empty(); }
  std::complex<double> operator[](std::size_t i) const { return {real[i], imag.empty() ? 0.0 : imag[i]}; }
  double magnitude(std::size_t i) const { return is_complex() ? std::abs((*this)[i]) : std::abs(real[i]); }
  /// Real values drop the imaginary part.
  void set(std::size_t i, std::complex<double> value) {
    real[i] = value.real();
    if (is_complex()) imag[i] = value.imag();
  }
  /// Drops all but the first `count`.
  void shorten(std::size_t count) {
    real.resize(count);
    if (is_complex()) imag.resize(count);
  }
  bool operator==(const Values&) const = default;
};

/// Compressed rows. Columns ascend within a row, without duplicates; symmetry is expanded and stored zeros are kept.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<std::int64_t> row_start{0};  ///< rows + 1 offsets into `col` and `values`
  std::vector<Index> col;
  Values values;

  std::int64_t nnz() const { return row_start.back(); }
  /// The columns of row `i`.
  std::span<const Index> row(Index i) const { return {col.data() + row_start[i], col.data() + row_start[i + 1]}; }
  bool operator==(const Matrix&) const = default;

  /// Sizes `col` and `values` for the entries that `row_start` counts.
  void allocate(bool complex);
};

/// The place of entry (i, j) in `col` and `values`, or -1.
std::int64_t find_entry(const Matrix& matrix, Index i, Index j);

/// The value of entry (i, j), which is 0 if it is not stored.
std::complex<double> entry_at(const Matrix& matrix, Index i, Index j);

/// x[j] = 1 + (j mod 7) / 8, the vector that commands use unless given one.
Values default_vector(Index size);

/// The Euclidean norm, without overflow on the way.
double norm2(const Values& vector);

/// A x in fp64; complex if either is. Each row is summed in column order.
Values multiply(const Matrix& matrix, const Values& x);

/// |A| |x|, which scales the rounding error of each entry of A x.
std::vector<double> multiply_magnitudes(const Matrix& matrix, const Values& x);

/// Where the transpose has entries; its values are left empty.
Matrix transposed_pattern(const Matrix& matrix);

}  // namespace wafersim::sparse
