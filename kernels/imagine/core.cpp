#include "kernels/imagine/core.hpp"

#include <algorithm>
#include <utility>

#include "engine/memory.hpp"
#include "fabric/imagine/simulator.hpp"
#include "mapping/ir/evaluate.hpp"

namespace wafersim::imagine {
namespace {

using fabric::imagine::Stream;
using fabric::imagine::Value;
using stencil::Box;
using stencil::Point;

class Arithmetic final : public fabric::imagine::Semantics {
 public:
  explicit Arithmetic(const Kernel& kernel) : functions_(kernel.functions) {}

  void compute(std::uint32_t function, const Value* a, const Value* b, const Value* c,
               std::span<Value> results) const override {
    const ir::Operation operation = functions_[function];
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = ir::evaluate(operation, a[i], b[i], c[i]);
  }

 private:
  const std::vector<ir::Operation>& functions_;
};

bool is_inside(Point cell, Box box) {
  const Point end = box.end();
  return cell.x >= box.first.x && cell.y >= box.first.y && cell.z >= box.first.z && cell.x < end.x && cell.y < end.y &&
         cell.z < end.z;
}

/// The cell of each element: the tile's lines one after another, each after its lead.
std::vector<Point> elements(Box box, const Streams& streams) {
  const int axis = streams.axis;
  const int length = std::exchange(box.size[axis], 1);
  std::vector<Point> cells;
  cells.reserve(box.cells() * (length + streams.lead));
  box.for_each([&](Point cell) {
    for (cell[axis] -= streams.lead; cell[axis] < box.first[axis] + length; ++cell[axis]) cells.push_back(cell);
  });
  return cells;
}

/// Elements that no output depends on may lie outside the halo: they are zeros.
Stream lay_out(const Row& row, const std::vector<Point>& cells, std::size_t length, const stencil::Tile& tile) {
  Stream stream(length);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Point cell = cells[i] + row.offset;
    if (row.is_index) {
      stream[i] = static_cast<std::uint32_t>(cell[static_cast<int>(row.source)]);
    } else if (const stencil::Grid& grid = tile.inputs[row.source]; is_inside(cell, grid.box)) {
      stream[i] = grid.at(cell);
    }
  }
  return stream;
}

Sums sums_allowed(const stencil::CoreOptions& options) {
  return options.partial_sums ? Sums::partial : options.reorder ? Sums::reordered : Sums::as_written;
}

class ImagineCore final : public stencil::TileCore {
 public:
  ImagineCore(const stencil::Body& body, const stencil::CoreOptions& options)
      : architecture_(options.machine),
        compiled_(compile(body, sums_allowed(options), options.imagine, architecture_)) {}

  stencil::TileResult run(const stencil::Tile& tile) const override { return run_tile(compiled_, architecture_, tile); }
  const stencil::Body& body() const override { return compiled_.body; }
  std::string listing(Point /*size*/) const override { return imagine::listing(compiled_, architecture_); }

  std::vector<stencil::Fact> facts(Point /*size*/) const override {
    static constexpr std::array carried{"inputs", "partial sums, with inputs sent", "partial sums"};
    const Kernel& kernel = compiled_.kernel;
    const auto& [loop, schedule, files, pressure, scratchpad_words] = kernel.allocation;
    const auto count = [&loop = loop](Action action) -> std::int64_t {
      return std::ranges::count(loop, action, &Op::action);
    };
    const auto use = [cycles = demand(loop, architecture_), interval = schedule.interval](UnitKind kind) {
      return cycles[static_cast<int>(kind)] / interval;
    };
    const auto whole = [](auto number) { return static_cast<std::int64_t>(number); };
    return {{"iteration_cycles", whole(schedule.interval)},
            {"unrolled", whole(kernel.copies)},
            {"stages", whole(stages(loop, schedule))},
            {"limit", kernel.limit},
            {"adder_use", use(UnitKind::adder)},
            {"multiplier_use", use(UnitKind::multiplier)},
            {"divider_use", use(UnitKind::divider)},
            {"communication_use", use(UnitKind::communicator)},
            {"scratchpad_use", use(UnitKind::scratchpad)},
            {"communications", count(Action::rotate)},
            {"carried", carried[static_cast<int>(compiled_.carry)]},
            {"carried_words", whole(stored_words(kernel.loop))},
            {"register_pressure", whole(pressure.fullest)},
            {"live_values", whole(pressure.total)},
            {"spill_loads", count(Action::load)},
            {"scratchpad_words", whole(scratchpad_words)},
            {"consolidation_passes", whole(compiled_.consolidation.size())}};
  }

 private:
  Architecture architecture_;
  Compiled compiled_;
};

}  // namespace

stencil::TileResult run_tile(const Compiled& compiled, const Architecture& architecture, const stencil::Tile& tile) {
  const std::size_t values = compiled.streams.rows.size() + compiled.body.outputs.size();
  engine::require_memory(1.0 * tile.box.cells() * (sizeof(Point) + values * sizeof(Value)), "an Imagine core's tile");
  const std::vector<Point> cells = elements(tile.box, compiled.streams);
  const std::size_t lanes = architecture.clusters;
  const std::size_t copies = compiled.kernel.copies;
  const std::size_t rounds = ((cells.size() - 1) / (lanes * copies) + 1) * copies;  // of an element for each cluster
  std::vector<Stream> streams;
  streams.reserve(compiled.streams.contents.size());
  for (const Row& row : compiled.streams.rows) streams.push_back(lay_out(row, cells, rounds * lanes, tile));

  stencil::TileResult result;
  const auto run_kernel = [&](const Kernel& kernel, const std::vector<int>& read) {
    std::vector<Stream> inputs;
    inputs.reserve(read.size());
    for (const int stream : read) inputs.push_back(std::move(streams[stream]));
    auto run = simulate(architecture, kernel.code, Arithmetic(kernel), inputs,
                        static_cast<std::int64_t>(rounds) / kernel.copies);
    result.cycles += run.cycles;
    return std::move(run.outputs);
  };
  for (std::size_t pass = 0; pass < compiled.consolidation.size(); ++pass) {
    streams.push_back(std::move(run_kernel(compiled.consolidation[pass], compiled.streams.merges[pass])[0]));
  }
  const std::vector<Stream> written = run_kernel(compiled.kernel, compiled.streams.inputs);

  for (std::size_t output = 0; output < compiled.body.outputs.size(); ++output) {
    stencil::Grid& grid = result.outputs.emplace_back(tile.box, compiled.body.outputs[output].type);
    const Stream& stream = written[output % written.size()];
    const std::size_t record = stream.size() / rounds;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (is_inside(cells[i], tile.box))
        grid.set(cells[i], stream[i / lanes * record + output / written.size() * lanes + i % lanes]);
    }
  }
  return result;
}

std::unique_ptr<stencil::TileCore> compile_core(const stencil::Body& body, const stencil::CoreOptions& options) {
  return std::make_unique<ImagineCore>(body, options);
}

}  // namespace wafersim::imagine
