// wafersim stencil
#include "kernels/stencil/stencil.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/job.hpp"
#include "fabric/settings.hpp"
#include "io/fields.hpp"
#include "io/input_file.hpp"
#include "io/machine_file.hpp"

namespace wafersim::cli {
namespace {

using Fields = std::optional<io::FieldReader>;

/// A parameter comes from --param or --input. Only a run on seeded streams may go without, and it is told so.
brook::Kernel compile_brook(const Job& job, const Fields& fields) {
  std::map<std::string, std::vector<double>> given;
  for (const std::string& pair : job.arguments.all("param")) {
    const std::size_t equals = pair.find('=');
    if (equals == pair.npos) refuse("--param takes NAME=VALUE, not '{}'", pair);
    const std::string name = pair.substr(0, pair.find_first_of(" ="));
    given[name] = io::parse_numbers(pair.substr(equals + 1), "--param " + name);
  }
  std::vector<std::string> assumed;
  const auto values_of = [&](const brook::Parameter& parameter) -> std::vector<double> {
    if (given.contains(parameter.name)) return given[parameter.name];
    if (const auto values = fields ? fields->parameter(parameter) : std::nullopt) return *values;
    if (parameter.is_start) return {0};
    if (fields || parameter.count() == 0) refuse("the kernel needs --param {}=VALUE", parameter.name);
    const double value = ir::is_float(parameter.type) ? 1.0 / std::max<std::int64_t>(parameter.count(), 8) : 1;
    assumed.push_back(fmt::format("{}={:g}", parameter.name, value));
    return {value};
  };
  const std::string& path = job.arguments.inputs.front();
  brook::Kernel kernel =
      brook::compile(io::read_file(path, brook::most_text_bytes), path,
                     {job.arguments.has("kernel") ? job.arguments.text("kernel") : "",
                      job.precision == kernels::Precision::f64 ? ir::Type::f64 : ir::Type::f32, values_of});
  for (const auto& [name, values] : given) {
    const auto& known = kernel.parameter_names;
    if (!std::ranges::contains(known, name))
      refuse_unknown("parameter", name, std::vector<std::string_view>(known.begin(), known.end()));
  }
  if (!assumed.empty()) job.warn(fmt::format("no --param was given for some; using {}", fmt::join(assumed, ", ")));
  return kernel;
}

/// x first.
std::vector<std::int32_t> stream_axes(const Job& job, const brook::Kernel& kernel, const Fields& fields) {
  const int rank = kernel.dimensions == 0 ? 2 : kernel.dimensions;
  std::vector<std::int32_t> axes(rank, std::array{4096, 64, 16}[rank - 1]);
  if (fields && !kernel.inputs.empty()) axes = fields->size_of(kernel.inputs[0]);
  if (job.arguments.has("size")) axes = job.arguments.sizes("size", 1, 3);
  const bool fits =
      std::ssize(axes) >= rank && std::all_of(axes.begin() + rank, axes.end(), [](int size) { return size == 1; });
  if (kernel.dimensions != 0 && !fits) {
    refuse("'{}' gathers in {}D, but the stream is {}", kernel.body.name, rank, fmt::join(axes, "x"));
  }
  return axes;
}

imagine::Options imagine_options(const Arguments& arguments) {
  for (const char* name : {"tree", "critical-path", "scheduler", "stages"}) {
    if (arguments.has(name) && arguments.text("core") != "imagine") refuse("--{} needs --core imagine", name);
  }
  imagine::Options options;
  if (arguments.has("tree")) options.tree = imagine::tree_named(arguments.text("tree"));
  if (arguments.has("critical-path")) options.critical_path = arguments.whole("critical-path", 1, INT32_MAX);
  if (arguments.has("scheduler")) options.scheduler = imagine::scheduler_named(arguments.text("scheduler"));
  if (arguments.has("stages")) options.stages = arguments.whole("stages", 1, INT32_MAX);
  if (options.critical_path > 0 && options.tree != imagine::Tree::asymmetric)
    refuse("--critical-path is for the asymmetric tree");
  if ((arguments.has("tree") || arguments.has("critical-path")) && !arguments.has("reorder") &&
      !arguments.has("partial-sums")) {
    refuse("a tree changes the rounding of sums: allow that with --reorder or --partial-sums");
  }
  return options;
}

stencil::Options stencil_options(const Job& job) {
  const Arguments& arguments = job.arguments;
  stencil::Options options{.mesh = job.mesh,
                           .core = arguments.text("core"),
                           .every_tile = arguments.has("every-tile"),
                           .gather = arguments.has("output")};
  stencil::CoreOptions& core = options.core_options;
  core.partial_sums = arguments.has("partial-sums");
  core.reorder = arguments.has("reorder") || core.partial_sums;
  core.imagine = imagine_options(arguments);
  core.machine = job.machine;
  if (const std::string_view preset = find_named(stencil::cores(), "core", options.core).preset; !preset.empty()) {
    core.machine = io::load_machine(preset);
    for (const auto& [name, value] : job.machine.given()) {
      if (!std::ranges::contains(fabric::setting::of_mesh, name, &fabric::Setting::name)) core.machine.set(name, value);
    }
  }
  return options;
}

Json stencil_summary(const Job& job, const brook::Kernel& kernel, const stencil::Problem& problem,
                     const stencil::Outcome& outcome, const std::vector<std::int32_t>& axes) {
  std::vector tile{outcome.tile.x, outcome.tile.y, outcome.tile.z};
  tile.resize(axes.size());
  Json summary{{"kernel", kernel.body.name}, {"size", axes}, {"tile", tile}};
  summary["core"] = job.arguments.text("core");
  for (const auto& [key, value] : outcome.core->facts(outcome.tile)) {
    std::visit([&, &key = key](const auto& fact) { summary["on_core"][key] = fact; }, value);
  }
  if (kernel.reduces) {
    for (const stencil::Grid& lane : outcome.outputs)
      summary["result"].push_back(io::number_at(kernel.outputs[0], lane, {}));
    return summary;
  }
  const stencil::Reach reach = kernel.body.reach();
  std::vector<std::string> ranges;
  ranges.reserve(axes.size());
  for (int axis = 0; axis < std::ssize(axes); ++axis)
    ranges.push_back(fmt::format("[{}, {}]", reach.least[axis], reach.most[axis]));
  const double cycles = static_cast<double>(std::max<Cycle>(outcome.result.cycles(), 1)) / problem.steps;
  const double cell_rate = problem.box().cells() * 1e6 * job.machine.real(fabric::setting::clock) / cycles;
  summary.update(Json{{"stencil", fmt::format("{}", fmt::join(ranges, " x "))},
                      {"taps", kernel.body.taps.size()},
                      {"boundary", job.arguments.text("boundary")},
                      {"exchanges", outcome.exchanged_sums ? "partial sums" : "inputs"},
                      {"slabs", outcome.slabs},
                      {"steps", problem.steps},
                      {"cycles_per_step", cycles},
                      {"flops_per_cell", kernel.body.flops()},
                      {"gcells_per_second", cell_rate / 1e9},
                      {"tflops", cell_rate * kernel.body.flops() / 1e12}});
  return summary;
}

void simulate_stencil(Job& job) {
  const Arguments& arguments = job.arguments;
  const stencil::Options options = stencil_options(job);
  stencil::Problem problem{.boundary = stencil::boundary_named(arguments.text("boundary")),
                           .steps = static_cast<std::int32_t>(arguments.whole("steps", 1, INT32_MAX)),
                           .seed = job.seed};
  Fields fields;
  if (arguments.has("input")) fields.emplace(arguments.text("input"));
  const brook::Kernel kernel = compile_brook(job, fields);
  const std::vector<std::int32_t> axes = stream_axes(job, kernel, fields);
  problem.size = io::as_size(axes);
  if (fields) problem.inputs = fields->inputs(kernel, problem.size);
  fields.reset();
  if (problem.steps > 1 || arguments.has("feed")) problem.feeds = stencil::feeds_named(kernel, arguments.all("feed"));

  stencil::Outcome outcome =
      job.timed([&] { return stencil::run_stencil(kernel, problem, job.machine, options, job.options); });
  std::int64_t verified = stencil::verify(kernel, problem, options, outcome) ? 1 : 0;
  job.options.host.ranks.least({&verified, 1});
  outcome.result.outputs.clear();
  std::optional<std::string> fault;
  if (verified == 0) {
    fault = kernel.reduces ? "the result depends on the order: a reduce kernel must be associative and commutative"
                           : "the result differs from the host's";
  }
  if (job.is_root()) {
    job.summary = stencil_summary(job, kernel, problem, outcome, axes);
    if (arguments.has("listing")) io::write_file(arguments.text("listing"), outcome.core->listing(outcome.tile));
    if (arguments.has("output") && !fault)
      io::write_fields(arguments.text("output"), kernel, problem, outcome.outputs, std::ssize(axes));
  }
  job.finish(std::move(outcome.result), fault);
}

}  // namespace

Command stencil_command() {
  using Role = Option::Role;
  return {
      .name = "stencil",
      .help = "Run a Brook kernel over a stream that is tiled on the mesh",
      .input = "FILE.br",
      .options = {{"kernel", "NAME", "the kernel to run, if the file has several"},
                  {"size", "WxH[xD]", "the stream's cells, x first; by default those of --input, or 4096 in all"},
                  {"steps", "N", "each feeds the output to the first gather array", "1"},
                  {"boundary", "clamp|periodic|zero", "what a gather beyond the edge reads", "clamp"},
                  {"core", "scalar|imagine|step|scad", "what each PE computes its tile with", "scalar"},
                  {"param", "NAME=VALUE", "a parameter; a vector or an array takes a list", "", Role::repeatable},
                  {"feed", "OUTPUT=INPUT", "which output becomes which input after a step", "", Role::repeatable},
                  {"input", "FILE.h5", "a dataset for each argument; by default, seeded values", "", Role::input_file},
                  {"output", "FILE.h5", "write the outputs, with the inputs that gave them", "", Role::output_file},
                  {"reorder", "", "let the core reorder sums, which changes their rounding"},
                  {"partial-sums", "", "keep and exchange partial sums in place of inputs, which reorders them"},
                  {"tree", "chain|balanced|asymmetric", "Imagine: how reordered sums are added; by default asymmetric"},
                  {"critical-path", "N", "Imagine: the most additions on a path through an asymmetric tree"},
                  {"scheduler", "lifetime|lazy", "Imagine: for short lifetimes (the default), or as late as possible"},
                  {"stages", "N", "Imagine: the most iterations under way; 1 for no software pipelining"},
                  {"every-tile", "", "simulate the core on every tile, not once for each size of tile"},
                  {"listing", "FILE", "write the code that the core runs", "", Role::output_file}},
      .simulate = simulate_stencil};
}

}  // namespace wafersim::cli
