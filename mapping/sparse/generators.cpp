#include "mapping/sparse/generators.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <numeric>

#include "engine/error.hpp"
#include "engine/memory.hpp"
#include "mapping/sparse/assemble.hpp"
#include "mapping/sparse/large_arrays.hpp"
#include "mapping/sparse/parallel.hpp"
#include "mapping/sparse/random.hpp"

namespace wafersim::sparse {
namespace {

constexpr Index most_rows = std::numeric_limits<Index>::max();

/// The numbers after a generator's name.
class Arguments {
 public:
  Arguments(std::string_view spec, std::string_view form)
      : spec_(spec), form_(form), rest_(spec.substr(std::min(spec.find(':'), spec.size()))) {}

  std::string_view spec() const { return spec_; }
  bool done() const { return rest_.empty(); }

  /// The next number, which follows one of `separators`.
  Index next(std::string_view separators, std::string_view name, Index least, Index most) {
    if (done() || !separators.contains(rest_.front())) refuse_form();
    std::int64_t number = -1;
    const auto [end, error] = std::from_chars(rest_.data() + 1, rest_.data() + rest_.size(), number);
    if (error == std::errc::invalid_argument) refuse_form();
    if (number < least || number > most) refuse("{}: {} must be from {} to {}", spec_, name, least, most);
    rest_.remove_prefix(end - rest_.data());
    return static_cast<Index>(number);
  }

  void finish() const {
    if (!done()) refuse_form();
  }

 private:
  [[noreturn]] void refuse_form() const { refuse("{}: expected {}, with whole numbers", spec_, form_); }

  std::string_view spec_;
  std::string_view form_;
  std::string_view rest_;
};

/// A square real matrix with `length(i)` entries in row i, yet to be filled, and at most `longest` in any.
template <class Length>
Matrix with_row_lengths(std::string_view spec, Index size, double longest, const Length& length) {
  engine::require_memory(size * (sizeof(std::int64_t) + longest * (sizeof(Index) + sizeof(double))), spec);
  Matrix matrix{size, size, large_vector<std::int64_t>(size + std::size_t{1})};
  for (Index i = 0; i < size; ++i) matrix.row_start[i + 1] = matrix.row_start[i] + length(i);
  matrix.allocate(false);
  return matrix;
}

std::int64_t rows_in_a_task(const Matrix& matrix) { return 1 + (std::int64_t{matrix.rows} << 16) / (matrix.nnz() + 1); }

Grid read_grid(Arguments arguments) {
  Grid grid{.dimensions = arguments.spec().starts_with("laplace2d") ? 2 : 3};
  grid.nx = grid.ny = arguments.next(":", "a side", 1, most_rows);
  if (grid.dimensions == 3) grid.nz = grid.nx;
  if (!arguments.done()) {
    grid.ny = arguments.next("xX", "a side", 1, most_rows);
    if (grid.dimensions == 3) grid.nz = arguments.next("xX", "a side", 1, most_rows);
  }
  arguments.finish();
  if (1.0 * grid.nx * grid.ny * grid.nz > most_rows) {
    refuse("{}: a matrix has at most {} rows", arguments.spec(), most_rows);
  }
  return grid;
}

/// Visits the points of a grid in row order, without a division for each.
struct GridWalk {
  GridWalk(const Grid& grid, Index row)
      : grid(grid), x(row % grid.nx), y(row / grid.nx % grid.ny), z(row / grid.nx / grid.ny) {}

  /// Calls `entry(column - row)` for each entry of this point's row, then steps to the next point.
  template <class Visitor>
  void visit(const Visitor& entry) {
    if (z > 0) entry(-grid.nx * grid.ny);
    if (y > 0) entry(-grid.nx);
    if (x > 0) entry(-1);
    entry(0);
    if (x + 1 < grid.nx) entry(1);
    if (y + 1 < grid.ny) entry(grid.nx);
    if (z + 1 < grid.nz) entry(grid.nx * grid.ny);
    if (++x < grid.nx) return;
    x = 0;
    if (++y < grid.ny) return;
    y = 0;
    ++z;
  }

  Grid grid;
  Index x, y, z;
};

Matrix generate_laplace(Arguments arguments, std::uint64_t /*seed*/) {
  const Grid grid = read_grid(arguments);
  GridWalk counting(grid, 0);
  Matrix matrix = with_row_lengths(arguments.spec(), grid.points(), 2 * grid.dimensions + 1, [&](Index) {
    int length = 0;
    counting.visit([&](Index) { ++length; });
    return length;
  });
  for_ranges(matrix.rows, rows_in_a_task(matrix), [&](std::int64_t begin, std::int64_t end) {
    GridWalk walk(grid, begin);
    std::int64_t k = matrix.row_start[begin];
    for (Index i = begin; i < end; ++i) {
      walk.visit([&](Index offset) {
        matrix.col[k] = i + offset;
        matrix.values.real[k++] = offset == 0 ? 2 * grid.dimensions : -1;
      });
    }
  });
  return matrix;
}

Matrix generate_banded(Arguments arguments, std::uint64_t /*seed*/) {
  const Index size = arguments.next(":", "N", 1, most_rows);
  const Index half = std::min(arguments.next(":", "HALF_WIDTH", 0, most_rows), size - 1);
  arguments.finish();
  const double width = 2.0 * half + 1;
  Matrix matrix = with_row_lengths(arguments.spec(), size, std::min<double>(width, size),
                                   [&](Index i) { return std::min(i, half) + 1 + std::min(size - 1 - i, half); });
  for_each_index(size, rows_in_a_task(matrix), [&](Index i) {
    Index j = std::max(i - half, 0);
    for (std::int64_t k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k, ++j) {
      matrix.col[k] = j;
      matrix.values.real[k] = j == i ? width : -1;
    }
  });
  return matrix;
}

/// Draws ascending, distinct columns in linear time.
class ColumnDraw {
 public:
  ColumnDraw(Index size, Index count)
      : range_(size - count + 1), scale_((std::int64_t{count} << 32) / range_), drawn_(count), start_(count + 1L) {}

