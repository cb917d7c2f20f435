// What the readers of TOML files share.
#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "engine/error.hpp"

namespace wafersim::io {

/// No fewer than the dots in keys, which stand before an equals sign or in a table's header.
inline std::int64_t dots_in_keys(std::string_view text) {
  std::int64_t dots = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    const std::size_t first = line.find_first_of("[\"'=#");
    const std::size_t equals = line.rfind('=');
    if (first != line.npos && line[first] == '[') {
      dots += std::ranges::count(line, '.');
    } else if (equals != line.npos) {
      dots += std::ranges::count(line.substr(0, equals), '.');
    }
    start += line.size() + 1;
  }
  return dots;
}

/// Refuses a syntax error with its line, and a `format_version` other than `version`.
inline toml::table parse_toml(std::string_view text, const std::string& name, std::int64_t version) {
  // toml++ limits the nesting of values but not of dotted keys, which it handles by recursion.
  constexpr int most_dots = 4096;
  if (dots_in_keys(text) > most_dots) refuse("{}: more than {} dots in keys is past the limit", name, most_dots);
  toml::table file;
  try {
    file = toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: {}", name, error.source().begin.line, error.description());
  }
  if (const toml::node* given = file.get("format_version"); given && given->value<std::int64_t>() != version) {
    refuse("{}:{}: this release reads format_version {}", name, given->source().begin.line, version);
  }
  return file;
}

/// Runs `apply`, and blames the node's line for whatever it refuses.
template <class Apply>
void at_line(const std::string& name, const toml::node& node, Apply apply) {
  try {
    apply();
  } catch (const Error& error) {
    refuse("{}:{}: {}", name, node.source().begin.line, error.what());
  }
}

}  // namespace wafersim::io
