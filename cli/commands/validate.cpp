// wafersim validate
#include <filesystem>

#include "cli/job.hpp"
#include "cli/terminal.hpp"
#include "io/input_file.hpp"
#include "io/machine_file.hpp"
#include "io/matrix/matrix_file.hpp"
#include "io/matrix/text_source.hpp"
#include "io/transfer_file.hpp"
#include "kernels/validation/experiments.hpp"

namespace wafersim::cli {
namespace {

namespace fs = std::filesystem;
using validation::Comparison;
using validation::Table;

constexpr std::int64_t longest_transfer_file = 1 << 24;
/// People get only the errors of a longer table.
constexpr std::size_t longest_table_shown = 12;

/// The given files and those below the given folders, by their names up to the first dot, in lower case.
std::map<std::string, fs::path> files_by_stem(std::span<const std::string> paths) {
  std::vector<fs::path> files;
  for (const fs::path path : paths) {
    std::error_code error;
    if (!fs::exists(path, error)) refuse("{}: there is no such file or folder", path.string());
    if (!fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const auto& entry : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
      if (entry.is_regular_file(error)) files.push_back(entry.path());
    }
    std::sort(files.begin() + static_cast<std::ptrdiff_t>(before), files.end());
  }
  std::map<std::string, fs::path> by_stem;
  for (const fs::path& file : files) {
    const std::string name = io::lower_case(file.filename().string());
    by_stem.emplace(name.substr(0, name.find('.')), file);
  }
  return by_stem;
}

validation::Inputs validation_inputs(const Arguments& arguments) {
  const auto files = files_by_stem(arguments.inputs);
  validation::Inputs inputs{.quick = arguments.has("quick")};
  inputs.matrix = [files](std::string_view name) -> std::optional<sparse::Matrix> {
    const auto file = files.find(std::string(name));
    if (file == files.end()) return std::nullopt;
    return io::load_matrix(file->second.string(), 1);
  };
  if (const auto file = files.find("wormhole-noc"); file != files.end()) {
    inputs.transfers = io::parse_transfers(io::read_file(file->second, longest_transfer_file), file->second.string());
  }
  return inputs;
}

void print_table(const Table& table, const std::string& machine) {
  print(fmt::format("{} ({}, {})\n", table.title, machine, table.unit));
  if (table.rows.size() <= longest_table_shown) {
    print(fmt::format("  {:<36}{:>10}{:>11}{:>9}\n", "", "measured", "simulated", "error"));
    for (const Comparison& row : table.rows) {
      print(fmt::format("  {:<36}{:>10.0f}{}\n", row.name, row.measured,
                        row.simulated ? fmt::format("{:>11.0f}{:>+8.1f}%", *row.simulated, 100 * row.error())
                                      : "  skipped: " + row.skipped));
    }
  }
  if (const std::vector<double> errors = table.errors(); errors.size() > 2 || table.rows.size() > longest_table_shown) {
    print(fmt::format("  {} of {} rows simulated", errors.size(), table.rows.size()));
    if (!errors.empty())
      print(
          fmt::format(": median error {:.1f}%, worst {:.1f}%", 100 * validation::median(errors), 100 * errors.back()));
    print("\n");
  }
  print("\n");
}

Json table_summary(const Table& table, std::string_view experiment, const std::string& machine) {
  Json summary{{"experiment", experiment}, {"title", table.title}, {"machine", machine}, {"unit", table.unit}};
  if (const std::vector<double> errors = table.errors(); !errors.empty()) {
    summary.update({{"median_error", validation::median(errors)}, {"worst_error", errors.back()}});
  }
  for (const Comparison& row : table.rows) {
    Json& entry = summary["rows"].emplace_back(Json{{"name", row.name}, {"measured", row.measured}});
    entry.update(row.simulated ? Json{{"simulated", *row.simulated}, {"error", row.error()}}
                               : Json{{"skipped", row.skipped}});
  }
  return summary;
}

void validate(const Arguments& arguments, const engine::Host& host) {
  auto chosen = validation::experiments();
  if (arguments.has("only")) {
    chosen = {&find_named(chosen, "experiment", arguments.text("only")), 1};
  } else if (arguments.has("machine")) {
    refuse("--machine needs --only, to say which experiment it is for");
  }
  std::vector<fabric::Machine> machines;
  for (const auto& experiment : chosen) {
    machines.push_back(io::load_machine(arguments.has("machine") ? arguments.text("machine") : experiment.machine));
    for (const std::string& assignment : arguments.all("set")) io::apply_setting(machines.back(), assignment);
  }
  const validation::Inputs inputs = validation_inputs(arguments);
  if (!host.ranks.is_root()) return;

  Json tables = Json::array();
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    for (const Table& table : chosen[i].run(machines[i], inputs)) {
      tables.push_back(table_summary(table, chosen[i].name, machines[i].name()));
      if (!arguments.has("json")) print_table(table, machines[i].name());
    }
  }
  if (arguments.has("json")) print(fmt::format("{}\n", to_line({{"command", "validate"}, {"tables", tables}})));
}

}  // namespace

Command validate_command() {
  using Role = Option::Role;
  return {.name = "validate",
          .help = "Rerun published experiments, with any of their files that are in the given folders",
          .input = "[DIR|FILE...]",
          .many_inputs = true,
          .options = {{"only", "NAME", "cs3-spmv, wse2-reduce, wse2-power, wormhole-noc or wormhole-cg"},
                      {"quick", "", "leave out the products on a whole wafer, which need gigabytes"},
                      {"machine", "NAME|FILE.toml", "in place of the experiment's own preset", "", Role::input_file},
                      {"set", "KEY=VALUE", "change a setting", "", Role::repeatable},
                      {"json", "", "print every row, as one line of JSON"}},
          .perform = validate};
}

}  // namespace wafersim::cli
