// Gives each value a register in each file that it is read from. Where a file is too small, values wait in the
// scratchpad: its loads and stores go into cycles in which its ports are idle, so the schedule does not change.
#pragma once

#include <optional>
#include <vector>

#include "mapping/imagine/schedule.hpp"

namespace wafersim::imagine {

/// The stay of one op's result in one file.
struct Range {
  OpId op = 0;
  int start = 0;          ///< the cycle in which it arrives
  int end = 0;            ///< the cycle of its last use
  std::vector<Use> uses;  ///< in order of time
  int index = 0;          ///< iteration i has word (index + i) mod size
};

struct Pressure {
  int fullest = 0;  ///< the most values in any one file at once
  int total = 0;    ///< the most values in all the files at once
};

struct Allocation {
  Loop loop;  ///< with the spills' stores and loads at its end
  Schedule schedule;
  std::vector<std::vector<Range>> files;  ///< the scratchpad is the "file" that loads read from
  Pressure pressure;                      ///< before any spilling
  int scratchpad_words = 0;
};

/// Nothing if the values cannot be made to fit.
std::optional<Allocation> allocate(const Loop& loop, const Schedule& schedule, const Architecture& architecture);

Pressure pressure_of(const Loop& loop, const Schedule& schedule, const Architecture& architecture);

/// The number of the file that stands for the scratchpad.
int scratchpad_file(const Architecture& architecture);

}  // namespace wafersim::imagine
