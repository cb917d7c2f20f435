// wafersim step
#include "cli/job.hpp"
#include "fabric/cgra/settings.hpp"
#include "io/input_file.hpp"
#include "io/step/graphviz.hpp"
#include "io/step/measurements.hpp"
#include "io/step/program_file.hpp"
#include "mapping/ir/front_end.hpp"

namespace wafersim::cli {
namespace {

fabric::Machine machine_with_array(const Job& job) {
  fabric::Machine machine = job.machine;
  if (!job.arguments.has("array")) return machine;
  const auto sizes = job.arguments.sizes("array", 2, 2);
  return machine.set(fabric::setting::array_width.name, sizes[0]).set(fabric::setting::array_height.name, sizes[1]);
}

step::Options step_options(const Job& job) {
  const Arguments& arguments = job.arguments;
  const auto schedule = std::ranges::find(step::schedule_names, arguments.text("schedule"));
  if (schedule == step::schedule_names.end())
    refuse_unknown("schedule", arguments.text("schedule"), step::schedule_names);
  if (arguments.has("unchecked") && !arguments.has("load"))
    refuse("--unchecked is for configurations given with --load");
  step::Options options{.schedule = static_cast<step::Schedule>(schedule - step::schedule_names.begin()),
                        .seed = job.seed,
                        .peel = !arguments.has("no-peeling"),
                        .mesh = job.mesh,
                        .run = job.options,
                        .check = !arguments.has("unchecked")};
  if (arguments.has("load")) {
    const std::string& path = arguments.text("load");
    options.programs = io::parse_step_programs(io::read_file(path, io::most_step_file_bytes), path);
  }
  return options;
}

void write_configurations(const Arguments& arguments, const step::Kernel& kernel) {
  std::vector<step::Program> programs;
  for (const step::Compiled& variant : kernel.variants()) programs.push_back(variant.program);
  if (arguments.has("emit")) io::write_file(arguments.text("emit"), io::format_step_programs(programs));
  if (arguments.has("graphviz")) io::write_file(arguments.text("graphviz"), io::draw_step_programs(programs));
}

void simulate_step(Job& job) {
  const Arguments& arguments = job.arguments;
  const fabric::Machine machine = machine_with_array(job);
  if (!job.is_root()) return step::ArrayMesh(step::Array(machine), job.mesh, job.seed, job.options).serve();

  step::Options options = step_options(job);
  const bool baseline = options.schedule == step::Schedule::modulo;
  const ir::Program program({{arguments.inputs.begin(), arguments.inputs.end()},
                             arguments.text("kernel"),
                             arguments.passed_on,
                             arguments.all("arg")});
  step::Kernel kernel(program.kernel(), machine, std::move(options));
  if (baseline && kernel.arrays().arrays() > 1)
    job.warn("the baseline has no threads, so it uses one array of the mesh");
  const auto simulate = [&](std::span<const ir::Bits> parameters, ir::Memory& memory) {
    const step::Call call = kernel.prepare_interpreted(parameters, memory);
    return job.timed([&] { return kernel.simulate(call); });
  };
  const ir::Outcome outcome = program.run(simulate, kernel.interpreter());
  fabric::Result result = job.timed([&] { return kernel.finish(); });
  result.digest(std::as_bytes(std::span(&outcome.digest, 1)), 0);

  write_configurations(arguments, kernel);
  job.summary["calls"] = outcome.calls;
  job.summary.update(io::summarize(kernel, result));
  if (job.tracing()) job.datasets = io::step_datasets(kernel);
  job.finish(std::move(result),
             outcome.verified ? std::nullopt : std::optional("the array's results differ from the interpreter's"));
}

}  // namespace

Command step_command() {
  using Role = Option::Role;
  return {
      .name = "step",
      .help = "Compile a C function to configurations and run it on STEP arrays, inside its own program",
      .input = "FILE.c...",
      .many_inputs = true,
      .passes_on = true,
      .options = {{"kernel", "NAME", "the C function to run on the arrays"},
                  {"arg", "TEXT", "an argument for the C program's main", "", Role::repeatable},
                  {"array", "WxH", "PEs of one array; by default, the machine's array.width and array.height"},
                  {"schedule", "step|modulo", "threads through configurations, or the modulo baseline", "step"},
                  {"no-peeling", "", "keep each operation in its own basic block"},
                  {"emit", "FILE.json", "write the configurations", "", Role::output_file},
                  {"graphviz", "FILE.dot", "draw the configurations", "", Role::output_file},
                  {"load", "FILE.json", "run these configurations in place of the compiler's", "", Role::input_file},
                  {"unchecked", "", "run them even if they break a rule"}},
      .machine = "cgra",
      .simulate = simulate_step};
}

}  // namespace wafersim::cli
