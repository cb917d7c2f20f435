#include "kernels/stencil/check.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "mapping/sparse/parallel.hpp"
#include "mapping/sparse/random.hpp"
#include "mapping/stencil/evaluator.hpp"
#include "mapping/stencil/sums.hpp"

namespace wafersim::stencil {
namespace {

/// Calls `use` with a value of the C++ type that holds a plane's values.
template <class Use>
auto with_type(ir::Type type, Use use) {
  return type == ir::Type::f32 ? use(float{}) : type == ir::Type::f64 ? use(double{}) : use(std::int32_t{});
}

bool are_close(const Word* a, const Word* b, std::int64_t count, ir::Type type, double roundings, double scale) {
  return with_type(type, [&]<class T>(T /*value*/) {
    const double most = roundings * std::numeric_limits<T>::epsilon() * scale;
    for (std::int64_t i = 0; i < count; ++i) {
      const double x = load<T>(a, i);
      const double y = load<T>(b, i);
      // The order of a sum decides whether infinities cancel into a NaN.
      const bool close = std::abs(x - y) <= most || (!std::isfinite(x) && !std::isfinite(y));
      if (!close) return false;
    }
    return true;
  });
}

/// By how much a sum's terms may exceed its inputs.
double gain_of(const Body& body) {
  double gain = 1;
  for (const Sum& sum : as_sums(body).value_or(SumForm{}).sums) {
    double total = 0;
    for (const Term& term : sum.terms) total += std::abs(term.weight);
    gain = std::max(gain, total);
  }
  return gain;
}

std::vector<Point> sample_cells(const Problem& problem) {
  constexpr int corners = 8;
  // Farther out a float cannot hold an index and its fraction, while a tap's offset stays exact.
  constexpr std::int32_t farthest = 1 << 16;
  sparse::Random random(problem.seed, 0);
  std::vector<Point> cells(32);
  for (int sample = 0; sample < std::ssize(cells); ++sample) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int32_t size = std::min(problem.size[axis], farthest);
      cells[sample][axis] = sample < corners ? (sample >> axis & 1) * (size - 1) : random.below(size);
    }
  }
  return cells;
}

class BandChecker {
 public:
  BandChecker(const brook::Kernel& kernel, const Problem& problem, bool reordered)
      : kernel_(kernel), problem_(problem), gain_(reordered ? gain_of(kernel.body) : 0) {}

  bool agrees(Box band, std::span<const Patch* const> patches) const {
    const Box rows = rows_read_by(band);
    std::vector<Grid> inputs = problem_.first_grids(kernel_.body.inputs, rows);
    std::vector<Grid> expected = grids_for(kernel_.body.outputs, rows);
    double scale = gain_ != 0 ? largest_magnitude(inputs) : 0;
    run_steps(inputs, expected);
    if (gain_ != 0) scale = gain_ * std::max({scale, largest_magnitude(inputs), largest_magnitude(expected)});
    const auto is_interpreted = [&](Point cell) {
      return cell.y < band.first.y || cell.y >= band.end().y || interpreter_agrees(cell, inputs, expected);
    };
    const auto is_right = [&](const Patch* patch) { return matches(*patch, band, expected[patch->output], scale); };
    return std::ranges::all_of(samples_, is_interpreted) && std::ranges::all_of(patches, is_right);
  }

 private:
  /// The band and the rows that reach it within the steps. Where these are cut off from the rest of the stream, the
  /// boundary gives wrong values, which spread as far as the band and no farther.
  Box rows_read_by(Box band) const {
    if (band == problem_.box()) return band;
    const Reach reach = kernel_.body.reach();
    const Box rows = Reach{{0, reach.least.y * problem_.steps, 0}, {0, reach.most.y * problem_.steps, 0}}.around(band);
    return problem_.boundary == Boundary::periodic ? rows : intersect(rows, problem_.box());
  }

  /// Leaves the last step's inputs and outputs.
  void run_steps(std::vector<Grid>& inputs, std::vector<Grid>& outputs) const {
    for (std::int32_t step = 1;; ++step) {
      evaluate_directly(kernel_.body, evaluator_, inputs, problem_.boundary, outputs, problem_.size.y);
      if (step == problem_.steps) return;
      for (const Feed& feed : problem_.feeds) {
        if (std::ranges::count(problem_.feeds, feed.output, &Feed::output) == 1) {
          std::swap(inputs[feed.input], outputs[feed.output]);
        } else {
          inputs[feed.input] = outputs[feed.output];
        }
      }
    }
  }

