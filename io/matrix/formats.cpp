#include "io/matrix/formats.hpp"

#include <algorithm>
#include <limits>

#include "engine/memory.hpp"

namespace wafersim::io {
namespace {

using sparse::Symmetry;

/// An entry that is stored on both sides of the diagonal may be meant once or twice.
void refuse_mirror_images(const TextSource& source, const sparse::Entries& entries) {
  std::vector<std::pair<sparse::Index, sparse::Index>> below;
  for (std::int64_t k = 0; k < entries.size(); ++k) {
    if (entries.row[k] > entries.col[k]) below.emplace_back(entries.row[k], entries.col[k]);
  }
  std::sort(below.begin(), below.end());
  for (std::int64_t k = 0; k < entries.size(); ++k) {
    const sparse::Index row = entries.row[k];
    const sparse::Index col = entries.col[k];
    if (row >= col || !std::binary_search(below.begin(), below.end(), std::pair(col, row))) continue;
    refuse(
        "{0} holds both ({1}, {2}) and ({2}, {1}), but its header says that each entry stands for its mirror "
        "image too: declare it general, or keep one triangle",
        source.name(), row + 1, col + 1);
  }
}

void check_symmetry(const TextSource& source, const sparse::Entries& entries, Symmetry symmetry) {
  bool above = false;
  bool below = false;
  bool real_diagonal = false;
  bool imag_diagonal = false;
  for (std::int64_t k = 0; k < entries.size(); ++k) {
    above |= entries.row[k] < entries.col[k];
    below |= entries.row[k] > entries.col[k];
    if (symmetry == Symmetry::symmetric || entries.row[k] != entries.col[k]) continue;
    real_diagonal |= entries.values[k].real() != 0;
    imag_diagonal |= entries.values[k].imag() != 0;
  }
  if (above && below) refuse_mirror_images(source, entries);
  if (symmetry == Symmetry::skew && (real_diagonal || imag_diagonal)) {
    source.warn("a skew-symmetric matrix has a zero diagonal; this one's is kept as written");
  }
  if (symmetry == Symmetry::hermitian && imag_diagonal) {
    source.warn("a Hermitian matrix has a real diagonal; this one's is kept as written");
  }
  if (symmetry == Symmetry::hermitian && entries.size() > 0 && !entries.values.is_complex())
    source.warn("a real Hermitian matrix is read as symmetric");
}

}  // namespace

void MatrixHeader::read_shape(const TextSource& source, std::string_view& line) {
  constexpr sparse::Index most = std::numeric_limits<sparse::Index>::max();
  rows = source.whole(take_word(line), "number of rows", 0, most);
  cols = source.whole(take_word(line), "number of columns", 0, most);
  if (symmetry != Symmetry::general && rows != cols) {
    source.refuse_at(line, "a matrix of {} by {} cannot have a symmetry", rows, cols);
  }
}

sparse::Entries MatrixHeader::make_room(const TextSource& source, std::int64_t capacity) const {
  const double vector_bytes = 1.0 * cols * sizeof(double);
  engine::require_memory(sparse::assembly_bytes(rows, capacity, numbers == 2, symmetry) + vector_bytes, source.name());
  return {capacity, numbers == 2};
}

sparse::Matrix MatrixHeader::finish(const TextSource& source, sparse::Entries stored) const {
  if (numbers == 0) std::ranges::fill(stored.values.real, 1);
  if (symmetry != Symmetry::general) check_symmetry(source, stored, symmetry);
  try {
    return sparse::assemble(rows, cols, std::move(stored), symmetry);
  } catch (const Error& error) {
    refuse("{}: {}", source.name(), error.what());
  }
}

}  // namespace wafersim::io