  /// Sorts draws from a range that is `count - 1` short, then adds its rank to each.
  void operator()(Random& random, Index* columns) {
    std::ranges::fill(start_, 0);
    for (Index& column : drawn_) ++start_[bucket(column = random.below(range_)) + 1];
    std::partial_sum(start_.begin(), start_.end(), start_.begin());
    for (const Index column : drawn_) columns[start_[bucket(column)]++] = column;
    const auto count = static_cast<Index>(drawn_.size());
    for (Index k = 1; k < count; ++k) {
      for (Index at = k; at > 0 && columns[at - 1] > columns[at]; --at) std::swap(columns[at - 1], columns[at]);
    }
    for (Index k = 0; k < count; ++k) columns[k] += k;
  }

 private:
  std::int64_t bucket(Index column) const { return column * scale_ >> 32; }

  Index range_;
  std::int64_t scale_;
  std::vector<Index> drawn_;
  std::vector<Index> start_;
};

Matrix generate_random(Arguments arguments, std::uint64_t seed) {
  const Index size = arguments.next(":", "N", 1, most_rows);
  const Index per_row = arguments.next(":", "PER_ROW", 1, size);
  arguments.finish();
  Matrix matrix = with_row_lengths(arguments.spec(), size, per_row, [&](Index) { return per_row; });
  for_ranges(size, rows_in_a_task(matrix), [&](std::int64_t begin, std::int64_t end) {
    ColumnDraw draw(size, per_row);
    for (std::int64_t i = begin; i < end; ++i) {
      Random random(seed, i);
      draw(random, &matrix.col[i * per_row]);
      std::generate_n(&matrix.values.real[i * per_row], per_row, [&] { return random.value(); });
    }
  });
  return matrix;
}

/// Picks a quadrant `scale` times, with Graph500's probabilities 0.57, 0.19, 0.19 and 0.05.
void draw_rmat_entry(Random random, int scale, Entries& entries, std::int64_t k) {
  constexpr auto share = [](double probability) { return static_cast<std::uint16_t>(probability * 65536); };
  const double value = random.value();
  Index row = 0;
  Index col = 0;
  std::uint64_t bits = 0;
  for (int level = 0; level < scale; ++level, bits >>= 16) {
    if (level % 4 == 0) bits = random.next();
    const auto draw = static_cast<std::uint16_t>(bits);
    const int quadrant = int{draw >= share(0.57)} + int{draw >= share(0.76)} + int{draw >= share(0.95)};
    row = 2 * row + quadrant / 2;
    col = 2 * col + quadrant % 2;
  }
  entries.set(k, row, col, value);
}

Matrix generate_rmat(Arguments arguments, std::uint64_t seed) {
  const int scale = arguments.next(":", "SCALE", 0, 30);
  const Index size = 1 << scale;
  const std::int64_t count = std::int64_t{size} * arguments.next(":", "PER_ROW", 1, most_rows);
  arguments.finish();
  engine::require_memory(assembly_bytes(size, count, false, Symmetry::general), arguments.spec());
  Entries entries(count, false);
  for_each_index(count, 1 << 15, [&](std::int64_t k) { draw_rmat_entry({seed, 1UL * k}, scale, entries, k); });
  return assemble(size, size, std::move(entries), Symmetry::general);
}

struct Generator {
  std::string_view name;
  std::string_view form;
  Matrix (*make)(Arguments, std::uint64_t seed);
};

constexpr std::array generators{
    Generator{"laplace2d", "laplace2d:N or laplace2d:XxY", generate_laplace},
    Generator{"laplace3d", "laplace3d:N or laplace3d:XxYxZ", generate_laplace},
    Generator{"banded", "banded:N:HALF_WIDTH", generate_banded},
    Generator{"random", "random:N:PER_ROW", generate_random},
    Generator{"rmat", "rmat:SCALE:PER_ROW", generate_rmat},
};

std::string_view generator_name(std::string_view spec) { return spec.substr(0, spec.find(':')); }

}  // namespace

bool is_generator(std::string_view spec) {
  return std::ranges::any_of(generators,
                             [&](const Generator& generator) { return generator.name == generator_name(spec); });
}

Matrix generate(std::string_view spec, std::uint64_t seed) {
  const Generator& generator = find_named(generators, "generator", generator_name(spec));
  return generator.make({spec, generator.form}, seed);
}

std::optional<Grid> laplace_grid(std::string_view spec) {
  for (const Generator& generator : generators) {
    if (generator.name == generator_name(spec) && generator.make == generate_laplace) {
      return read_grid({spec, generator.form});
    }
  }
  return std::nullopt;
}

}  // namespace wafersim::sparse
