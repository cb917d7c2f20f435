#include "io/scad/assignment_file.hpp"

#include <algorithm>
#include <set>

#include "io/matrix/text_source.hpp"
#include "io/scad/move_code_file.hpp"

namespace wafersim::io {

namespace {

constexpr std::string_view cell_separators = ",;";

/// A line's words in lower case. Separators and quotes count as blanks.
std::vector<std::string> fields_of(std::string_view line) {
  std::string plain = lower_case(line);
  std::ranges::replace_if(plain, [](char c) { return c == '"' || cell_separators.contains(c); }, ' ');
  std::vector<std::string> fields;
  std::string_view rest = plain;
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) fields.emplace_back(word);
  return fields;
}

int number_in(std::string_view field, std::string_view what, const std::string& where) {
  const auto number = parse_whole(field);
  if (!number || *number < 0 || *number > std::numeric_limits<int>::max()) {
    refuse("{}: {} is no {} number; a line reads INSTRUCTION UNIT, such as \"12 pu3\", and a comment starts with #",
           where, quoted_word(field), what);
  }
  return static_cast<int>(*number);
}

}  // namespace

std::vector<scad::Pin> parse_assignment(std::string_view text, std::string_view name) {
  std::vector<scad::Pin> pins;
  std::set<std::size_t> seen;
  text = TextSource(text, name, nullptr).text();
  for (int line = 1; !text.empty(); ++line) {
    const std::string_view content = without_comment(take_line(text));
    const std::vector<std::string> fields = fields_of(content);
    if (fields.empty() || fields == std::vector<std::string>{"instruction", "unit"}) continue;
    const std::string where = fmt::format("{}:{}", name, line);
    if (fields.size() > 2) refuse("{}: a line holds an instruction and its unit, not {} fields", where, fields.size());
    if (fields.size() == 1 && content.find_first_of(cell_separators) != std::string_view::npos) {
      refuse("{}: the instruction or its unit is missing", where);
    }
    if (fields[0] == "version") {
      if (parse_whole(fields.back()) != 1) refuse("{}: only version 1 of assignment files can be read", where);
      continue;
    }
    const std::size_t following = pins.empty() ? 0 : pins.back().instruction + 1;
    const std::size_t instruction = fields.size() == 1 ? following : number_in(fields[0], "instruction", where);
    if (!seen.insert(instruction).second) refuse("{}: instruction {} already has a unit", where, instruction);
    const std::string_view unit = fields.back();
    pins.push_back({instruction, number_in(unit.substr(unit.starts_with("pu") ? 2 : 0), "unit", where), where});
  }
  return pins;
}

std::string format_assignment(const ir::Function& function, std::span<const scad::Placement> placements) {
  std::string text = "version 1\ninstruction unit\n";
  for (std::size_t i = 0; i < placements.size(); ++i) {
    const ir::Instruction& instruction = function[placements[i].value];
    std::string place = function.where(instruction.location);
    std::ranges::replace_if(place, is_line_end, ' ');
    text += fmt::format("{} pu{}  # {} at {}\n", i, placements[i].unit, ir::to_string(instruction.operation), place);
  }
  return text;
}

}  // namespace wafersim::io
