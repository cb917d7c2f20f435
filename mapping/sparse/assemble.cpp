#include "mapping/sparse/assemble.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "engine/error.hpp"
#include "engine/prefetch.hpp"
#include "mapping/sparse/large_arrays.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::sparse {
namespace {

/// Marks the places that duplicates leave free at the end of a row.
constexpr Index vacant = -1;

/// A counting sort by row. Each lane counts and places its own share of the entries, so the order within a row is
/// that of the input, whatever the number of lanes.
class RowSort {
 public:
  RowSort(const Entries& entries, Symmetry symmetry, Index rows) : entries_(entries), symmetry_(symmetry), rows_(rows) {
    // A lane costs a cursor a row, so there are no more lanes than entries a row.
    lanes_ = entries.size() / (rows + std::int64_t{65536});
    lanes_ = lanes_ > 1 ? std::min<std::int64_t>(lanes_, host_threads()) : 1;
    cursors_ = large_array<std::int64_t>(lanes_ * rows);
  }

  std::vector<std::int64_t> count() {
    for_each_index(lanes_, 1, [&](std::int64_t lane) {
      std::int64_t* counts = cursors_.get() + lane * rows_;
      std::fill_n(counts, rows_, 0);
      visit(lane, [](Index) {}, [&](Index row, Index, std::int64_t, bool) { ++counts[row]; });
    });
    auto row_start = large_vector<std::int64_t>(rows_ + std::size_t{1});
    std::int64_t total = 0;
    for (Index row = 0; row < rows_; ++row) {
      for (std::int64_t lane = 0; lane < lanes_; ++lane) total += std::exchange(cursors_[lane * rows_ + row], total);
      row_start[row + 1] = total;
    }
    return row_start;
  }

  void place(Matrix& matrix) {
    const bool complex = entries_.values.is_complex();
    const double real_sign = symmetry_ == Symmetry::skew ? -1 : 1;
    const double imag_sign = symmetry_ == Symmetry::symmetric ? 1 : -1;
    for_each_index(lanes_, 1, [&](std::int64_t lane) {
      std::int64_t* cursor = cursors_.get() + lane * rows_;
      const auto prefetch = [&](Index row) {
        engine::prefetch_line(matrix.col.data() + cursor[row]);
        engine::prefetch_line(matrix.values.real.data() + cursor[row]);
      };
      visit(lane, prefetch, [&](Index row, Index col, std::int64_t k, bool mirrored) {
        const std::int64_t to = cursor[row]++;
        matrix.col[to] = col;
        matrix.values.real[to] = entries_.values.real[k] * (mirrored ? real_sign : 1);
        if (complex) matrix.values.imag[to] = entries_.values.imag[k] * (mirrored ? imag_sign : 1);
      });
    });
  }

 private:
  /// `announce` hears of a row some entries before `visitor` does, and the row's cursor is fetched before that.
  template <class Announce, class Visitor>
  void visit(std::int64_t lane, const Announce& announce, const Visitor& visitor) const {
    constexpr std::int64_t ahead = 16;
    const bool mirror = symmetry_ != Symmetry::general;
    const Index* const row = entries_.row.get();
    const Index* const col = entries_.col.data();
    const std::int64_t end = entries_.size() * (lane + 1) / lanes_;
    for (std::int64_t k = entries_.size() * lane / lanes_; k < end; ++k) {
      if (k + 3 * ahead < end) engine::prefetch(cursors_[lane * rows_ + row[k + 3 * ahead]]);
      if (k + ahead < end) announce(row[k + ahead]);
      visitor(row[k], col[k], k, false);
      if (mirror && row[k] != col[k]) visitor(col[k], row[k], k, true);
    }
  }

