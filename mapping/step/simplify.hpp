// Clean-up of a function after its arguments have become constants, and between the passes that rewrite it.
#pragma once

#include "mapping/ir/rewriting.hpp"

namespace wafersim::step {

/// Folds constants, hoists what loops do not change, and drops repeated and unused values. Blocks keep their numbers.
void simplify_values(ir::Function& function);

/// Also folds branches, drops what cannot be reached and joins blocks that always follow one another.
void simplify(ir::Function& function);

/// Removes an edge from its target's predecessors and phis.
void detach(ir::Function& function, ir::Edge edge);

/// Makes an instruction a copy of `source`, which `simplify_values` then removes.
void turn_into_copy(ir::Instruction& instruction, ir::Value source);

/// The loads and stores of a loop and of the loops within it.
std::vector<ir::Value> accesses_in(const ir::Function& function, const ir::Loop& loop);

}  // namespace wafersim::step
