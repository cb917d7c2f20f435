// Rutherford-Boeing (Duff, Grimes and Lewis, RAL-TR-97-031) and Harwell-Boeing: compressed columns in Fortran's
// fixed-width fields. Right-hand sides after the matrix are ignored.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/matrix/formats.hpp"

namespace wafersim::io {
namespace {

/// A Fortran format such as (16I5) or (1P,4D20.12).
struct FieldFormat {
  int per_line = 1;
  int width = 0;
  int decimals = 0;  ///< digits after the point in a field that has none
  int scale = 0;     ///< a field with no exponent is divided by ten to this power
};

/// Takes the next format in parentheses from `line`.
FieldFormat take_format(const TextSource& source, std::string_view& line) {
  const std::size_t open = line.find('(');
  if (open == std::string_view::npos) source.refuse_at(line, "expected a Fortran format such as (16I5)");
  std::size_t close = open + 1;
  for (int depth = 1; close < line.size() && depth > 0; ++close) depth += (line[close] == '(') - (line[close] == ')');
  const std::string_view written = line.substr(open, close - open);
  line.remove_prefix(close);

  std::string plain = lower_case(written);
  std::erase_if(plain, [](char c) { return c == ' ' || c == ',' || c == '(' || c == ')'; });
  const char* at = plain.c_str();
  const auto number = [&](int fallback) {
    at = std::from_chars(at, plain.c_str() + plain.size(), fallback).ptr;
    return fallback;
  };
  const auto accept = [&](std::string_view letters) {
    const bool found = letters.contains(*at);
    at += found;
    return found;
  };
  FieldFormat format{.per_line = number(1)};
  if (accept("p")) format = {.per_line = number(1), .scale = format.per_line};
  if (accept("iedfg")) {
    accept("sn");
    format.width = number(0);
    if (accept(".")) format.decimals = number(0);
    if (accept("e")) number(0);
  }
  if (*at != '\0' || format.per_line < 1 || format.width < 1 || format.width > 1000) {
    source.refuse_at(written, "cannot read the Fortran format {}", quoted_word(written));
  }
  return format;
}

/// The fields of one section of the file, which starts on a fresh line.
class FieldReader {
 public:
  FieldReader(const TextSource& source, std::string_view& rest, FieldFormat format, std::int64_t count)
      : source_(source), rest_(rest), format_(format), left_(count) {}

  std::int64_t whole(std::string_view what, std::int64_t least, std::int64_t most) {
    return source_.whole(next(), what, least, most);
  }

  double number() {
    const std::string_view field = next();
    const bool has_exponent = !field.empty() && std::any_of(field.begin() + 1, field.end(),
                                                            [](char c) { return c > '9' || c == '+' || c == '-'; });
    const bool has_point = field.contains('.');
    const double shift = (has_exponent ? 0.0 : format_.scale) + (has_point || !fixed_ ? 0 : format_.decimals);
    std::string joined;  // Fortran ignores blanks within a field, as in "1.5E 02"
    if (field.contains(' ')) std::erase(joined = field, ' ');
    const std::optional<double> value = joined.empty() ? std::nullopt : parse_number(joined);
    const double written = value ? *value : source_.number(field);
    const double scaled = shift == 0 ? written : written / std::pow(10.0, shift);
    if (!std::isfinite(scaled)) source_.refuse_at(field, "the format's scale takes {} past fp64", quoted_word(field));
    return scaled;
  }

 private:
  std::string_view next() {
    if (on_line_ == 0) next_line();
    --on_line_;
    --left_;
    if (!fixed_) return take_word(line_);
    std::string_view field = line_.substr(0, format_.width);
    line_.remove_prefix(field.size());
    while (!field.empty() && is_blank(field.front())) field.remove_prefix(1);
    while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
    return field;
  }

  /// Fields may touch, so they go by column. Some writers and editors disregard the widths, so a line of as many
  /// words as fields goes by word.
  void next_line() {
    std::int64_t words = 0;
    while (words == 0) {
      if (rest_.empty()) source_.refuse_at(source_.last(), "the file ends {} numbers early", left_);
      line_ = take_line(rest_);
      for (std::string_view rest = line_; !take_word(rest).empty();) ++words;
    }
    on_line_ = std::min<std::int64_t>(format_.per_line, left_);
    const std::size_t full = on_line_ * format_.width;
    const std::size_t length = line_.find_last_not_of(" \t") + 1;
    if (length < full && line_.end() == source_.text().end()) source_.refuse_at(line_, "the file ends within a line");
    fixed_ = words != on_line_ || (length == full && ends_at_columns());
  }

