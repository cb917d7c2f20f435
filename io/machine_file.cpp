#include "io/machine_file.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/error.hpp"
#include "io/input_file.hpp"
#include "io/matrix/text_source.hpp"
#include "io/toml_file.hpp"

namespace wafersim::io {
namespace {

struct Preset {
  std::string_view file;
  std::string_view text;

  std::string_view name() const { return file.substr(0, file.rfind('.')); }
};

constexpr Preset presets[] = {
#include "presets.inc"
};

constexpr std::int64_t longest_machine_file = 1 << 20;
constexpr std::int64_t machine_format_version = 1;

fabric::Machine load_preset(std::string_view name) {
  const auto* preset = std::ranges::find(presets, lower_case(name), &Preset::name);
  if (preset == std::end(presets)) refuse_unknown("machine", name, preset_names());
  return parse_machine(preset->text, std::string(preset->name()));
}

void apply_node(fabric::Machine& machine, const std::string& key, const toml::node& node) {
  if (const toml::table* table = node.as_table()) {
    for (const auto& [inner, value] : *table) apply_node(machine, key + "." + std::string(inner.str()), value);
    return;
  }
  at_line(machine.name(), node, [&] {
    find_named(fabric::all_settings(), "setting", key);
    if (!node.is_number() && !node.is_boolean()) refuse("{} must be a number, without quotes", key);
    machine.set(key, node.is_floating_point() ? *node.value<double>() : static_cast<double>(*node.value<int64_t>()));
  });
}

}  // namespace

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : presets) names.push_back(preset.name());
  return names;
}

fabric::Machine load_machine(std::string_view name_or_path) {
  if (name_or_path.find_first_of("./") == std::string_view::npos) return load_preset(name_or_path);
  const std::string text = read_file(name_or_path, longest_machine_file);
  if (text.empty()) refuse("{} is empty; 'wafersim machine' prints a file to start from", name_or_path);
  return parse_machine(text, std::string(name_or_path));
}

fabric::Machine parse_machine(std::string_view text, const std::string& name) {
  const toml::table file = parse_toml(text, name, machine_format_version);
  fabric::Machine machine(name);
  if (const toml::node* base = file.get("base")) {
    at_line(name, *base, [&] {
      if (!base->is_string()) refuse("base must be the name of a preset, in quotes");
      const fabric::Machine preset = load_preset(*base->value<std::string_view>());
      for (const auto& [key, value] : preset.given()) machine.set(key, value);
    });
  }
  for (const auto& [key, node] : file) {
    if (key != "base" && key != "format_version") apply_node(machine, std::string(key.str()), node);
  }
  return machine;
}

void apply_setting(fabric::Machine& machine, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) refuse("--set takes KEY=VALUE, not {}", quoted_word(assignment));
  std::string_view key = assignment.substr(0, equals);
  std::string_view value = assignment.substr(equals + 1);
  const fabric::Setting& setting = find_named(fabric::all_settings(), "setting", take_word(key));
  const auto number = parse_number(take_word(value));
  if (!number || !take_word(value).empty() || !take_word(key).empty()) {
    refuse("--set {} takes a number, not {}", setting.name, quoted_word(assignment.substr(equals + 1)));
  }
  machine.set(setting.name, *number);
}

std::string format_machine(const fabric::Machine& machine) {
  std::string text = fmt::format("format_version = {}\n", machine_format_version);
  for (const fabric::Setting& setting : fabric::all_settings()) {
    text += fmt::format("{:<34} # {}{}{}\n", fmt::format("{} = {}", setting.name, machine.real(setting)), setting.unit,
                        setting.unit.empty() ? "" : ": ", setting.meaning);
  }
  return text;
}

}  // namespace wafersim::io
