#include "mapping/brook/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace wafersim::brook {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0; }

std::size_t number_length(std::string_view text) {
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const bool exponent_sign = (text[length] == '+' || text[length] == '-') && (text[length - 1] | 0x20) == 'e';
    if (!in_word(text[length]) && text[length] != '.' && !exponent_sign) break;
  }
  return length;
}

std::size_t quoted_length(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
    length += text[length] == '\\' ? 2 : 1;
  }
  return length < text.size() && text[length] == text[0] ? length + 1 : 1;
}

Token first_token(std::string_view text) {
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Token::Kind::number, text.substr(0, number_length(text))};
  }
  if (in_word(text[0])) return {Token::Kind::word, {text.begin(), std::find_if_not(text.begin(), text.end(), in_word)}};
  if (text[0] == '"' || text[0] == '\'') return {Token::Kind::other, text.substr(0, quoted_length(text))};
  static constexpr std::array<std::string_view, 20> long_operators{
      "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
      "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
  for (const std::string_view spelling : long_operators) {
    if (text.starts_with(spelling)) return {Token::Kind::other, spelling};
  }
  return {Token::Kind::other, text.substr(0, 1)};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text, std::string_view file) {
  std::vector<Token> tokens;
  std::uint32_t line = 1;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text[0] == '#') {  // a line marker, which numbers the next line, or a pragma
      length = std::min(text.find('\n'), text.size());
      if (length > 2 && std::from_chars(&text[2], &text[0] + length, line).ec == std::errc{}) --line;
    } else if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      if (text.find("*/", 2) == text.npos) refuse("{}:{}: this comment does not end", file, line);
      length = text.find("*/", 2) + 2;
      line += std::ranges::count(text.substr(0, length), '\n');
    } else if (text[0] == '\n') {
      ++line;
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      tokens.push_back(first_token(text));
      tokens.back().line = line;
      length = tokens.back().text.size();
    }
    text.remove_prefix(length);
  }
  tokens.push_back({Token::Kind::end, {}, tokens.empty() ? 1 : tokens.back().line});
  return tokens;
}

const Token& Cursor::next() {
  if (at_end()) refuse("the file ends in the middle of a kernel");
  return tokens_[position_++];
}

bool Cursor::take(std::string_view text) {
  if (!at(text)) return false;
  ++position_;
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!take(text)) refuse_next(fmt::format("'{}'", text));
}

std::string_view Cursor::name() {
  if (peek().kind != Token::Kind::word) refuse_next("a name");
  return next().text;
}

void Cursor::skip_brackets() {
  const std::string_view open = peek().text;
  const std::string_view close = open == "(" ? ")" : open == "[" ? "]" : "}";
  for (int depth = 0; !at_end();) {
    const std::string_view text = next().text;
    depth += static_cast<int>(text == open) - static_cast<int>(text == close);
    if (depth == 0) return;
  }
}

void Cursor::refuse_next(std::string_view wanted) const {
  if (at_end()) refuse("expected {} before the end of the file", wanted);
  // A missing semicolon belongs to the line before.
  wafersim::refuse("{}:{}: expected {} before '{}'", file_, wanted == "';'" ? line() : peek().line, wanted,
                   peek().text.substr(0, 40));
}

}  // namespace wafersim::brook
