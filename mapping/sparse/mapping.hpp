// Where a matrix and its vectors lie on the mesh. Entry (i, j) is on PE (col_to_x[j], row_to_y[i]), so a matrix row
// stays in one mesh row and a matrix column in one mesh column.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fabric/mesh.hpp"
#include "mapping/sparse/matrix.hpp"

namespace wafersim::sparse {

struct Mapping {
  fabric::Mesh mesh;
  std::vector<std::int32_t> row_to_y;  ///< the mesh row of each matrix row
  std::vector<std::int32_t> col_to_x;  ///< the mesh column of each matrix column
  std::vector<std::int32_t> x_owner;   ///< x[j] starts on PE (col_to_x[j], x_owner[j])
  std::vector<std::int32_t> y_owner;   ///< y[i] ends on PE (y_owner[i], row_to_y[i])

  bool operator==(const Mapping&) const = default;
};

/// The mapping with x on the north edge and y on the west edge.
Mapping edge_owned(fabric::Mesh mesh, std::vector<std::int32_t> row_to_y, std::vector<std::int32_t> col_to_x);

/// A named way to map a matrix. A new one is a function and a line of the table in policies.cpp.
struct MappingPolicy {
  std::string_view name;
  Mapping (*make)(const Matrix& matrix, fabric::Mesh mesh, std::uint64_t seed);
  bool costly = false;  ///< it takes longer than simulating a product does
};

std::span<const MappingPolicy> mapping_policies();

/// Maps by the named policy. An unknown name is refused.
Mapping make_mapping(std::string_view name, const Matrix& matrix, fabric::Mesh mesh, std::uint64_t seed);

/// Indices sorted by the part that each belongs to, ascending within a part.
struct Groups {
  std::vector<Index> start;  ///< parts + 1 offsets into `members`
  std::vector<Index> members;

  Index parts() const { return static_cast<Index>(start.size()) - 1; }
  std::span<const Index> operator[](std::size_t part) const {
    return {members.data() + start[part], members.data() + start[part + 1]};
  }
};

/// For example, `group_by(mapping.row_to_y, mesh.height)[y]` lists the matrix rows of mesh row y.
Groups group_by(std::span<const std::int32_t> part_of, std::int32_t parts);

/// The entries on each PE, by `Mesh::index`.
std::vector<std::int64_t> nonzeros_per_pe(const Matrix& matrix, const Mapping& mapping);

}  // namespace wafersim::sparse