  const Entries& entries_;
  Symmetry symmetry_;
  Index rows_;
  std::int64_t lanes_;
  std::unique_ptr<std::int64_t[]> cursors_;
};

constexpr std::int64_t entries_per_task = 1 << 17;

bool ascends(std::span<const Index> row_of) {
  std::atomic<bool> result = true;
  for_ranges(std::ssize(row_of), entries_per_task, [&](std::int64_t begin, std::int64_t end) {
    if (!std::is_sorted(row_of.begin() + std::max<std::int64_t>(begin - 1, 0), row_of.begin() + end)) result = false;
  });
  return result;
}

/// For rows that ascend. Each entry moves its row's end on, which needs no branch.
std::vector<std::int64_t> row_starts(std::span<const Index> row_of, Index rows) {
  auto start = large_vector<std::int64_t>(rows + std::size_t{1});
  for_ranges(std::ssize(row_of), entries_per_task, [&](std::int64_t begin, std::int64_t end) {
    while (end > begin && end < std::ssize(row_of) && row_of[end - 1] == row_of[end]) --end;  // a later task ends it
    for (std::int64_t k = begin; k < end; ++k) start[row_of[k] + 1] = k + 1;
  });
  std::partial_sum(start.begin(), start.end(), start.begin(), [](auto a, auto b) { return std::max(a, b); });
  return start;
}

/// Each row's entries keep their order. Those that come row by row are already where they belong.
Matrix sort_by_row(Index rows, Index cols, Entries entries, Symmetry symmetry) {
  const std::span<const Index> row_of(entries.row.get(), entries.col.size());
  if (symmetry == Symmetry::general && ascends(row_of)) {
    return {rows, cols, row_starts(row_of, rows), std::move(entries.col), std::move(entries.values)};
  }
  RowSort sort(entries, symmetry, rows);
  Matrix matrix{rows, cols, sort.count()};
  matrix.allocate(entries.values.is_complex());
  sort.place(matrix);
  return matrix;
}

struct RowEntry {
  Index col;
  std::int64_t from;
  std::complex<double> value;
};

/// Sorts a row by column and adds its duplicates. Returns whether there were any.
bool sort_row(Matrix& matrix, Index row, std::vector<RowEntry>& scratch) {
  Values& values = matrix.values;
  const std::int64_t begin = matrix.row_start[row];
  const std::int64_t end = matrix.row_start[row + 1];
  scratch.clear();
  for (std::int64_t k = begin; k < end; ++k) scratch.push_back({matrix.col[k], k, values[k]});
  std::sort(scratch.begin(), scratch.end(),
            [](const RowEntry& a, const RowEntry& b) { return a.col != b.col ? a.col < b.col : a.from < b.from; });
  std::int64_t to = begin;
  for (RowEntry& entry : scratch) {
    if (to > begin && matrix.col[to - 1] == entry.col) entry.value += values[--to];
    matrix.col[to] = entry.col;
    values.set(to++, entry.value);
  }
  std::fill(matrix.col.begin() + to, matrix.col.begin() + end, vacant);
  return to < end;
}

void close_gaps(Matrix& matrix) {
  Values& values = matrix.values;
  std::int64_t from = 0;
  std::int64_t to = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    for (; from < matrix.row_start[row + 1]; ++from) {
      if (matrix.col[from] == vacant) continue;
      if (!std::isfinite(values[from].real()) || !std::isfinite(values[from].imag())) {
        refuse("the entries at ({}, {}) add up to more than fp64 holds", row + 1, matrix.col[from] + 1);
      }
      matrix.col[to] = matrix.col[from];
      values.set(to++, values[from]);
    }
    matrix.row_start[row + 1] = to;
  }
  matrix.col.resize(to);
  values.shorten(to);
}

}  // namespace

Entries::Entries(std::int64_t count, bool complex)
    : row(large_array<Index>(count)),
      col(large_vector<Index>(count)),
      values{large_vector<double>(count), large_vector<double>(complex ? count : 0)} {}

void Entries::shorten(std::int64_t count) {
  col.resize(count);
  values.shorten(count);
}

double assembly_bytes(double rows, double entries, bool complex, Symmetry symmetry) {
  const double imag = complex ? sizeof(double) : 0;
  const double copies = symmetry == Symmetry::general ? 1 : 2;
  return 2 * rows * sizeof(std::int64_t) +
         entries * (2 * sizeof(Index) + sizeof(double) + imag + copies * (sizeof(Index) + sizeof(double) + imag));
}

Matrix assemble(Index rows, Index cols, Entries entries, Symmetry symmetry) {
  Matrix matrix = sort_by_row(rows, cols, std::move(entries), symmetry);
  std::atomic<bool> duplicates = false;
  for_ranges(rows, 4096, [&](std::int64_t begin, std::int64_t end) {
    std::vector<RowEntry> scratch;
    for (Index row = begin; row < end; ++row) {
      const auto columns = matrix.row(row);
      if (std::adjacent_find(columns.begin(), columns.end(), std::greater_equal()) == columns.end()) continue;
      if (sort_row(matrix, row, scratch)) duplicates.store(true, std::memory_order_relaxed);
    }
  });
  if (duplicates) close_gaps(matrix);
  return matrix;
}

}  // namespace wafersim::sparse
