// Decides which loops become logical threads, and says why each of the others does not.
#pragma once

#include "mapping/step/nesting.hpp"

namespace wafersim::step {

struct LoopReport {
  std::string where;  ///< file:line
  bool threads = false;
  std::string reason;
  int ii = 0;  ///< under the baseline, where the loop is pipelined
};

struct Threading {
  std::vector<Nest> nests;
  std::vector<LoopReport> loops;  ///< in the order of the forest
};

/// Takes the outermost independent loop of each nest, unless it is very short and one within it is not. Loops within it
/// join it while it has fewer than `enough` threads.
Threading choose_threads(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine,
                         Dependences& dependences, std::int64_t enough);

}  // namespace wafersim::step
