// Divides a block into the fewest stages, each of which becomes a configuration: no stage holds a load and a use of it,
// or more than the array has room for. Operations move freely within their dependences.
#pragma once

#include "mapping/step/program.hpp"

namespace wafersim::step {

/// Numbers of operations or of PEs. Entry s counts those that need, or that have, one of the features in the set s;
/// entry 0 counts all.
using Usage = std::array<int, fabric::cgra::all_features + 1>;

Usage capacity_of(const Array& array);
Usage usage_of(const Configuration& block);

/// How many arrays of that capacity it takes to hold so many operations.
int arrays_needed(const Usage& usage, const Usage& capacity);

struct Stages {
  /// Leaves the operations of the later stages.
  void drop_first(int stages);

  std::vector<int> of;  ///< by operation
  int count = 1;        ///< the last may be empty, where a branch needs a load
  /// No division has fewer stages. An operation with h loads in a chain before it and t after it can be in neither the
  /// first h nor the last t stages, so this is the largest h + t + (arrays needed for all such operations).
  int lower_bound = 1;
};

/// The baseline has `modulo.contexts` times the room, and no rule for loads.
Stages partition(const Configuration& block, const Array& array, Schedule schedule);

}  // namespace wafersim::step
