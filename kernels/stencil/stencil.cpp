#include "kernels/stencil/stencil.hpp"

#include <algorithm>
#include <cmath>

#include "engine/error.hpp"
#include "fabric/settings.hpp"
#include "kernels/stencil/check.hpp"
#include "kernels/stencil/reduce.hpp"
#include "kernels/stencil/tile_program.hpp"

namespace wafersim::stencil {
namespace {

double bytes_per_cell(const std::vector<Plane>& planes) {
  double words = 0;
  for (const Plane& plane : planes) words += words_of(plane.type);
  return words * sizeof(Word);
}

std::int32_t parts_of(std::int64_t size, std::int64_t part) {
  return static_cast<std::int32_t>((size + part - 1) / part);
}

void add_feeds(std::vector<Feed>& feeds, const Body& body, const brook::Stream& output, const brook::Stream& input) {
  if (output.lanes != input.lanes || body.outputs[output.first_plane].type != body.inputs[input.first_plane].type) {
    refuse("'{}' cannot feed '{}' in the next step, since their types differ; see --feed", output.name, input.name);
  }
  if (std::ranges::contains(feeds, input.first_plane, &Feed::input)) refuse("'{}' is fed twice", input.name);
  for (int lane = 0; lane < output.lanes; ++lane)
    feeds.push_back({output.first_plane + lane, input.first_plane + lane});
}

/// The run would find this too, but only once the core had been simulated on the tile.
void require_pe_room(const Body& body, const Tiling& tiling, bool reduces, const fabric::Machine& machine) {
  const fabric::Rules rules(machine);
  const Box tile = tiling.box({0, 0});
  const double bytes = tile.cells() * bytes_per_cell(reduces ? body.outputs : body.inputs);
  if (rules.memory == 0 || bytes <= rules.memory) return;
  refuse("a tile of {}x{}x{} cells needs over {:.0f} bytes, and core.memory is {}{}; choose a larger --mesh",
         tile.size.x, tile.size.y, tile.size.z, bytes, rules.sram,
         rules.spills() ? fmt::format(", with {} more in DRAM", rules.memory - rules.sram) : "");
}

void require_host_room(const Body& body, const Tiling& tiling, bool reduces, bool gathers, const engine::Ranks& ranks) {
  const Box tile = body.reach().around(tiling.box({0, 0}));
  if (2.0 * tile.cells() * std::ssize(body.inputs) > fabric::Words::most || 2.0 * tile.cells() > fabric::Words::most) {
    refuse("a tile of {} cells is more than a PE can address; choose a larger --mesh", tile.cells());
  }
  const double inputs = bytes_per_cell(reduces ? body.outputs : body.inputs);
  const double outputs = bytes_per_cell(body.outputs);
  const auto cells = static_cast<double>(Box{{}, tiling.size()}.cells());
  // The least that the fabric keeps for a PE, and for its routes and channels towards each side that it exchanges with.
  double pe_bytes = 400;
  const Reach reach = body.reach();
  for (int axis = 0; axis < 2; ++axis) {
    if (tiling.cut(axis).tiles > 1)
      pe_bytes += 200 * ((reach.least[axis] < 0 ? 1 : 0) + (reach.most[axis] > 0 ? 1 : 0));
  }
  const double tiles = 1.0 * tiling.cut(0).tiles * tiling.cut(1).tiles;
  const double on_mesh =
      (tiles * pe_bytes + (reduces ? 0 : cells * std::max(inputs, outputs))) * ranks.on_node() / ranks.size();
  // The root holds the mesh's outputs, and the inputs and outputs of its check. So does a core's simulation, of a tile.
  const double at_once = (gathers && ranks.is_root() ? cells : tile.cells()) * (inputs + 2 * outputs);
  engine::require_memory(std::max(on_mesh, at_once), "this stencil");
}

}  // namespace

fabric::Mesh choose_mesh(const Body& body, Point size, const fabric::Machine& machine) {
  constexpr double wanted_cells = 64;
  const Reach reach = body.reach();
  const Point halo = reach.most - reach.least;
  const bool line = size.y == 1;
  const auto fits = [&](Point tile) {
    // A third of the memory is spare for messages.
    const auto within_stream = [&](Point part) { return 1.0 * std::min(part.x, size.x) * std::min(part.y, size.y); };
    const double bytes =
        1.5 * size.z *
        (within_stream(tile + halo) * bytes_per_cell(body.inputs) + within_stream(tile) * bytes_per_cell(body.outputs));
    return machine[fabric::setting::memory] == 0 || bytes <= machine.real(fabric::setting::memory);
  };
  const auto side = static_cast<std::int32_t>(std::ceil(std::pow(wanted_cells / size.z, line ? 1 : 0.5)));
  Point tile{std::max({side, -reach.least.x, reach.most.x}), line ? 1 : std::max({side, -reach.least.y, reach.most.y})};
  const std::int64_t width = machine[fabric::setting::mesh_width];
  const std::int64_t height = machine[fabric::setting::mesh_height];
  if (width > 0 && height > 0) {
    tile.x = std::max(tile.x, parts_of(size.x, line ? width * height : width));
    tile.y = std::max(tile.y, parts_of(size.y, height));
  }
  while (!fits(tile) && tile.x * std::int64_t{tile.y} > 1) {
    std::int32_t& longer = tile.x >= tile.y ? tile.x : tile.y;
    longer -= std::max(1, longer / 16);
  }
  const std::int32_t across = parts_of(size.x, tile.x);
  if (!line) return {across, parts_of(size.y, tile.y)};
  auto row = static_cast<std::int64_t>(std::ceil(std::sqrt(across)));
  if (width > 0 && across <= width * height) row = std::clamp<std::int64_t>(row, parts_of(across, height), width);
  return {static_cast<std::int32_t>(row), parts_of(across, row)};
}

std::vector<Feed> feeds_named(const brook::Kernel& kernel, const std::vector<std::string>& pairs) {
  std::vector<Feed> feeds;
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == pair.npos) refuse("--feed takes OUTPUT=INPUT, not '{}'", pair);
    add_feeds(feeds, kernel.body, find_named(kernel.outputs, "output", pair.substr(0, equals)),
              find_named(kernel.inputs, "input", pair.substr(equals + 1)));
  }
  if (pairs.empty() && !kernel.inputs.empty()) {
    const auto gather = std::ranges::find(kernel.inputs, true, &brook::Stream::gather);
    add_feeds(feeds, kernel.body, kernel.outputs[0], gather == kernel.inputs.end() ? kernel.inputs[0] : *gather);
  }
  return feeds;
}

