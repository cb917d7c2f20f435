#include "mapping/ir/openmp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <span>
#include <vector>

namespace wafersim::ir {
namespace {

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The words of a line, and each other character but spaces as a word of its own.
std::vector<std::string_view> pragma_tokens(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end) {
    end = start + 1;
    while (in_word(line[start]) && end < line.size() && in_word(line[end])) ++end;
    if (std::isspace(static_cast<unsigned char>(line[start])) == 0) tokens.push_back(line.substr(start, end - start));
  }
  return tokens;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

bool starts_with_loop(std::string_view text) {
  while (!text.empty()) {
    const auto tokens = pragma_tokens(take_line(text));
    if (!tokens.empty() && tokens[0] != "#") return tokens[0] == "for";
  }
  return false;
}

/// What takes the place of the pragma, given its tokens after "omp" and the text that follows it.
std::string replace_pragma(std::span<const std::string_view> tokens, std::string_view rest) {
  static constexpr std::array<std::string_view, 5> loop_words{"for", "simd", "loop", "taskloop", "distribute"};
  if (std::ranges::find_first_of(tokens, loop_words) == tokens.end() || !starts_with_loop(rest)) return "";
  unsigned collapsed = 1;
  if (const auto clause = std::ranges::find(tokens, "collapse"); tokens.end() - clause > 2) {
    std::from_chars(clause[2].data(), clause[2].data() + clause[2].size(), collapsed);
  }
  return fmt::format("#pragma clang loop pipeline_initiation_interval({})", std::max(collapsed, 1U));
}

}  // namespace

std::string mark_openmp_loops(std::string_view preprocessed) {
  std::string marked;
  while (!preprocessed.empty()) {
    const std::string_view line = take_line(preprocessed);
    const auto tokens = pragma_tokens(line.contains("#pragma") ? line : "");
    if (tokens.size() > 3 && tokens[0] == "#" && tokens[2] == "omp") {
      marked += replace_pragma(std::span(tokens).subspan(3), preprocessed);
    } else {
      marked += line;
    }
    marked += '\n';
  }
  return marked;
}

}  // namespace wafersim::ir
