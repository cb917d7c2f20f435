#include "engine/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace wafersim {
namespace {

/// The fewest letters to insert, drop, change or swap with a neighbour, blind to letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::ranges::iota(cost[0], 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j - 1] + (same(i, j) ? 0 : 1), cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

void refuse_unknown(std::string_view what, std::string_view given, std::span<const std::string_view> known) {
  constexpr std::size_t longest_shown = 80;
  constexpr std::size_t most_listed = 16;
  given = given.substr(0, longest_shown);
  if (known.empty()) refuse("unknown {} '{}'", what, given);
  const auto nearest = std::ranges::min(known, {}, [&](std::string_view name) { return edit_distance(given, name); });
  if (known.size() > most_listed || 3 * edit_distance(given, nearest) <= nearest.size() + 2) {
    refuse("unknown {} '{}'; did you mean '{}'?", what, given, nearest);
  }
  refuse("unknown {} '{}'; choose from {}", what, given, fmt::join(known, ", "));
}

}  // namespace wafersim
