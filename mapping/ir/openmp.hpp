// OpenMP pragmas as hints. A program keeps its sequential meaning; its pragmas only say which loops to try as threads.
#pragma once

#include <string>
#include <string_view>

namespace wafersim::ir {

/// Rewrites preprocessed C, line for line, so that the pragma of a parallel loop survives into LLVM's code without
/// changing it: as the loop metadata `pipeline_initiation_interval(N)`, for N collapsed loops. Others are dropped.
std::string mark_openmp_loops(std::string_view preprocessed);

}  // namespace wafersim::ir
