// From a stencil's body to the microcode of an Imagine core.
#pragma once

#include <string>
#include <vector>

#include "mapping/imagine/allocate.hpp"
#include "mapping/imagine/generate.hpp"
#include "mapping/imagine/options.hpp"

namespace wafersim::imagine {

struct Kernel {
  Loop loop;       ///< before spilling
  int copies = 1;  ///< by unrolling: the elements that each cluster takes in an iteration
  Allocation allocation;
  fabric::imagine::Microcode code;
  std::vector<ir::Operation> functions;  ///< what the code's arithmetic refers to
  /// What sets the interval: "adders", "multipliers", "dividers", "communication", "streams", "registers" or
  /// "dependences".
  std::string limit;
};

struct Compiled {
  stencil::Body body;  ///< what the kernel computes, to the bit
  Streams streams;
  Carry carry = Carry::inputs;
  std::vector<Kernel> consolidation;  ///< one for each of the streams' merges
  Kernel kernel;
};

/// Takes the shortest interval, of those tried, at which the loop's values fit. Refuses a loop that has none.
Kernel compile_loop(const Loop& loop, std::string_view name, const Options& options, const Architecture& architecture);

/// A body that is not associative stays as written. Refuses a body that does not fit the core.
Compiled compile(const stencil::Body& body, Sums sums, const Options& options, const Architecture& architecture);

/// The generated loops in the style of KernelC, each followed by its schedule.
std::string listing(const Compiled& compiled, const Architecture& architecture);

}  // namespace wafersim::imagine
