// Collapses nested loops into one fork, with a thread for each iteration of the innermost. An inner loop's start and
// bound may be linear in the counters around it, as in a triangular nest.
#pragma once

#include "mapping/step/dependence.hpp"
#include "mapping/step/program.hpp"

namespace wafersim::step {

/// One loop of a nest.
struct Level {
  std::uint32_t loop = 0;
  bool guarded = false;  ///< as in `Counter`
  Slopes bound_slopes{};
  std::map<ir::Value, Slopes> start_slopes;  ///< by phi; zeros where there are none
};

struct Nest {
  std::vector<Level> levels;  ///< outermost first
  std::vector<Footprint> footprints;
};

/// The level that an independent loop adds to the nest whose innermost loop holds it and no other. Each thread redoes
/// the code around it, so there is none if that would change the result.
std::optional<Level> next_level(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine,
                                Dependences& dependences, const Nest& nest, std::uint32_t inner);

/// Replaces each start and bound by what it is in the nest's first iteration, computed before the nest. The fork adds
/// the slopes.
void hoist_bounds(ir::Function& function, const ir::LoopForest& forest, const Nest& nest);

}  // namespace wafersim::step
