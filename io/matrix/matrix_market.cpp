// Matrix Market (Boisvert, Pozo and Remington, NISTIR 5935). Threads parse chunks of the body side by side.
#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "io/matrix/formats.hpp"
#include "io/matrix/plain_numbers.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::io {
namespace {

using sparse::Symmetry;

template <class T>
struct Keyword {
  std::string_view name;
  T meaning;
};

constexpr std::array<Keyword<bool>, 1> object_keywords{{{"matrix", true}}};
constexpr std::array<Keyword<bool>, 2> dense_keywords{{{"coordinate", false}, {"array", true}}};
constexpr std::array<Keyword<int>, 6> field_keywords{
    {{"real", 1}, {"integer", 1}, {"pattern", 0}, {"complex", 2}, {"double", 1}, {"unsigned-integer", 1}}};
constexpr std::array<Keyword<Symmetry>, 4> symmetry_keywords{{{"general", Symmetry::general},
                                                              {"symmetric", Symmetry::symmetric},
                                                              {"skew-symmetric", Symmetry::skew},
                                                              {"hermitian", Symmetry::hermitian}}};

struct MarketHeader : MatrixHeader {
  bool dense = false;
  std::string_view body;
};

std::string_view from_banner(const TextSource& source) {
  return source.text().substr(std::min(source.text().find_first_not_of(" \t\r\n"), source.text().size()));
}

bool holds_data(std::string_view line) {
  const std::string_view word = take_word(line);
  return !word.empty() && word.front() != '%';
}

void read_banner(const TextSource& source, std::string_view banner, MarketHeader& header) {
  const std::string_view first = take_word(banner);
  const std::string mark = lower_case(first);
  if (mark != "%%matrixmarket" && mark != "%matrixmarket") {
    source.refuse_at(banner, "the banner must start with %%MatrixMarket, not {}", quoted_word(first));
  }
  if (!lower_case(source.text().substr(0, 14)).starts_with("%%matrixmarket")) {
    source.warn("the file should start with %%MatrixMarket");
  }
  source.keyword(take_word(banner), "object", object_keywords);
  header.dense = source.keyword(take_word(banner), "format", dense_keywords).meaning;
  header.numbers = source.keyword(take_word(banner), "field", field_keywords).meaning;
  header.symmetry = source.keyword(take_word(banner), "symmetry", symmetry_keywords).meaning;
  if (header.dense && header.numbers == 0) source.refuse_at(banner, "an array cannot be a pattern");
}

MarketHeader read_market_header(const TextSource& source) {
  MarketHeader header;
  header.body = from_banner(source);
  read_banner(source, take_line(header.body), header);
  std::string_view line;
  while (!holds_data(line)) {
    if (header.body.empty()) source.refuse_at(source.last(), "the file ends before the size of the matrix");
    line = take_line(header.body);
  }
  header.read_shape(source, line);
  const std::int64_t n = header.rows;
  if (!header.dense) {
    header.entries = source.whole(take_word(line), "number of entries", 0, std::int64_t{1} << 60);
  } else if (header.symmetry == Symmetry::general) {
    header.entries = n * header.cols;
  } else {
    header.entries = n * (header.symmetry == Symmetry::skew ? n - 1 : n + 1) / 2;
  }
  if (holds_data(line)) source.refuse_at(line, "unexpected {} after the size", quoted_word(take_word(line)));
  return header;
}

/// Cuts after line ends, so that every chunk but the last ends with one.
std::vector<std::string_view> cut_into_chunks(std::string_view body) {
  constexpr std::size_t chunk_bytes = 1 << 18;
  std::vector<std::string_view> chunks;
  while (!body.empty()) {
    const std::size_t end = std::min(body.find_first_of("\r\n", chunk_bytes), body.size() - 1) + 1;
    chunks.push_back(body.substr(0, end));
    body.remove_prefix(end);
  }
  return chunks;
}

/// The lines that are not empty. The byte-wide count lets the compiler use whole vectors.
std::int64_t most_entries(std::string_view chunk) {
  constexpr std::size_t block = 256;
  std::int64_t lines = is_line_end(chunk.front()) ? 0 : 1;
  for (std::size_t begin = 1; begin < chunk.size(); begin += block) {
    const std::size_t end = std::min(begin + block, chunk.size());
    std::uint8_t starts = 0;
    for (std::size_t i = begin; i < end; ++i) starts += int{is_line_end(chunk[i - 1])} & int{!is_line_end(chunk[i])};
    lines += starts;
  }
  return lines;
}

class BodyReader {
 public:
  BodyReader(const TextSource& source, const MarketHeader& header, sparse::Entries& entries)
      : source_(source), header_(header), entries_(entries) {}

  /// Stores the chunk's entries from place `k` on, and returns the place after them.
  std::int64_t read(std::string_view chunk, std::int64_t k) const {
    const char line_end = *(header_.body.data() - 1);
    const char* const safe_end = source_.text().end() - plain_overreach;
    while (!chunk.empty()) {
      // Finding the end first lets the processor work on several lines at once.
      const std::size_t length = chunk.substr(0, longest_plain_line).find(line_end);
      const char* const end = chunk.data() + std::min(length, chunk.size());
      if (length != std::string_view::npos && !is_line_end(chunk.front()) && end < safe_end &&
          read_plain_line(chunk.begin(), end, k)) {
        chunk.remove_prefix(length + 1);
        ++k;
      } else if (const std::string_view line = take_line(chunk); holds_data(line)) {
        read_any_line(line, k++);
      }
    }
    return k;
  }

