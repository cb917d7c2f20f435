// What people see: the summary as text, and progress.
#pragma once

#include <chrono>
#include <string>

#include "cli/job.hpp"

namespace wafersim::cli {

/// To stdout, at once. It fails if the text cannot be written, as on a full disk.
void print(std::string_view text);

/// A line a key.
std::string format_summary(const Json& summary);

/// Progress on stderr, from the first second on. On a terminal it is redrawn in place, and erased at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Whether it is time to draw again.
  bool due() const { return std::chrono::steady_clock::now() >= next_; }
  /// A bar that is `share` full, from 0 to 1, and then the text.
  void draw(double share, std::string_view text);

 private:
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool in_place_ = false;  ///< whether a bar stands on the terminal
};

}  // namespace wafersim::cli
