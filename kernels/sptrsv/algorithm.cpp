// The algorithm, a level at a time: reduce the rows' partial sums to their pivots, solve, broadcast the values along
// their columns, and multiply them into the partial sums of later rows.
#include "kernels/sptrsv/algorithm.hpp"

#include <algorithm>
#include <numeric>

#include "engine/prefetch.hpp"
#include "kernels/sptrsv/sequencer.hpp"

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Coord;
using sparse::Index;

/// The most numbers in one dense collective, which bounds its buffers.
constexpr std::int32_t largest_packet = 256;

/// A row's sum on a PE other than its pivot's.
struct Partial {
  std::int32_t x;
  Place cell;
};

/// An entry off the diagonal, as its column sees it.
struct Term {
  std::int32_t y;
  Place sum;
  std::int32_t entry;
};

/// What is needed of a row of the level at hand, and of the column with its number.
struct Row {
  Index number;
  Coord at;    ///< of its pivot
  Place cell;  ///< there: first its sum, then its value
  std::int64_t pivot;
  std::span<const Partial> partials;
  std::span<const Term> terms;
};

class Substitution {
 public:
  Substitution(const Problem& problem, const sparse::Mapping& mapping, Collectives collectives, Listener& listener)
      : matrix_(problem.triangle),
        levels_(problem.levels),
        mapping_(mapping),
        collectives_(collectives),
        sequencer_(mapping.mesh, listener),
        lower_(has_lower_entries(matrix_)),
        cells_(mapping.mesh.size()),
        holders_(std::max(mapping.mesh.width, mapping.mesh.height)) {
    place_sums();
    if (!collectives.reduce.is_sparse()) size_packets();
  }

  std::vector<Cells> run() {
    for (Index level = 0; level < levels_.count(); ++level) {
      gather(level);
      if (level > 0) for_each_lane(Axis::row, [&](Lane lane, Rows rows) { reduce(lane, rows); });
      for (const Row& row : level_) sequencer_.solve(row.at, row.cell, row.number, row.pivot);
      if (level + 1 < levels_.count()) {
        for_each_lane(Axis::column, [&](Lane lane, Rows rows) { broadcast_and_multiply(lane, rows); });
      }
    }
    sequencer_.finish();
    return std::move(cells_);
  }

 private:
  using Rows = std::span<const Row>;

  /// The cell that a position of the lane at hand has for `owner`, a row or a column.
  struct Holder {
    Index owner = -1;
    Place cell = 0;
  };

  Coord pivot_pe(Index i) const { return {mapping_.col_to_x[i], mapping_.row_to_y[i]}; }
  Place new_cell(Coord at) { return cells_[mapping_.mesh.index(at)].all++; }

  /// Gives each row a cell on every PE that has entries of it, and lists the entries by column.
  void place_sums() {
    cell_.resize(matrix_.rows);
    for (Index i = 0; i < matrix_.rows; ++i) cell_[i] = new_cell(pivot_pe(i));
    for (Cells& cells : cells_) cells.pivots = cells.all;
    partial_start_.resize(matrix_.rows + std::size_t{1});
    partials_.reserve(matrix_.nnz() - matrix_.rows);
    terms_.resize(matrix_.nnz() - matrix_.rows);
    term_start_.resize(matrix_.rows + std::size_t{2});
    for (const Index j : matrix_.col) ++term_start_[j + 2];
    std::partial_sum(term_start_.begin(), term_start_.end(), term_start_.begin(),
                     [](std::int32_t sum, std::int32_t count) { return sum + std::max(count - 1, 0); });
    for (Index i = 0; i < matrix_.rows; ++i) {
      const auto [own_x, y] = pivot_pe(i);
      holders_[own_x] = {i, cell_[i]};
      for (auto k = static_cast<std::int32_t>(matrix_.row_start[i]); k < matrix_.row_start[i + 1]; ++k) {
        const Index j = matrix_.col[k];
        const std::int32_t x = mapping_.col_to_x[j];
        if (holders_[x].owner != i) {
          holders_[x] = {i, new_cell({x, y})};
          partials_.push_back({x, holders_[x].cell});
        }
        if (j == i) continue;
        terms_[term_start_[j + 1]++] = {y, holders_[x].cell, k};
        if (y != mapping_.row_to_y[j]) needs_way_[y > mapping_.row_to_y[j] ? high : low] = true;
      }
      partial_start_[i + 1] = static_cast<std::int32_t>(partials_.size());
    }
    std::ranges::fill(holders_, Holder{});
  }

