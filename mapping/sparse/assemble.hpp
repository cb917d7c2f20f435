// Builds compressed rows, in parallel, from entries that come in any order.
#pragma once

#include <memory>

#include "mapping/sparse/matrix.hpp"

namespace wafersim::sparse {

/// What an entry off the diagonal says about its mirror image.
enum class Symmetry { general, symmetric, skew, hermitian };

/// Entries as a file or generator gives them. Threads may fill in different ones side by side.
struct Entries {
  /// The rows start uninitialised.
  Entries(std::int64_t count, bool complex);

  std::int64_t size() const { return std::ssize(col); }
  void set(std::int64_t k, Index i, Index j, std::complex<double> value) {
    row[k] = i;
    col[k] = j;
    values.set(k, value);
  }
  /// Drops all but the first `count`.
  void shorten(std::int64_t count);

  std::unique_ptr<Index[]> row;
  std::vector<Index> col;
  Values values;
};

/// Host bytes that `Entries` and `assemble` take at most.
double assembly_bytes(double rows, double entries, bool complex, Symmetry symmetry);

/// Mirrors the entries, adds duplicates in the order given and keeps zeros. Indices must be in range. A sum
/// that overflows is refused.
Matrix assemble(Index rows, Index cols, Entries entries, Symmetry symmetry);

}  // namespace wafersim::sparse
