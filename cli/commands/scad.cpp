// wafersim scad
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/job.hpp"
#include "fabric/scad/settings.hpp"
#include "io/input_file.hpp"
#include "io/matrix/text_source.hpp"
#include "io/scad/assignment_file.hpp"
#include "io/scad/measurements.hpp"
#include "io/scad/move_code_file.hpp"
#include "kernels/scad/kernel.hpp"
#include "mapping/ir/front_end.hpp"

namespace wafersim::cli {
namespace {

constexpr std::int64_t most_scad_file_bytes = std::int64_t{1} << 28;
constexpr Cycle default_move_code_cycles = 100'000'000;

fabric::scad::SimulatorOptions scad_run_options(const Job& job, Cycle most_cycles) {
  if (job.arguments.has("max-cycles")) most_cycles = job.arguments.whole("max-cycles", 1, never);
  return {job.seed, job.tracing(), most_cycles, job.options.host.progress};
}

void report_scad(Job& job, const fabric::scad::MoveCode& code, const fabric::scad::Simulator& simulator) {
  job.summary.update(io::summarize(code, simulator.statistics()));
  if (job.tracing()) job.datasets = io::unit_datasets(code, simulator);
}

scad::Assignment chosen_assignment(const Job& job) {
  const std::string name = job.arguments.has("assign") ? job.arguments.text("assign") : "auto";
  const auto policies = scad::policies();
  const bool is_policy = std::ranges::contains(policies, name, &scad::Policy::name);
  std::error_code absent;
  if (is_policy || (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, absent))) {
    return {std::string(find_named(policies, "assignment", name).name), job.seed};
  }
  return {.pins = io::parse_assignment(io::read_file(name, most_scad_file_bytes), name)};
}

void run_c_kernel(Job& job, const fabric::Machine& machine) {
  const Arguments& arguments = job.arguments;
  if (arguments.has("init")) refuse("--init is for move code; a C program sets up its own memory");
  const scad::Options options{chosen_assignment(job)};
  const ir::Program program({{arguments.inputs.begin(), arguments.inputs.end()},
                             arguments.text("kernel"),
                             arguments.passed_on,
                             arguments.all("arg")});
  const fabric::scad::SimulatorOptions run_options = scad_run_options(job, never);
  scad::Kernel kernel(program.kernel(), machine, options, run_options);
  const scad::Compiled& compiled = kernel.compiled();
  if (arguments.has("emit")) io::write_file(arguments.text("emit"), io::format_move_code(compiled.code));
  if (arguments.has("emit-assignment")) {
    io::write_file(arguments.text("emit-assignment"), io::format_assignment(program.kernel(), compiled.placements));
  }
  const auto call = [&](std::span<const ir::Bits> parameters, ir::Memory& memory) {
    return job.timed([&] { return kernel.run(parameters, memory); });
  };
  // The interpreter runs first, and needs the limit too. Each repeat of a loop takes the machine a cycle or more.
  ir::Interpreter interpreter(program.kernel(), run_options.most_cycles);
  const ir::Outcome outcome = program.run(call, interpreter);
  job.summary["calls"] = outcome.calls;
  job.summary.update(io::summarize(compiled));
  report_scad(job, compiled.code, kernel.simulator());
  fabric::Result result = kernel.simulator().result();
  result.digest(std::as_bytes(std::span(&outcome.digest, 1)), 0);
  job.finish(std::move(result),
             outcome.verified ? std::nullopt : std::optional("the machine's results differ from the interpreter's"));
}

/// Applies "UNIT=WORD,WORD,...".
void initialise_memory(std::string_view text, const fabric::scad::MoveCode& code, scad::Datapath& datapath) {
  const std::size_t equals = text.find('=');
  const auto unit = std::ranges::find(code.units, io::lower_case(text.substr(0, equals)), &fabric::scad::Unit::name);
  if (equals == std::string_view::npos || unit == code.units.end() || !unit->has_memory()) {
    refuse("--init {} must start with one of the code's load/store units, as in lsu=3,4,5", io::quoted_word(text));
  }
  std::string words(text.substr(equals + 1));
  std::ranges::replace(words, ',', ' ');
  std::string_view rest = words;
  for (std::uint64_t address = 0; !(text = io::take_word(rest)).empty(); ++address) {
    const auto word = io::parse_word(text);
    if (!word) refuse("--init: {} is no 64-bit number, such as 7, -7, 0xff or 0.5", io::quoted_word(text));
    datapath.write(unit - code.units.begin(), address, *word);
  }
}

/// People are shown no long lists, but these words are what they ran the code for.
std::string first_words(std::span<const scad::Word> words) {
  constexpr std::size_t shown = 32;
  if (words.size() <= shown) return fmt::format("{}", fmt::join(words, " "));
  return fmt::format("{} and {} more (see --json)", fmt::join(words.first(shown), " "), words.size() - shown);
}

void run_move_code(Job& job, const fabric::Machine& machine) {
  const Arguments& arguments = job.arguments;
  const std::string& path = arguments.inputs.front();
  if (arguments.inputs.size() > 1) refuse("move code comes in one file, but '{}' follows it", arguments.inputs[1]);
  for (const char* option : {"kernel", "arg", "assign", "emit-assignment"}) {
    if (arguments.has(option)) refuse("--{} is for C programs, and {} is move code", option, path);
  }
  const std::string source = io::read_file(path, most_scad_file_bytes);
  if (source.find_first_not_of(" \t\r\n") == std::string::npos) refuse("{} is empty", path);
  const auto code = io::parse_move_code(source, path, static_cast<int>(machine[fabric::setting::scad_units]));
  if (arguments.has("emit")) io::write_file(arguments.text("emit"), io::format_move_code(code));
  scad::Datapath datapath(code);
  for (const std::string& text : arguments.all("init")) initialise_memory(text, code, datapath);
  fabric::scad::Simulator simulator(code, machine, scad_run_options(job, default_move_code_cycles));
  job.timed([&] { return simulator.run(datapath); });

  report_scad(job, code, simulator);
  fabric::Result result = simulator.result();
  for (std::size_t unit = 0; unit < code.units.size(); ++unit) {
    const std::vector<scad::Word> words = datapath.contents(unit);
    if (!words.empty())
      job.summary["memory"][code.units[unit].name] = arguments.has("json") ? Json(words) : Json(first_words(words));
    result.digest(std::as_bytes(std::span(words)), static_cast<std::int64_t>(unit));
  }
  for (const std::string& leftover : simulator.leftovers()) job.warn(fmt::format("at the end, {}", leftover));
  job.summary["buffers_empty"] = simulator.leftovers().empty();
  job.finish(std::move(result), std::nullopt, false);
}

/// One control unit drives the whole machine, so it is one part of the engine, on the root.
void simulate_scad(Job& job) {
  if (!job.is_root()) return;
  if (job.mesh) job.warn("a SCAD machine has no mesh, so --mesh has no effect; see --units");
  fabric::Machine machine = job.machine;
  const fabric::Setting& units = fabric::setting::scad_units;
  if (job.arguments.has("units")) {
    machine.set(units.name,
                static_cast<double>(job.arguments.whole("units", 1, static_cast<std::int64_t>(units.most))));
  }
  job.summary["units"] = machine[units];
  if (io::lower_case(job.arguments.inputs.front()).ends_with(".asm")) return run_move_code(job, machine);
  run_c_kernel(job, machine);
}

}  // namespace

Command scad_command() {
  using Role = Option::Role;
  return {.name = "scad",
          .help = "Compile a C function to move code and run it on a SCAD machine, or run a file of move code",
          .input = "FILE.c...|FILE.asm",
          .many_inputs = true,
          .passes_on = true,
          .options = {{"kernel", "NAME", "the C function to run on the machine"},
                      {"arg", "TEXT", "an argument for the C program's main", "", Role::repeatable},
                      {"units", "N", "processing units; by default, the machine's scad.units"},
                      {"assign", "HOW|FILE", "auto (the default), round-robin, random or a file", "", Role::input_file},
                      {"emit", "FILE.asm", "write the move code", "", Role::output_file},
                      {"emit-assignment", "FILE", "write each instruction's unit, for --assign", "", Role::output_file},
                      {"init", "UNIT=WORD,...", "the first words of a memory, for move code", "", Role::repeatable},
                      {"max-cycles", "N", "stop a longer run; by default 100000000 for move code, and no limit for C"}},
          .machine = "scad",
          .simulate = simulate_scad};
}

}  // namespace wafersim::cli