  /// The routes of a reduce other than the chain count words, so a mesh row keeps to one size: its mean.
  void size_packets() {
    packet_size_.assign(mapping_.mesh.height, largest_packet);
    if (!pads_packets()) return;
    std::vector<std::int64_t> rows_in(mapping_.mesh.height);
    std::vector<std::int64_t> levels_in(mapping_.mesh.height);
    for (Index level = 1; level < levels_.count(); ++level) {
      gather(level);
      for_each_lane(Axis::row, [&](Lane lane, Rows rows) {
        rows_in[lane.number] += std::ssize(rows);
        ++levels_in[lane.number];
      });
    }
    for (std::int32_t y = 0; y < mapping_.mesh.height; ++y) {
      if (levels_in[y] > 0)
        packet_size_[y] = std::min<std::int64_t>((rows_in[y] - 1) / levels_in[y] + 1, largest_packet);
    }
  }
  bool pads_packets() const { return collectives_.reduce.name != "chain"; }

  /// A level's rows lie far apart in memory. In a loop of their own, their cache misses overlap.
  void gather(Index level) {
    level_.clear();
    level_.reserve(levels_.rows[level].size());
    for (const Index i : levels_.rows[level]) {
      level_.push_back({i,
                        pivot_pe(i),
                        cell_[i],
                        lower_ ? matrix_.row_start[i + 1] - 1 : matrix_.row_start[i],
                        {partials_.data() + partial_start_[i], partials_.data() + partial_start_[i + 1]},
                        {terms_.data() + term_start_[i], terms_.data() + term_start_[i + 1]}});
      if (!level_.back().partials.empty()) engine::prefetch(level_.back().partials.front());
      if (!level_.back().terms.empty()) engine::prefetch(level_.back().terms.front());
    }
  }

  /// Visits each lane with the gathered rows whose pivots lie on it, by ascending position.
  template <class Visit>
  void for_each_lane(Axis axis, const Visit& visit) {
    const auto lane_of = [&](const Row& row) { return axis == Axis::row ? row.at.y : row.at.x; };
    const fabric::Mesh mesh = mapping_.mesh;
    order_.clear();
    for (const Row& row : level_) {
      const std::int64_t rank =
          axis == Axis::row ? mesh.index(row.at) : std::int64_t{row.at.x} * mesh.height + row.at.y;
      order_.push_back(rank << 32 | std::ssize(order_));
    }
    std::sort(order_.begin(), order_.end());
    const auto row_of = [&](std::int64_t key) -> const Row& { return level_[static_cast<std::uint32_t>(key)]; };
    for (auto next = order_.begin(); next != order_.end();) {
      const std::int32_t number = lane_of(row_of(*next));
      for (lane_rows_.clear(); next != order_.end() && lane_of(row_of(*next)) == number; ++next) {
        lane_rows_.push_back(row_of(*next));
      }
      visit(Lane{axis, number}, Rows(lane_rows_));
    }
  }

  template <class Visit>
  static void for_each_packet(Rows rows, std::size_t size, const Visit& visit) {
    for (std::size_t k = 0; k < rows.size(); k += size) visit(rows.subspan(k, std::min(size, rows.size() - k)));
  }

  void reduce(Lane lane, Rows rows) {
    if (collectives_.reduce.is_sparse() || mapping_.mesh.width == 1) return reduce_sparsely(lane, rows);
    for_each_packet(rows, packet_size_[lane.number], [&](Rows packet) { reduce_densely(lane, packet); });
  }

  void reduce_sparsely(Lane lane, Rows rows) {
    for (const Row& row : rows) {
      for (const Partial partial : row.partials) deliveries_.push_back({partial.x, partial.cell, row.at.x, row.cell});
    }
    sequencer_.exchange(lane, deliveries_);
  }

  /// The sums end on the west edge, and go back from there to their pivots.
  void reduce_densely(Lane lane, Rows rows) {
    const auto count = static_cast<std::int32_t>(rows.size());
    for (std::int32_t k = 0; k < count; ++k) {
      for (const Partial partial : rows[k].partials) sequencer_.add(lane.at(partial.x), in_packet(k), partial.cell);
    }
    sequencer_.reduce(lane.number, pads_packets() ? packet_size_[lane.number] : count);
    for (std::int32_t k = 0; k < count; ++k) deliveries_.push_back({0, in_packet(k), rows[k].at.x, rows[k].cell});
    sequencer_.exchange(lane, deliveries_);
  }

