#include "io/matrix/text_source.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace wafersim::io {

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::find_if(text.begin(), text.end(), [](char c) { return is_line_end(c); }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view take_word(std::string_view& text) {
  const auto blank = [](char c) { return is_blank(c); };
  const auto* begin = std::find_if_not(text.begin(), text.end(), blank);
  const auto* end = std::find_if(begin, text.end(), blank);
  text = {end, text.end()};
  return {begin, end};
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return result;
}

std::string quoted_word(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const unsigned char c : word.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", c);
  }
  return fmt::format("\"{}{}\"", shown, word.size() > longest ? "..." : "");
}

std::optional<double> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(word.begin(), word.end(), value);
  if (error == std::errc::invalid_argument || !std::isfinite(value)) return std::nullopt;
  if (end == word.end()) return value;

  // Fortran writes D or Q for E, and drops the letter before an exponent of three digits.
  const std::string_view mantissa(word.begin(), end);
  std::string_view exponent(end, word.end());
  if (std::ranges::any_of(mantissa, [](char c) { return c == 'e' || c == 'E'; })) return std::nullopt;
  if (exponent.find_first_of("dDqQ") == 0) {
    exponent.remove_prefix(1);
  } else if (exponent.find_first_of("+-") != 0 || !mantissa.contains('.')) {
    return std::nullopt;
  }
  fmt::memory_buffer plain;
  plain.append(mantissa);
  plain.push_back('e');
  plain.append(exponent);
  const char* plain_end = plain.data() + plain.size();
  if (fast_float::from_chars(plain.data(), plain_end, value).ptr != plain_end || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<std::int64_t> parse_whole(std::string_view word) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  std::int64_t plain = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), plain);
  if (error == std::errc() && end == word.end()) return std::clamp(plain, -most, most);

  // "1.000" could be a thousand.
  const std::size_t point = word.find('.');
  if (point <= 3 && word.size() == point + 4 && word.find_first_of("eE") == std::string_view::npos) return std::nullopt;
  const std::optional<double> value = parse_number(word);
  if (!value || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(std::clamp<double>(*value, -most, most));
}

TextSource::TextSource(std::string_view text, std::string_view name, std::vector<std::string>* warnings)
    : text_(text), name_(name), warnings_(warnings) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) refuse("{} is UTF-16: save it as UTF-8", name);
  if (text.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
  if (text_.empty()) refuse("{} is empty", name);
}

void TextSource::warn(std::string_view message) const {
  if (warnings_ != nullptr) warnings_->push_back(fmt::format("{}: {}", name_, message));
}

std::int64_t TextSource::whole(std::string_view word, std::string_view what, std::int64_t least,
                               std::int64_t most) const {
  if (word.empty()) refuse_at(word, "the line ends before the {}", what);
  const std::optional<std::int64_t> value = parse_whole(word);
  if (!value) refuse_at(word, "the {} {} is not a plain whole number", what, quoted_word(word));
  if (*value < least || *value > most) {
    refuse_at(word, "the {} {} is outside {} to {}", what, quoted_word(word), least, most);
  }
  return *value;
}

double TextSource::number(std::string_view word) const {
  if (word.empty()) refuse_at(word, "the line ends before its value");
  const std::optional<double> value = parse_number(word);
  if (!value) {
    const bool comma = word.contains(',');
    refuse_at(word, "the value {} is not a finite number{}", quoted_word(word),
              comma ? ": write a decimal point, and no commas" : "");
  }
  return *value;
}

std::string TextSource::place(std::string_view at) const {
  std::int64_t line = 1;
  const char* const end = std::min(at.begin(), last().begin());
  for (const char* c = text_.begin(); c < end; ++c) line += *c == '\n' || (*c == '\r' && c[1] != '\n');
  return fmt::format("{}, line {}", name_, line);
}

}  // namespace wafersim::io