Outcome run_stencil(const brook::Kernel& kernel, const Problem& problem, const fabric::Machine& machine,
                    const Options& options, const fabric::RunOptions& run_options) {
  const Body& body = kernel.body;
  if (problem.steps < 1 || (kernel.reduces && problem.steps > 1))
    refuse("'{}' cannot run {} steps", body.name, problem.steps);
  const fabric::Mesh mesh = options.mesh ? *options.mesh : choose_mesh(body, problem.size, machine);
  const Tiling tiling =
      kernel.reduces ? tiling_to_reduce(problem.size, mesh) : Tiling(problem.size, mesh, problem.boundary);
  fabric::require_room(mesh, run_options.host);
  require_pe_room(body, tiling, kernel.reduces, machine);
  // A check that needs the whole stream is made once, not on every rank.
  const bool gathers = options.gather || kernel.reduces || band_rows(body, problem) == problem.size.y;
  require_host_room(body, tiling, kernel.reduces, gathers, run_options.host.ranks);

  Outcome outcome{.tile = tiling.box({0, 0}).size};
  outcome.core = find_named(cores(), "core", options.core).compile(body, options.core_options);
  if (kernel.reduces) {
    outcome.result =
        fabric::simulate(*make_reduce_program(*outcome.core, problem, tiling, machine), mesh, machine, run_options);
    if (outcome.result.has_outputs) outcome.outputs = grids_of_cell(body.outputs, outcome.result.outputs.at(0).words);
    return outcome;
  }
  outcome.exchanged_sums = options.core_options.partial_sums && options.core == "scalar";
  const auto program = outcome.exchanged_sums
                           ? make_sums_program(body, problem, tiling, machine)
                           : make_halo_program(*outcome.core, problem, tiling, machine, options.every_tile);
  outcome.slabs = program->slabs();
  fabric::RunOptions chosen = run_options;
  chosen.gather_outputs = gathers;
  outcome.result = fabric::simulate(*program, mesh, machine, chosen);
  if (!gathers) outcome.tiles = program->patches(outcome.result.outputs);
  if (gathers && outcome.result.has_outputs) outcome.outputs = program->gather(std::move(outcome.result.outputs));
  return outcome;
}

bool verify(const brook::Kernel& kernel, const Problem& problem, const Options& options, const Outcome& outcome) {
  if (kernel.reduces) {
    return !outcome.result.has_outputs || check_reduction(kernel.body, problem, outcome.outputs, outcome.result.mesh);
  }
  std::vector<Patch> whole;
  whole.reserve(outcome.outputs.size());
  for (const Grid& grid : outcome.outputs) {
    whole.push_back({static_cast<std::uint32_t>(whole.size()), grid.box, grid.words.data()});
  }
  return check_stencil(kernel, problem, whole.empty() ? outcome.tiles : whole,
                       options.core_options.reorder || options.core_options.partial_sums);
}

}  // namespace wafersim::stencil
