#include "kernels/spmv/blocks.hpp"

#include "engine/prefetch.hpp"
#include "mapping/sparse/large_arrays.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::kernels {
namespace {

/// Where a column goes. One look-up gives both, since it misses the cache for a scattered matrix.
struct Column {
  std::int32_t x;
  std::int32_t place;
};

/// A mesh row's matrix rows may lie anywhere. This fetches a coming one's start, entries and first columns in turn.
void prefetch_rows(const sparse::Matrix& matrix, std::span<const sparse::Index> rows, const Column* columns) {
  if (rows.size() <= 8) return;
  engine::prefetch(matrix.row_start[rows[8]]);
  engine::prefetch_line(matrix.col.data() + matrix.row_start[rows[5]]);
  engine::prefetch_line(matrix.values.real.data() + matrix.row_start[rows[5]]);
  const auto soon = matrix.row(rows[2]);
  for (const sparse::Index j : soon.first(std::min<std::size_t>(soon.size(), 16))) engine::prefetch(columns[j]);
}

}  // namespace

MatrixBlocks::MatrixBlocks(const sparse::Matrix& matrix, const ProductPlan& plan, const VectorLayout& x,
                           const VectorLayout& y, const std::vector<bool>& local)
    : mesh_(plan.mapping.mesh), format_(plan.format) {
  starts_.reserve(mesh_.size() + 1);
  starts_.push_back(0);
  for (std::int32_t row = 0; row < mesh_.height; ++row) {
    for (std::int32_t column = 0; column < mesh_.width; ++column) {
      const bool kept = local[plan.mesh.index({column, row})];
      starts_.push_back(starts_.back() + (kept ? plan.nonzeros[mesh_.index({column, row})] : 0));
    }
  }
  engine::require_memory(static_cast<double>(starts_.back()) * (sizeof(Place) + 4 * format_.words()),
                         "placing the matrix");
  if (plan.broadcast.is_sparse() || plan.reduce.is_sparse()) reaches_.resize(mesh_.size());
  format_.with_type([&]<class T>(T) { distribute<T>(matrix, plan, x, y); });
}

template <class T>
void MatrixBlocks::distribute(const sparse::Matrix& matrix, const ProductPlan& plan, const VectorLayout& x,
                              const VectorLayout& y) {
  const auto columns = sparse::large_array<Column>(matrix.cols);
  sparse::for_each_index(mesh_.width, 1 + (std::int64_t{mesh_.width} << 16) / (matrix.cols + 1),
                         [&](std::int64_t line) {
                           std::int32_t place = 0;
                           for (const sparse::Index j : x.line(line))
                             columns[j] = {static_cast<std::int32_t>(line), place++};
                         });
  places_ = sparse::large_array<Place>(starts_.back());
  values_ = std::shared_ptr<T[]>(sparse::large_array<T>(starts_.back()));
  T* values = static_cast<T*>(values_.get());

  const std::int64_t grain = 1 + (std::int64_t{mesh_.height} << 16) / (matrix.nnz() + plan.mesh.size());
  sparse::for_ranges(mesh_.height, grain, [&](std::int64_t first_line, std::int64_t last_line) {
    std::vector<std::int64_t> next(mesh_.width);
    std::vector<sparse::Index> latest_row(mesh_.width, -1);
    for (std::int64_t line = first_line; line < last_line; ++line) {
      const std::int64_t* starts = &starts_[line * mesh_.width];
      if (reaches_.empty() && starts[0] == starts[mesh_.width]) continue;
      std::copy_n(starts, mesh_.width, next.begin());
      const std::span<const sparse::Index> rows = y.line(line);
      for (std::uint32_t row = 0; row < rows.size(); ++row) {
        prefetch_rows(matrix, rows.subspan(row), columns.get());
        const sparse::Index i = rows[row];
        for (std::int64_t k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k) {
          if (k + 16 < matrix.row_start[i + 1]) engine::prefetch(columns[matrix.col[k + 16]]);
          const Column column = columns[matrix.col[k]];
          if (!reaches_.empty()) {
            Reach& reach = reaches_[line * mesh_.width + column.x];
            reach.rows += std::exchange(latest_row[column.x], i) != i ? 1 : 0;
            reach.columns = reach.columns.with({column.place, column.place + 1});
          }
          std::int64_t& slot = next[column.x];
          if (slot == starts[column.x + 1]) continue;
          places_[slot] = {row, static_cast<std::uint32_t>(column.place)};
          values[slot++] = number_at<T>(matrix.values, k);
        }
      }
    }
  });
}

/// Calls `visit(row, sum)` for each row that has entries. A sum starts from zero and runs in the order of columns.
template <class T, class Visit>
void MatrixBlocks::for_each_sum(fabric::Coord at, std::span<const T> x, Visit visit) const {
  const T* values = static_cast<const T*>(values_.get());
  for (std::int64_t k = first(at), end = last(at); k < end;) {
    const std::uint32_t row = places_[k].row;
    T sum{};
    for (; k < end && places_[k].row == row; ++k) sum += values[k] * x[places_[k].column];
    visit(row, sum);
  }
}

fabric::Words MatrixBlocks::multiply(fabric::Coord at, fabric::Words x, std::int64_t length) const {
  if (first(at) == last(at)) return fabric::Words::zeros(length * format_.words());
  return format_.with_type([&]<class T>(T) {
    using Real = decltype(std::real(T{}));
    constexpr std::uint32_t parts = std::is_same_v<T, Real> ? 1 : 2;
    thread_local std::vector<std::uint32_t> places;
    thread_local std::vector<Real> sums;
    const auto most = static_cast<std::size_t>(std::min(last(at) - first(at), length) * parts);
    if (places.size() < most) {
      places.resize(most);
      sums.resize(most);
    }
    std::uint32_t* place = places.data();
    Real* next = sums.data();
    for_each_sum<T>(at, x.view<T>(), [&](std::uint32_t row, T sum) {
      for (std::uint32_t part = 0; part < parts; ++part) {
        *place++ = row * parts + part;
        *next++ = part == 0 ? std::real(sum) : std::imag(sum);
      }
    });
    return fabric::Words::sparse<Real>(length * parts, {places.data(), place}, {sums.data(), next});
  });
}

fabric::Words MatrixBlocks::multiply_to_pairs(fabric::Coord at, fabric::Words x) const {
  if (first(at) == last(at)) return {};
  return format_.with_type([&]<class T>(T) {
    std::vector<T> sums;
    std::vector<std::uint32_t> rows;
    sums.reserve(last(at) - first(at));
    rows.reserve(sums.capacity());
    for_each_sum<T>(at, x.view<T>(), [&](std::uint32_t row, T sum) {
      rows.push_back(row);
      sums.push_back(sum);
    });
    fabric::Words pairs = fabric::Words::unset(std::ssize(rows) * (format_.words() + 1));
    std::uint32_t* words = pairs.edit<std::uint32_t>().data();
    std::memcpy(words, sums.data(), sums.size() * sizeof(T));
    std::ranges::copy(rows, words + rows.size() * format_.words());
    return pairs;
  });
}

}  // namespace wafersim::kernels
