#include "mapping/sparse/levels.hpp"

#include <algorithm>

#include "mapping/sparse/large_arrays.hpp"

namespace wafersim::sparse {

bool has_lower_entries(const Matrix& matrix) {
  for (Index i = 0; i < matrix.rows; ++i) {
    if (!matrix.row(i).empty() && matrix.row(i).front() < i) return true;
  }
  return false;
}

Levels level_sets(const Matrix& matrix) {
  const bool lower = has_lower_entries(matrix);
  auto level = large_vector<std::int32_t>(matrix.rows);
  std::int32_t count = 0;
  for (Index step = 0; step < matrix.rows; ++step) {
    const Index i = lower ? step : matrix.rows - 1 - step;
    std::int32_t own = 0;
    for (const Index j : matrix.row(i)) {
      if (lower ? j < i : j > i && j < matrix.rows) own = std::max(own, level[j] + 1);
    }
    level[i] = own;
    count = std::max(count, own + 1);
  }
  Groups rows = group_by(level, count);
  return {std::move(level), std::move(rows)};
}

}  // namespace wafersim::sparse
