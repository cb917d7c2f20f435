// The matrix formats, and the last step that their readers share.
#pragma once

#include "io/matrix/text_source.hpp"
#include "mapping/sparse/assemble.hpp"

namespace wafersim::io {

bool is_matrix_market(const TextSource& source);
sparse::Matrix parse_matrix_market(const TextSource& source);

/// Rutherford-Boeing, or its predecessor Harwell-Boeing.
bool is_boeing(const TextSource& source);
sparse::Matrix parse_boeing(const TextSource& source);

/// What a header says of its matrix.
struct MatrixHeader {
  sparse::Index rows = 0;
  sparse::Index cols = 0;
  std::int64_t entries = 0;  ///< as stored, before mirroring
  int numbers = 1;           ///< in each value: 0 for a pattern, 2 for complex
  sparse::Symmetry symmetry = sparse::Symmetry::general;

  /// Takes the rows and columns from the front of `line`.
  void read_shape(const TextSource& source, std::string_view& line);
  /// Room for `capacity` entries, unless the host has none.
  sparse::Entries make_room(const TextSource& source, std::int64_t capacity) const;
  /// Checks the entries against the symmetry, and builds the matrix. A pattern's values need not be set.
  sparse::Matrix finish(const TextSource& source, sparse::Entries stored) const;
};

}  // namespace wafersim::io
