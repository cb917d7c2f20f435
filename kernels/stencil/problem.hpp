// A stencil problem: what to compute, over which stream, from which values and for how long.
#pragma once

#include <span>
#include <vector>

#include "mapping/stencil/body.hpp"
#include "mapping/stencil/grid.hpp"

namespace wafersim::stencil {

/// After each step, an output plane becomes an input plane of the same type.
struct Feed {
  std::uint32_t output = 0;
  std::uint32_t input = 0;
};

struct Problem {
  Point size{1, 1, 1};
  Boundary boundary = Boundary::clamp;
  std::int32_t steps = 1;
  std::vector<Feed> feeds;
  /// A grid over the whole stream for each input; or none, for the values of `seeded_values`.
  std::vector<Grid> inputs;
  std::uint64_t seed = 0;

  Box box() const { return {{}, size}; }
  /// Writes an input's first values for a box of whole columns, in the order of Box::index.
  void first_values(std::uint32_t input, ir::Type type, Box box, Word* values) const;
  /// The same for the first inputs, which are these planes, over whole rows. Beyond the stream, rows go round again.
  std::vector<Grid> first_grids(std::span<const Plane> planes, Box rows) const;
  std::vector<Grid> first_grids(std::span<const Plane> planes) const { return first_grids(planes, box()); }
};

/// A view of an output's values over a box of whole columns, in the order of Box::index.
struct Patch {
  std::uint32_t output = 0;
  Box box;
  const Word* words = nullptr;
};

/// Values `first` to `first + count` of a seeded sequence: floats in [0, 1) that fp32 holds, or integers below 256.
void seeded_values(std::uint64_t seed, std::uint32_t plane, ir::Type type, std::int64_t first, std::int64_t count,
                   Word* values);

}  // namespace wafersim::stencil
