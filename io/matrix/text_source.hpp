// Lines, words and numbers of a text file, and messages that name a line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/error.hpp"

namespace wafersim::io {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Removes the first line from `text`, with its LF, CRLF or CR, and returns it without.
std::string_view take_line(std::string_view& text);

/// Removes the first word from `text`; it is empty if only blanks are left.
std::string_view take_word(std::string_view& text);

std::string lower_case(std::string_view text);

/// A word as a message can show it: short, printable and in quotes.
std::string quoted_word(std::string_view word);

/// A finite number as C or Fortran writes it, such as "+1.5", ".5D-3" or "0.1-100".
std::optional<double> parse_number(std::string_view word);

/// A whole number in any spelling that `parse_number` takes, such as "1e+05". Huge ones saturate.
std::optional<std::int64_t> parse_whole(std::string_view word);

class TextSource {
 public:
  /// Skips a UTF-8 byte-order mark, and refuses UTF-16 and an empty text.
  TextSource(std::string_view text, std::string_view name, std::vector<std::string>* warnings);

  std::string_view text() const { return text_; }
  std::string_view name() const { return name_; }
  /// The last character, where a file that is cut off gets the blame.
  std::string_view last() const { return text_.substr(text_.size() - 1); }

  /// Names the line on which `at`, a part of the text, starts. Lines are counted only when a message needs them.
  template <class... Args>
  [[noreturn]] void refuse_at(std::string_view at, fmt::format_string<Args...> format, Args&&... args) const {
    refuse("{}: {}", place(at), fmt::format(format, std::forward<Args>(args)...));
  }
  void warn(std::string_view message) const;

  /// The whole number that `word`, a part of the text, spells; anything else is refused as a bad `what`.
  std::int64_t whole(std::string_view word, std::string_view what, std::int64_t least, std::int64_t most) const;
  double number(std::string_view word) const;

  /// The entry of `table` that `word` names, in any letter case.
  template <class Table>
  const auto& keyword(std::string_view word, std::string_view what, const Table& table) const {
    if (word.empty()) refuse_at(word, "the line ends before the {}", what);
    try {
      const std::string shown = quoted_word(lower_case(word));
      return find_named(table, what, shown.substr(1, shown.size() - 2));
    } catch (const Error& error) {
      refuse_at(word, "{}", error.what());
    }
  }

 private:
  std::string place(std::string_view at) const;

  std::string_view text_;
  std::string_view name_;
  std::vector<std::string>* warnings_;
};

}  // namespace wafersim::io
