// Machines as TOML files, and the presets that are built in from configs/.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fabric/machine.hpp"

namespace wafersim::io {

std::vector<std::string_view> preset_names();

/// A preset by its name, or a file by its path.
fabric::Machine load_machine(std::string_view name_or_path);

/// `name` names the machine, and the file in messages. The key `base` starts from a preset instead of `ideal`.
fabric::Machine parse_machine(std::string_view text, const std::string& name);

/// Applies "KEY=VALUE".
void apply_setting(fabric::Machine& machine, std::string_view assignment);

/// A machine file that gives every setting, each with its unit and meaning.
std::string format_machine(const fabric::Machine& machine);

}  // namespace wafersim::io