  bool ends_at_columns() const {
    for (std::int64_t end = format_.width; end < on_line_ * format_.width; end += format_.width) {
      if (is_blank(line_[end - 1]) || !is_blank(line_[end])) return false;
    }
    return true;
  }

  const TextSource& source_;
  std::string_view& rest_;
  FieldFormat format_;
  std::int64_t left_;
  std::string_view line_;
  std::int64_t on_line_ = 0;
  bool fixed_ = true;
};

/// The three letters that open the third line.
std::string boeing_type(const TextSource& source) {
  std::string_view rest = source.text();
  take_line(rest);
  take_line(rest);
  std::string_view line = take_line(rest);
  return lower_case(take_word(line).substr(0, 4));
}

MatrixHeader read_type_line(const TextSource& source, std::string_view line) {
  using sparse::Symmetry;
  const std::string type = lower_case(take_word(line));
  if (type[2] == 'e') source.refuse_at(line, "this is an elemental matrix; only assembled ones are read");
  MatrixHeader header;
  header.numbers = type[0] == 'c' ? 2 : int{type[0] == 'r' || type[0] == 'i'};
  if (type[1] == 's') header.symmetry = Symmetry::symmetric;
  if (type[1] == 'z') header.symmetry = Symmetry::skew;
  if (type[1] == 'h') header.symmetry = Symmetry::hermitian;
  header.read_shape(source, line);
  header.entries = source.whole(take_word(line), "number of entries", 0, std::int64_t{1} << 60);
  if (header.entries + header.cols > std::ssize(source.text())) {
    source.refuse_at(line, "the file is too short for {} columns and {} entries", header.cols, header.entries);
  }
  return header;
}

/// Harwell-Boeing's second line has a fifth number, the lines of right-hand sides, and then a fifth header line.
bool has_right_hand_sides(std::string_view counts) {
  for (int skipped = 0; skipped < 4; ++skipped) take_word(counts);
  return parse_whole(take_word(counts)).value_or(0) > 0;
}

void read_column_starts(FieldReader fields, const MatrixHeader& header, sparse::Entries& entries) {
  std::int64_t begin = fields.whole("first column pointer", 1, 1) - 1;
  for (sparse::Index col = 0; col < header.cols; ++col) {
    const std::int64_t least = col + 1 == header.cols ? header.entries : begin;
    const std::int64_t end = fields.whole("column pointer", least + 1, header.entries + 1) - 1;
    while (begin < end) entries.col[begin++] = col;
  }
}

}  // namespace

bool is_boeing(const TextSource& source) {
  const std::string type = boeing_type(source);
  return type.size() == 3 && type.find_first_of("rcipq") == 0 && type.find_first_of("suhzr", 1) == 1 &&
         type.find_first_of("ae", 2) == 2;
}

sparse::Matrix parse_boeing(const TextSource& source) {
  std::string_view rest = source.text();
  take_line(rest);
  const bool right_hand_sides = has_right_hand_sides(take_line(rest));
  const MatrixHeader header = read_type_line(source, take_line(rest));
  std::string_view formats = take_line(rest);
  if (right_hand_sides) take_line(rest);

  sparse::Entries entries = header.make_room(source, header.entries);
  read_column_starts({source, rest, take_format(source, formats), header.cols + 1L}, header, entries);
  if (header.entries == 0) return header.finish(source, std::move(entries));
  if (header.cols == 0) source.refuse_at(formats, "a matrix with no columns cannot have entries");

  FieldReader rows(source, rest, take_format(source, formats), header.entries);
  for (std::int64_t k = 0; k < header.entries; ++k) entries.row[k] = rows.whole("row", 1, header.rows) - 1;
  if (header.numbers > 0) {
    FieldReader values(source, rest, take_format(source, formats), header.entries * header.numbers);
    for (std::int64_t k = 0; k < header.entries; ++k) {
      entries.values.real[k] = values.number();
      if (header.numbers == 2) entries.values.imag[k] = values.number();
    }
  }
  return header.finish(source, std::move(entries));
}

}  // namespace wafersim::io