  bool interpreter_agrees(Point cell, const std::vector<Grid>& inputs, const std::vector<Grid>& outputs) const {
    const std::vector<ir::Bits> values = kernel_.interpret(cell, [&](const Tap& tap) {
      const Grid& grid = inputs[tap.input];
      const auto source = resolve(cell + tap.offset - grid.box.first, grid.box.size, problem_.boundary);
      return source ? grid.at(*source + grid.box.first) : 0;
    });
    return std::ranges::equal(
        values, outputs, [&](ir::Bits value, const Grid& grid) { return same_value(value, grid.at(cell), grid.type); });
  }

  bool matches(const Patch& patch, Box band, const Grid& expected, double scale) const {
    const double roundings = 1.0 * problem_.steps * (std::ssize(kernel_.body.taps) + 8);
    const Box cells = intersect(patch.box, band);
    const std::int64_t count = std::int64_t{cells.size.x} * cells.size.z;
    for (Point cell = cells.first; cell.y < cells.end().y; ++cell.y) {
      const Word* row = patch.words + patch.box.index(cell) * words_of(expected.type);
      if (gain_ != 0 ? !are_close(row, expected.address(cell), count, expected.type, roundings, scale)
                     : !same_values(row, expected.address(cell), count, expected.type)) {
        return false;
      }
    }
    return true;
  }

  const brook::Kernel& kernel_;
  const Problem& problem_;
  const double gain_;  ///< 0 unless sums were reordered
  const Evaluator evaluator_{kernel_.body};
  const std::vector<Point> samples_ = sample_cells(problem_);
};

}  // namespace

double largest_magnitude(const std::vector<Grid>& grids) {
  double largest = 0;
  for (const Grid& grid : grids) {
    with_type(grid.type, [&, count = grid.box.cells()]<class T>(T /*value*/) {
      for (std::int64_t i = 0; i < count; ++i) {
        const double size = std::abs(static_cast<double>(load<T>(grid.words.data(), i)));
        if (size > largest && std::isfinite(size)) largest = size;
      }
    });
  }
  return largest;
}

bool within_rounding(const std::vector<Grid>& a, const std::vector<Grid>& b, double roundings, double scale) {
  return std::ranges::equal(a, b, [&](const Grid& one, const Grid& other) {
    return are_close(one.words.data(), other.words.data(), one.box.cells(), one.type, roundings, scale);
  });
}

std::int32_t band_rows(const Body& body, const Problem& problem) {
  // A band stays in the host's cache, unless the rows around it would then add more than a quarter to its work.
  constexpr std::int64_t cells = 1 << 17;
  const Reach reach = body.reach();
  const std::int64_t around = std::int64_t{problem.steps} * (reach.most.y - reach.least.y);
  const std::int64_t rows = std::max(1 + cells / (std::int64_t{problem.size.x} * problem.size.z), 4 * around);
  return 4 * (rows + around) > problem.size.y ? problem.size.y : static_cast<std::int32_t>(rows);
}

bool check_stencil(const brook::Kernel& kernel, const Problem& problem, std::span<const Patch> patches,
                   bool reordered) {
  const std::int32_t rows = band_rows(kernel.body, problem);
  std::vector<std::vector<const Patch*>> by_band((problem.size.y - 1) / rows + 1);
  for (const Patch& patch : patches) {
    for (std::int32_t band = patch.box.first.y / rows; band * rows < patch.box.end().y; ++band) {
      by_band[band].push_back(&patch);
    }
  }
  const BandChecker checker(kernel, problem, reordered);
  std::atomic<bool> agreed = true;
  sparse::for_each_index(std::ssize(by_band), 1, [&](std::int64_t band) {
    const Box box{{0, static_cast<std::int32_t>(band) * rows, 0}, {problem.size.x, rows, problem.size.z}};
    if (!by_band[band].empty() && !checker.agrees(intersect(box, problem.box()), by_band[band])) agreed = false;
  });
  return agreed;
}

}  // namespace wafersim::stencil
