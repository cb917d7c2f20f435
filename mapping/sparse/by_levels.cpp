// Mappings that lay out the rows in the order of their levels, for triangular solves.
#include <numeric>

#include "mapping/sparse/large_arrays.hpp"
#include "mapping/sparse/levels.hpp"
#include "mapping/sparse/policies.hpp"

namespace wafersim::sparse {
namespace {

/// Columns are dealt cyclically in level order, which spreads each level and the triangle's weight over the width.
Mapping map_levels(const Matrix& matrix, fabric::Mesh mesh, std::span<const std::int32_t> y_in_level_order) {
  const std::vector<Index> rows = level_sets(matrix).rows.members;
  std::vector<Index> cols = rows;
  std::erase_if(cols, [&](Index j) { return j >= matrix.cols; });
  for (Index j = matrix.rows; j < matrix.cols; ++j) cols.push_back(j);
  return edge_owned(mesh, in_order(rows, y_in_level_order), in_order(cols, deal(matrix.cols, mesh.width, 1)));
}

}  // namespace

Mapping map_level_bands(const Matrix& matrix, fabric::Mesh mesh, std::uint64_t /*seed*/) {
  return map_levels(matrix, mesh, deal_blocks(matrix.rows, mesh.height));
}

Mapping map_level_cyclic(const Matrix& matrix, fabric::Mesh mesh, std::uint64_t /*seed*/) {
  // Rows and columns in step would meet on only lcm(W, H) PEs. So the rows skip one whenever that cycle closes.
  const std::int64_t cycle = std::lcm<std::int64_t>(mesh.width, mesh.height);
  auto y = large_vector<std::int32_t>(matrix.rows);
  for (std::int64_t k = 0; k < matrix.rows; ++k) y[k] = static_cast<std::int32_t>((k + k / cycle) % mesh.height);
  return map_levels(matrix, mesh, y);
}

}  // namespace wafersim::sparse
