// What a study found: a row for each point, the figures derived from them, and the files that hold both.
#pragma once

#include <array>
#include <filesystem>

#include "io/study/table.hpp"

namespace wafersim::io {

/// The rows of one sweep. They have the columns `name` (of the input), `status`, `pes` and `cycles`.
struct SweepRows {
  std::string name;
  std::string command;
  bool weak = false;
  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<std::string> axes;  ///< the columns of the options that vary
  std::string scale;              ///< the one of them that sets the number of PEs, if any does
};

struct StudyResults {
  std::string title;
  std::vector<SweepRows> sweeps;
  Table points;
  Table means;
};

/// Adds `speedup`, `efficiency` and `baseline_pes` to the points of each sweep with a `scale`. The baseline is the
/// point with the fewest PEs that succeeded, of those with the same input and other options.
void derive_scaling(StudyResults& results);

/// Fills `means`: for each combination of a sweep's options, geometric means over inputs. So that they compare, all
/// are over the same inputs: those that succeeded with every combination that succeeded at all.
void derive_means(StudyResults& results);

inline constexpr std::array result_files{"results.csv", "means.csv", "results.h5"};

/// Writes the `result_files`.
void write_results(const std::filesystem::path& folder, const StudyResults& results);

/// From a folder's results.h5. True and false come back as text.
StudyResults read_results(const std::filesystem::path& folder);

}  // namespace wafersim::io
