// The comma lists of a command line, as a study.
#include <algorithm>

#include "cli/sweep/points.hpp"

namespace wafersim::cli {
namespace {

/// "\," is a comma within a value, and the name of a file that exists is one value.
std::vector<std::string> split_list(const std::string& text) {
  if (std::error_code absent; std::filesystem::exists(text, absent)) return {text};
  std::vector<std::string> values(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      values.emplace_back();
    } else {
      values.back() += text[text.compare(i, 2, "\\,") == 0 ? ++i : i];
    }
  }
  for (std::string& value : values) {
    if (values.size() == 1) break;
    value.erase(value.find_last_not_of(' ') + 1).erase(0, value.find_first_not_of(' '));
    if (value.empty()) refuse("the list '{}' has an empty value", text);
  }
  return values;
}

/// "a=1,2,b=3" gives a two values and b one. As in a single run, a later option overrides an earlier one.
void add_keyed_axes(std::vector<io::Axis>& axes, const Option& option, const std::vector<std::string>& pieces) {
  std::string key;
  for (const std::string& piece : pieces) {
    const std::size_t equals = piece.find('=');
    if (equals == std::string::npos && key.empty()) refuse("--{} takes {}, not '{}'", option.name, option.value, piece);
    if (equals != std::string::npos && (key.empty() || piece.substr(0, equals) != key)) {
      key = piece.substr(0, equals);
      std::erase_if(axes, [&](const io::Axis& axis) { return axis.option == option.name && axis.key == key; });
      axes.push_back({std::string(option.name), key});
    }
    axes.back().values.push_back(piece.substr(equals + 1));
  }
}

}  // namespace

io::Study study_from(const Arguments& arguments, std::span<const Option> own) {
  const std::span<const Command> table = commands();
  const Command& command = find_named(table, "command", arguments.inputs.front());
  io::Sweep sweep{
      .command = std::string(command.name), .passed_on = arguments.passed_on, .weak = arguments.has("weak")};
  for (const std::string& word : std::span(arguments.inputs).subspan(1)) {
    for (std::string& input : split_list(word)) sweep.inputs.push_back(std::move(input));
  }
  if (sweep.inputs.empty()) refuse("sweep {} needs at least one {}", command.name, command.input);
  for (const Option& option : command.all_options()) {
    int count = 0;
    for (const std::string& text : arguments.all(option.name)) {
      const bool takes_commas = option.value.contains(',');
      const std::vector<std::string> values = takes_commas ? std::vector{text} : split_list(text);
      const bool is_own = std::ranges::contains(own, option.name, &Option::name);
      if (is_own && values.size() == 1) continue;
      if (option.role != Option::Role::repeatable) {
        sweep.axes.push_back({std::string(option.name), "", values});
      } else if (!option.value.contains('=')) {
        sweep.axes.push_back({std::string(option.name), std::to_string(++count), values});
      } else {
        add_keyed_axes(sweep.axes, option, values);
      }
    }
  }
  return {fmt::format("Sweep of {}", command.name), {sweep}};
}

}  // namespace wafersim::cli