 private:
  static constexpr std::size_t longest_plain_line = 128;

  /// Returns false to leave the line to `read_any_line`. The line is not empty, so place `k` is the chunk's own.
  [[gnu::flatten]] bool read_plain_line(const char* at, const char* end, std::int64_t k) const {
    if (!header_.dense) {
      at = read_plain_index(skip_blanks(at), header_.rows, entries_.row[k]);
      if (at != nullptr) at = read_plain_index(skip_blanks(at), header_.cols, entries_.col[k]);
    }
    if (header_.numbers > 0 && at != nullptr) at = read_plain_value(skip_blanks(at), end, entries_.values.real[k]);
    if (header_.numbers > 1 && at != nullptr) at = read_plain_value(skip_blanks(at), end, entries_.values.imag[k]);
    if (at == nullptr) return false;
    at = skip_blanks(at);
    return at == end || (at + 1 == end && *at == '\r');
  }

  [[gnu::noinline]] void read_any_line(std::string_view line, std::int64_t k) const {
    if (!header_.dense) {
      entries_.row[k] = source_.whole(take_word(line), "row", 1, header_.rows) - 1;
      entries_.col[k] = source_.whole(take_word(line), "column", 1, header_.cols) - 1;
    }
    if (header_.numbers >= 1) entries_.values.real[k] = source_.number(take_word(line));
    if (header_.numbers == 2) entries_.values.imag[k] = source_.number(take_word(line));
    if (holds_data(line)) {
      source_.refuse_at(line, "unexpected {}: by the banner, a line holds {} numbers", quoted_word(take_word(line)),
                        header_.numbers + (header_.dense ? 0 : 2));
    }
  }

  const TextSource& source_;
  const MarketHeader& header_;
  sparse::Entries& entries_;
};

/// The places of a chunk's entries.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Comments among the entries leave places unused at the ends of their chunks.
void close_up(std::span<const Range> ranges, sparse::Entries& entries) {
  std::int64_t size = 0;
  for (const auto [begin, end] : ranges) {
    for (std::int64_t k = begin; k < end && size != begin; ++k) {
      entries.set(size + k - begin, entries.row[k], entries.col[k], entries.values[k]);
    }
    size += end - begin;
  }
  entries.shorten(size);
}

sparse::Entries read_market_body(const TextSource& source, const MarketHeader& header) {
  const std::vector<std::string_view> chunks = cut_into_chunks(header.body);
  const auto count = static_cast<std::int64_t>(chunks.size());
  std::vector<Range> ranges(count);
  sparse::for_each_index(count, 1, [&](std::int64_t c) { ranges[c].end = most_entries(chunks[c]); });
  std::int64_t capacity = 0;
  for (auto& range : ranges) range.begin = std::exchange(capacity, capacity + range.end);

  sparse::Entries entries = header.make_room(source, capacity);
  const BodyReader reader(source, header, entries);
  std::vector<std::exception_ptr> errors(count);
  sparse::for_each_index(count, 1, [&](std::int64_t c) {
    try {
      ranges[c].end = reader.read(chunks[c], ranges[c].begin);
    } catch (const Error&) {
      errors[c] = std::current_exception();  // the user hears of the first in the file, not the first in time
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  close_up(ranges, entries);
  return entries;
}

void check_entry_count(const TextSource& source, const MarketHeader& header, const sparse::Entries& entries) {
  const std::int64_t found = entries.size();
  if (found < header.entries) {
    source.refuse_at(source.last(), "the file ends after {} of its {} entries", found, header.entries);
  }
  if (found == header.entries) return;
  std::string_view rest = header.body;
  std::string_view line;
  for (std::int64_t seen = 0; seen <= header.entries;) seen += holds_data(line = take_line(rest));
  source.refuse_at(line, "the header declares {} entries, but there are {}", header.entries, found);
}

/// An array lists its columns in turn, from the diagonal down if it has a symmetry.
void place_array_entries(const MarketHeader& header, sparse::Entries& entries) {
  const auto first_row = [&](sparse::Index col) {
    return header.symmetry == Symmetry::general ? 0 : col + int{header.symmetry == Symmetry::skew};
  };
  sparse::Index col = 0;
  sparse::Index row = first_row(0);
  for (std::int64_t k = 0; k < entries.size(); ++k) {
    entries.row[k] = row;
    entries.col[k] = col;
    if (++row == header.rows) row = first_row(++col);
  }
}

}  // namespace

bool is_matrix_market(const TextSource& source) { return from_banner(source).starts_with('%'); }

sparse::Matrix parse_matrix_market(const TextSource& source) {
  const MarketHeader header = read_market_header(source);
  sparse::Entries entries = read_market_body(source, header);
  check_entry_count(source, header, entries);
  if (*(header.body.data() - 1) == '\r') source.warn("a line should end with LF or CRLF, not CR alone");
  if (source.text().back() > ' ') source.warn("the last line has no line end, so its last number may be cut off");
  if (header.dense) place_array_entries(header, entries);
  return header.finish(source, std::move(entries));
}

}  // namespace wafersim::io
