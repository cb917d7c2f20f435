// The matrix file that benchmarks read.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include "io/output_file.hpp"
#include "mapping/sparse/generators.hpp"

namespace wafersim {

/// Writes 262,144 rows of 8 random entries, in column order as the collection stores them. The caller removes it.
inline std::filesystem::path write_random_matrix(std::int64_t digits) {
  const sparse::Matrix matrix = sparse::generate("random:262144:8", 1);
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", matrix.rows, matrix.nnz());
  for (sparse::Index i = 0; i < matrix.rows; ++i) {
    for (std::int64_t k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k) {
      text += fmt::format("{} {} {:.{}g}\n", matrix.col[k] + 1, i + 1, matrix.values.real[k], digits);
    }
  }
  auto path = std::filesystem::temp_directory_path() / fmt::format("wafersim-bench-{}.mtx", getpid());
  io::write_file(path, text);
  return path;
}

}  // namespace wafersim
