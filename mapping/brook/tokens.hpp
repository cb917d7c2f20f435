// The tokens of a Brook file, and a cursor that reads them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/error.hpp"

namespace wafersim::brook {

struct Token {
  enum class Kind : std::uint8_t { word, number, other, end };

  Kind kind = Kind::end;
  std::string_view text;
  std::uint32_t line = 0;
};

/// Splits text with no directives but line markers, which give the lines. The last token is of kind `end`.
std::vector<Token> tokenize(std::string_view text, std::string_view file);

class Cursor {
 public:
  Cursor(std::span<const Token> tokens, std::string_view file, std::size_t position = 0)
      : tokens_(tokens), file_(file), position_(position) {}

  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(position_ + ahead, tokens_.size() - 1)]; }
  bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  bool at_end() const { return peek().kind == Token::Kind::end; }

  const Token& next();
  /// Moves on if the next token is `text`.
  bool take(std::string_view text);
  void expect(std::string_view text);
  std::string_view name();
  /// Moves past the bracket that closes the one at the cursor.
  void skip_brackets();

  /// The line of the last token that was read.
  std::uint32_t line() const { return tokens_[position_ - (position_ > 0 ? 1 : 0)].line; }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    wafersim::refuse("{}:{}: {}", file_, line(), fmt::format(format, std::forward<Args>(args)...));
  }
  /// Refuses the next token, where `wanted` should be.
  [[noreturn]] void refuse_next(std::string_view wanted) const;

 private:
  std::span<const Token> tokens_;
  std::string_view file_;
  std::size_t position_;
};

}  // namespace wafersim::brook
