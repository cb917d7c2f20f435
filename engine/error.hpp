// The one exception type. Its kind is the program's exit code, and its text is the whole message to the user.
#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wafersim {

enum class Failure {
  system = 1,      ///< an internal fault, or the host let us down
  input = 2,       ///< bad input, or it does not fit the machine
  deadlock = 3,    ///< nothing can move, or words were left undelivered
  unverified = 4,  ///< the result is wrong, or did not converge
};

class Error : public std::runtime_error {
 public:
  Error(Failure kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Failure kind() const { return kind_; }

 private:
  Failure kind_;
};

template <class... Args>
[[noreturn]] void fail(Failure kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

/// Rejects bad input. The message names the file, line or setting, and what would serve.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Failure::input, format, std::forward<Args>(args)...);
}

/// Refuses `given`, which is no known `what`, and suggests the nearest of `known` or lists them.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view given,
                                 std::span<const std::string_view> known);

/// The entry of a table whose `name` matches; an unknown name is refused with a suggestion.
template <class Table>
const auto& find_named(const Table& table, std::string_view what, std::string_view name) {
  std::vector<std::string_view> known;
  for (const auto& entry : table) {
    if (entry.name == name) return entry;
    known.emplace_back(entry.name);
  }
  refuse_unknown(what, name, known);
}

}  // namespace wafersim
