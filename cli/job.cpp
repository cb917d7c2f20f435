#include "cli/job.hpp"

#include <filesystem>

#include "cli/scope.hpp"
#include "fabric/energy.hpp"
#include "io/machine_file.hpp"

namespace wafersim::cli {
namespace {

constexpr int most_threads = 1024;

fabric::Machine chosen_machine(const Arguments& arguments) {
  fabric::Machine machine = io::load_machine(arguments.text("machine"));
  for (const std::string& assignment : arguments.all("set")) io::apply_setting(machine, assignment);
  return machine;
}

std::optional<fabric::Mesh> chosen_mesh(const Arguments& arguments) {
  if (!arguments.has("mesh")) return std::nullopt;
  const auto sizes = arguments.sizes("mesh", 2, 2);
  if (std::int64_t{sizes[0]} * sizes[1] > fabric::Mesh::most_pes) {
    refuse("--mesh {} is past the limit of {} PEs", arguments.text("mesh"), fabric::Mesh::most_pes);
  }
  return fabric::Mesh{sizes[0], sizes[1]};
}

fabric::RunOptions chosen_options(const Arguments& arguments, engine::Host host) {
  if (arguments.has("threads")) host.threads = static_cast<int>(arguments.whole("threads", 1, most_threads));
  fabric::HistoryOptions history{chosen_scope(arguments)};
  if (arguments.has("path-limit")) history.most_bursts = arguments.whole("path-limit", 0, INT32_MAX);
  return {std::move(host), arguments.has("trace"), history};
}

Json energy_summary(const fabric::EnergyModel& model, const fabric::Result& result) {
  const fabric::Energy energy = model.of_run(result);
  return {{"energy_joules", energy.total()},
          {"energy_estimate",
           {{"static", energy.standing},
            {"links", energy.links},
            {"ramps", energy.ramps},
            {"alus", energy.alus},
            {"memories", energy.memories + energy.dram},
            {"with_unused_pes", energy.total() + model.of_unused_pes(result)}}}};
}

io::Array energy_dataset(const fabric::EnergyModel& model, const fabric::Result& result) {
  std::vector<double> joules;
  joules.reserve(result.pes.size());
  for (const fabric::PeCounters& pe : result.pes) joules.push_back(model.of_pe(pe, result.cycles()).total());
  return io::per_pe("energy", "joules", result.mesh, std::move(joules));
}

}  // namespace

void check_outputs(const Command& command, const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::vector<std::string> taken = arguments.inputs;
  const std::vector<Option> options = command.all_options();
  for (const Option& option : options) {
    if (option.role == Option::Role::input_file && arguments.has(option.name))
      taken.push_back(arguments.text(option.name));
  }
  for (const Option& option : options) {
    if (option.role != Option::Role::output_file || !arguments.has(option.name)) continue;
    const std::string& path = arguments.text(option.name);
    const io::OutputFile trial(path);
    for (const std::string& other : taken) {
      std::error_code absent;
      if (fs::equivalent(path, other, absent) ||
          fs::weakly_canonical(fs::absolute(path)) == fs::weakly_canonical(fs::absolute(other, absent), absent)) {
        refuse("--{} {} would overwrite an input or another output of this run", option.name, path);
      }
    }
    taken.push_back(path);
  }
}

std::string to_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Job::Job(const Command& command, Arguments given, const engine::Host& host)
    : arguments(std::move(given)),
      machine(chosen_machine(arguments)),
      mesh(chosen_mesh(arguments)),
      precision(kernels::precision_named(arguments.text("precision"))),
      seed(arguments.whole("seed", 0, std::int64_t{1} << 53)),
      options(chosen_options(arguments, host)),
      command_(command) {
  if (is_root()) check_outputs(command, arguments);
  options.host.ranks.meet();
}

void Job::warn(std::string_view message) const {
  if (is_root()) fmt::print(stderr, "warning: {}\n", message);
}

void Job::finish(fabric::Result result, std::optional<std::string> fault, bool checked) {
  result_ = std::move(result);
  fault_ = std::move(fault);
  checked_ = checked;
}

Outcome Job::run() {
  command_.simulate(*this);
  std::int64_t peak = engine::peak_memory();
  options.host.ranks.greatest({&peak, 1});
  if (!is_root()) return {};
  Json all = common_summary();
  all["host"] = host_summary(peak);
  if (tracing()) {
    datasets.push_back(energy_dataset(fabric::EnergyModel(machine), result_));
    io::write_trace(arguments.text("trace"), result_, to_line(all), to_line(config()), datasets);
    all["host"] = host_summary(std::max(peak, engine::peak_memory()));
  }
  return {std::move(all), fault_};
}

Json Job::common_summary() const {
  namespace setting = fabric::setting;
  const fabric::Mesh used = result_.mesh;
  Json all{{"command", command_.name}, {"machine", machine.name()}, {"mesh", {used.width, used.height}}};
  const std::int64_t width = machine[setting::mesh_width];
  const std::int64_t height = machine[setting::mesh_height];
  if ((width != 0 && used.width > width) || (height != 0 && used.height > height)) {
    all["note"] = fmt::format("the mesh is larger than the real part, which has {}x{} PEs", width, height);
  }
  all.update(summary);
  all["cycles"] = result_.cycles();
  all["simulated_seconds"] = static_cast<double>(result_.cycles()) / (1e6 * machine.real(setting::clock));
  for (const fabric::Phase& phase : result_.phases) {
    if (phase.start == never || result_.phases.size() == 1) continue;
    const auto mean = [&](fabric::CoreState state) {
      return static_cast<double>(phase.core_cycles[static_cast<int>(state)]) / static_cast<double>(used.size());
    };
    all["phases"][phase.name] = {
        {"start", phase.start},
        {"end", phase.end},
        {"mean_active", mean(fabric::CoreState::active)},
        {"mean_waiting", mean(fabric::CoreState::backpressure) + mean(fabric::CoreState::starved)}};
  }
  all["word_hops"] = result_.word_hops();
  all["imbalance"] = result_.imbalance();
  all["peak_pe_bytes"] = result_.totals.most_memory;
  if (fabric::Rules(machine).spills()) all["dram_bytes"] = 4 * result_.totals.sum.dram_words;
  all.update(energy_summary(fabric::EnergyModel(machine), result_));
  if (checked_) all["verified"] = !fault_;
  all["digest"] = fmt::format("{:016x}", result_.totals.digest);
  return all;
}

Json Job::host_summary(std::int64_t peak_bytes) const {
  Json host{{"seconds", std::chrono::duration<double>(Clock::now() - start_).count()},
            {"simulate_seconds", simulate_seconds_},
            {"peak_mib", static_cast<double>(peak_bytes) / (1 << 20)},
            {"ranks", options.host.ranks.size()},
            {"threads", result_.threads}};
  if (result_.threads * options.host.ranks.size() > 1) {
    const engine::RunCost& cost = result_.cost;
    host["parallel"] = {{"windows", cost.windows},
                        {"messages", cost.messages},
                        {"bytes", cost.bytes},
                        {"exchange_seconds", cost.exchange_seconds},
                        {"waiting_seconds", cost.waiting_seconds}};
  }
  return host;
}

Json Job::config() const {
  Json config{{"version", WAFERSIM_VERSION}, {"command", command_.name}, {"inputs", arguments.inputs}};
  for (const auto& [name, values] : arguments.options) {
    config["options"][name] = values.size() == 1 && name != "set" ? Json(values.front()) : Json(values);
  }
  if (!arguments.passed_on.empty()) config["passed_on"] = arguments.passed_on;
  config["mesh"] = {result_.mesh.width, result_.mesh.height};
  for (const fabric::Setting& setting : fabric::all_settings()) {
    config["settings"][setting.name] = setting.whole ? Json(machine[setting]) : Json(machine.real(setting));
  }
  return config;
}

}  // namespace wafersim::cli
