#include "io/study/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wafersim::io {
namespace {

std::string csv_field(std::string text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string::npos && std::string_view("=+-@").contains(text[first])) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string rounded_text(const Cell& cell) {
  const double* number = std::get_if<double>(&cell);
  if (number == nullptr) return printable(to_text(cell));
  return std::abs(*number) >= 1000 ? fmt::format("{:.0f}", *number) : fmt::format("{:.3g}", *number);
}

}  // namespace

std::optional<double> number_in(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return std::nullopt;
}

std::string to_text(const Cell& cell) {
  return std::visit(
      []<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "";
        } else {
          return fmt::format("{}", value);
        }
      },
      cell);
}

const Column* Table::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Cell& Table::at(std::string_view name, std::size_t row) const {
  static const Cell empty;
  const Column* column = find(name);
  return column == nullptr ? empty : column->cells[row];
}

void Table::set(std::string_view name, std::size_t row, Cell cell) {
  if (row >= rows) {
    rows = row + 1;
    for (Column& column : columns) column.cells.resize(rows);
  }
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) found = columns.insert(found, {std::string(name), std::vector<Cell>(rows)});
  found->cells[row] = std::move(cell);
}

std::string to_csv(const Table& table) {
  std::string text;
  const auto add_line = [&](auto field_of) {
    for (const Column& column : table.columns)
      text += field_of(column) + (&column == &table.columns.back() ? '\n' : ',');
  };
  add_line([](const Column& column) { return csv_field(column.name); });
  for (std::size_t row = 0; row < table.rows; ++row) {
    add_line([row](const Column& column) {
      const Cell& cell = column.cells[row];
      return number_in(cell) ? to_text(cell) : csv_field(to_text(cell));
    });
  }
  return text;
}

std::string to_aligned_text(const Table& table) {
  std::vector<std::string> lines(table.rows + 1);
  for (const Column& column : table.columns) {
    std::vector<std::string> texts{printable(column.name)};
    for (const Cell& cell : column.cells) texts.push_back(rounded_text(cell));
    const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size();
    const bool numbers =
        std::ranges::any_of(column.cells, [](const Cell& cell) { return number_in(cell).has_value(); });
    for (std::size_t i = 0; i < lines.size(); ++i) {
      lines[i] += fmt::format(fmt::runtime(numbers ? "{:>{}}  " : "{:<{}}  "), texts[i], width);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return text;
}

}  // namespace wafersim::io
