#include "cli/terminal.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "io/study/table.hpp"

namespace wafersim::cli {
namespace {

constexpr std::size_t longest_list_shown = 8;

std::string format_value(const Json& value) {
  if (value.is_string()) return io::printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) {
    const auto number = value.get<double>();
    return std::abs(number) >= 1e4 && std::abs(number) < 1e15 ? fmt::format("{:.0f}", number)
                                                              : fmt::format("{:.4g}", number);
  }
  if (!value.is_structured()) return to_line(value);
  std::vector<std::string> parts;
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    parts.push_back(value.is_object() ? entry.key() + " " + format_value(*entry) : format_value(*entry));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void add_lines(std::string& text, const std::string& key, const Json& value, int indent) {
  if (value.is_array() && value.size() > longest_list_shown) return;
  const auto add = [&](std::string_view shown) {
    text += fmt::format("{:{}}{:<{}} {}", "", indent, key, 22 - indent, shown);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  if (key == "mesh" && value.is_array()) return add(fmt::format("{}x{}", value[0].dump(), value[1].dump()));
  if (!value.is_structured() || std::none_of(value.begin(), value.end(), std::mem_fn(&Json::is_structured))) {
    return add(format_value(value));
  }
  Json plain = Json::object();
  for (const auto& entry : value.items()) {
    if (!entry.value().is_structured()) plain[entry.key()] = entry.value();
  }
  add(format_value(plain));
  for (const auto& entry : value.items()) {
    if (entry.value().is_structured()) add_lines(text, entry.key(), entry.value(), indent + 2);
  }
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(Failure::system, "cannot write the summary: {}", std::strerror(errno));
  }
}

std::string format_summary(const Json& summary) {
  std::string text;
  for (const auto& entry : summary.items()) add_lines(text, entry.key(), entry.value(), 0);
  return text;
}

ProgressLine::~ProgressLine() {
  if (in_place_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::draw(double share, std::string_view text) {
  constexpr int width = 24;
  const std::string bar(static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * width), '#');
  const std::string line = fmt::format("[{:<{}}] {}", bar, width, text);
  // A log gets whole lines, and few. Open MPI 5 passes on nothing until a line ends.
  in_place_ = isatty(STDERR_FILENO) != 0;
  std::fputs((in_place_ ? '\r' + line + "\033[K" : line + '\n').c_str(), stderr);
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(in_place_ ? 200 : 5000);
}

}  // namespace wafersim::cli