  /// Gives a row's value a cell on each PE that has entries of its column, and calls `fetch(y, cell)` for the new ones.
  template <class Fetch>
  void place_value(Lane lane, const Row& row, const Fetch& fetch) {
    holders_[row.at.y] = {row.number, row.cell};
    for (const Term& term : row.terms) {
      Holder& holder = holders_[term.y];
      if (holder.owner != row.number) {
        holder = {row.number, new_cell(lane.at(term.y))};
        fetch(term.y, holder.cell);
      }
      operands_.push_back(holder.cell);
    }
  }

  void broadcast_and_multiply(Lane lane, Rows rows) {
    if (collectives_.broadcast.is_sparse() || mapping_.mesh.height == 1) {
      multicast_sparsely(lane, rows);
    } else if (collectives_.broadcast.name == "chain") {
      for_each_packet(rows, largest_packet, [&](Rows packet) { broadcast_by_chain(lane, packet); });
    } else {
      for_each_packet(rows, largest_packet, [&](Rows packet) { multicast_densely(lane, packet); });
    }
    auto operand = operands_.begin();
    for (const Row& row : rows) {
      for (const Term& term : row.terms) sequencer_.multiply(lane.at(term.y), term.sum, term.entry, *operand++);
    }
    operands_.clear();
  }

  void multicast_sparsely(Lane lane, Rows rows) {
    for (const Row& row : rows) {
      place_value(lane, row, [&](std::int32_t y, Place cell) { deliveries_.push_back({row.at.y, row.cell, y, cell}); });
    }
    sequencer_.exchange(lane, deliveries_);
  }

  /// Only the north end may inject, so the values go there first.
  void multicast_densely(Lane lane, Rows rows) {
    const auto count = static_cast<std::int32_t>(rows.size());
    for (std::int32_t k = 0; k < count; ++k) deliveries_.push_back({rows[k].at.y, rows[k].cell, 0, in_packet(k)});
    sequencer_.exchange(lane, deliveries_);
    sequencer_.multicast(lane.number, count);
    for (std::int32_t k = 0; k < count; ++k) {
      place_value(lane, rows[k], [&](std::int32_t y, Place cell) { sequencer_.add(lane.at(y), cell, in_packet(k)); });
    }
  }

  /// A way that no entry of the matrix needs is left out: with levels in bands, values only go down.
  void broadcast_by_chain(Lane lane, Rows rows) {
    const auto count = static_cast<std::int32_t>(rows.size());
    std::vector<Delivery> wanted;
    for (std::int32_t k = 0; k < count; ++k) {
      place_value(lane, rows[k], [&](std::int32_t y, Place cell) { wanted.push_back({rows[k].at.y, k, y, cell}); });
    }
    std::vector<std::int32_t> sources(count);
    for (const Way way : {high, low}) {
      if (!needs_way_[way]) continue;
      const auto position = [&](std::int32_t k) { return way == low ? k : count - 1 - k; };
      for (std::int32_t k = 0; k < count; ++k) {
        sources[position(k)] = rows[k].at.y;
        sequencer_.add(rows[k].at, in_packet(position(k)), rows[k].cell);
      }
      sequencer_.chain_broadcast(lane.number, way, sources);
      for (const Delivery& value : wanted) {
        if (value.way() == way) sequencer_.add(lane.at(value.to), value.target, in_packet(position(value.source)));
      }
    }
  }

  const sparse::Matrix& matrix_;
  const sparse::Levels& levels_;
  const sparse::Mapping& mapping_;
  Collectives collectives_;
  Sequencer sequencer_;
  bool lower_;

  std::vector<Cells> cells_;
  engine::LargeVector<Place> cell_;  ///< of each row on its pivot's PE
  engine::LargeVector<std::int32_t> partial_start_;
  engine::LargeVector<Partial> partials_;
  engine::LargeVector<std::int32_t> term_start_;
  engine::LargeVector<Term> terms_;
  std::array<bool, 2> needs_way_{};
  std::vector<std::int32_t> packet_size_;  ///< of each mesh row's reduces

  std::vector<Holder> holders_;
  std::vector<Row> level_;
  std::vector<std::int64_t> order_;  ///< the place in `level_`, below the rank of its PE
  std::vector<Row> lane_rows_;
  std::vector<Delivery> deliveries_;
  std::vector<Place> operands_;  ///< for each term of the lane at hand, where its PE has the column's value
};

}  // namespace

std::vector<Cells> go_through(const Problem& problem, const sparse::Mapping& mapping, Collectives collectives,
                              Listener& listener) {
  return Substitution(problem, mapping, collectives, listener).run();
}

}  // namespace wafersim::kernels::sptrsv
