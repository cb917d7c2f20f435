// Rectilinear cuts that minimise the most entries on a PE, refined as by Nicol (JPDC 23, 1994): with the cuts of one
// axis fixed, the best cuts of the other are found exactly, and the axes take turns until nothing is gained.
#include <algorithm>

#include "mapping/sparse/policies.hpp"

namespace wafersim::sparse {
namespace {

/// One axis: the rows of `lines` are cut into `parts` runs, given the part of each of its columns.
class Cutter {
 public:
  Cutter(const Matrix& lines, std::int32_t parts, std::span<const std::int32_t> cross_part, std::int32_t cross_parts)
      : parts_(parts), load_(cross_parts), mean_(lines.nnz() / (std::int64_t{parts} * cross_parts)) {
    starts_.reserve(lines.rows + std::size_t{1});
    shares_.reserve(lines.nnz());
    for (Index i = 0; i < lines.rows; ++i) {
      for (const Index j : lines.row(i)) {
        if (shares_.size() == starts_.back() || shares_.back().part != cross_part[j])
          shares_.push_back({cross_part[j]});
        ++shares_.back().entries;
      }
      starts_.push_back(shares_.size());
    }
  }

  /// Writes the best cuts to `part_of`, and returns their heaviest block. `feasible` is a load that some cuts meet.
  std::int64_t cut(std::int64_t feasible, std::vector<std::int32_t>& part_of) {
    std::int64_t least = mean_;
    while (least < feasible) {
      const std::int64_t middle = (least + feasible) / 2;
      if (probe(middle, part_of)) {
        feasible = middle;
      } else {
        least = middle + 1;
      }
    }
    probe(feasible, part_of);
    return feasible;
  }

 private:
  /// A line's entries in one part of the other axis.
  struct Share {
    std::int32_t part;
    Index entries = 0;
  };

  /// Makes each run as long as `limit` allows. Returns whether the parts suffice.
  bool probe(std::int64_t limit, std::vector<std::int32_t>& part_of) {
    const std::size_t lines = part_of.size();
    std::size_t i = 0;
    for (std::int32_t part = 0; part < parts_ && i < lines; ++part) {
      const std::size_t first = i;
      while (i < lines && add(i, limit)) part_of[i++] = part;
      clear(starts_[first], starts_[std::min(i + 1, lines)]);
      if (i == first) break;
    }
    return i == lines;
  }

  bool add(std::size_t line, std::int64_t limit) {
    for (const Share share : std::span(shares_).subspan(starts_[line], starts_[line + 1] - starts_[line])) {
      load_[share.part] += share.entries;
      if (load_[share.part] > limit) return false;
    }
    return true;
  }

  void clear(std::size_t first_share, std::size_t end) {
    if (end - first_share > load_.size()) return std::fill(load_.begin(), load_.end(), 0);
    for (std::size_t k = first_share; k < end; ++k) load_[shares_[k].part] = 0;
  }

  std::int32_t parts_;
  std::vector<std::size_t> starts_{0};  ///< of each line's shares
  std::vector<Share> shares_;
  std::vector<std::int64_t> load_;
  std::int64_t mean_;
};

/// Runs of equal numbers of entries.
std::vector<std::int32_t> even_cuts(const Matrix& lines, std::int32_t parts) {
  std::vector<std::int32_t> part_of(lines.rows);
  const double scale = static_cast<double>(parts) / static_cast<double>(lines.nnz() + 1);
  for (Index i = 0; i < lines.rows; ++i) part_of[i] = static_cast<std::int32_t>(lines.row_start[i] * scale);
  return part_of;
}

}  // namespace

Mapping map_balanced(const Matrix& matrix, fabric::Mesh mesh, std::uint64_t /*seed*/) {
  constexpr int most_rounds = 8;
  const Matrix transpose = transposed_pattern(matrix);
  Mapping mapping = edge_owned(mesh, even_cuts(matrix, mesh.height), even_cuts(transpose, mesh.width));
  std::int64_t heaviest = std::ranges::max(nonzeros_per_pe(matrix, mapping));
  for (int round = 0; round < most_rounds; ++round) {
    Mapping next = mapping;
    std::int64_t load = Cutter(matrix, mesh.height, next.col_to_x, mesh.width).cut(heaviest, next.row_to_y);
    load = Cutter(transpose, mesh.width, next.row_to_y, mesh.height).cut(load, next.col_to_x);
    if (load == heaviest) break;
    heaviest = load;
    mapping = std::move(next);
  }
  return mapping;
}

}  // namespace wafersim::sparse
