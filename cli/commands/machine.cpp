// wafersim machine
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "io/machine_file.hpp"

namespace wafersim::cli {
namespace {

void show_machine(const Arguments& arguments, const engine::Host& host) {
  fabric::Machine machine = io::load_machine(arguments.inputs.empty() ? "wse3" : arguments.inputs.front());
  for (const std::string& assignment : arguments.all("set")) io::apply_setting(machine, assignment);
  if (host.ranks.is_root()) print(io::format_machine(machine));
}

}  // namespace

Command machine_command() {
  return {.name = "machine",
          .help = "Print every setting of a preset or a machine file, as a machine file",
          .input = "[NAME|FILE.toml]",
          .options = {{"set", "KEY=VALUE", "change a setting", "", Option::Role::repeatable}},
          .perform = show_machine};
}

}  // namespace wafersim::cli
