#include "mapping/stencil/evaluator.hpp"

#include <algorithm>

#include "engine/error.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::stencil {
namespace {

constexpr std::uint32_t most_registers = 8192;
/// The registers live on the stack, and take this many values in all.
constexpr int scratch_values = 2 * most_registers;
constexpr int most_chunk_cells = 512;

/// Gives each node a register when it is first needed, and takes it back after its last use.
class StepWriter {
 public:
  explicit StepWriter(const Body& body) : body_(body), last_use_(body.nodes.size()), home_(body.nodes.size(), none) {
    for (NodeId id = 0; id < body.nodes.size(); ++id) {
      for (unsigned i = 0; i < body.nodes[id].operand_count(); ++i) last_use_[body.nodes[id].operands[i]] = id;
    }
    for (const NodeId result : body.results) last_use_[result] = none;
  }

  /// Returns the node's register.
  std::uint32_t write(NodeId id) {
    if (home_[id] != none) return home_[id];
    const Node& node = body_.nodes[id];
    Evaluator::Step step{node};
    for (unsigned i = 0; i < 3 && node.kind == Node::Kind::operation; ++i) {
      const NodeId operand = node.operands[i < node.operand_count() ? i : 0];
      step.node.operands[i] = write(operand);
      step.operand_types[i] = body_.nodes[operand].type();
      step.loop = loop_for(node.operation);
    }
    if (spare_.empty()) spare_.push_back(registers++);
    home_[id] = step.result = spare_.back();
    spare_.pop_back();
    for (unsigned i = 0; i < node.operand_count(); ++i) {
      if (last_use_[node.operands[i]] != id) continue;
      last_use_[node.operands[i]] = none;
      spare_.push_back(home_[node.operands[i]]);
    }
    steps.push_back(step);
    return step.result;
  }

  std::vector<Evaluator::Step> steps;
  std::uint32_t registers = 0;

 private:
  static constexpr std::uint32_t none = ~0U;

  const Body& body_;
  std::vector<NodeId> last_use_;
  std::vector<std::uint32_t> home_;
  std::vector<std::uint32_t> spare_;
};

void fill_leaf(const Node& node, Box chunk, Point origin, Word* values) {
  if (node.kind == Node::Kind::index) {
    chunk.for_each([&](Point cell) { *values++ = (cell + origin)[static_cast<int>(node.immediate)]; });
  } else if (words_of(node.type()) == 1) {
    std::fill_n(values, chunk.cells(), static_cast<Word>(node.immediate));
  } else {
    for (std::int64_t i = 0; i < chunk.cells(); ++i) store(values, i, node.immediate);
  }
}

/// Reads whole grids, with no notion of tiles or halos.
class GridReader final : public TapReader {
 public:
  GridReader(const Body& body, std::span<const Grid> inputs, Boundary boundary)
      : body_(body), inputs_(inputs), boundary_(boundary) {}

  const Word* read(std::size_t tap, const Box& cells, Word* scratch) const override {
    const Grid& grid = inputs_[body_.taps[tap].input];
    const Box wanted{cells.first + body_.taps[tap].offset, cells.size};
    if (intersect(grid.box, wanted) == wanted && grid.box.is_consecutive(wanted)) return grid.address(wanted.first);
    // A line at a time along the innermost axis: what is within the grid at once, and the rest cell by cell.
    const int axis = grid.box.size.z > 1 || wanted.size.z > 1 ? 2 : 0;
    Box starts = wanted;
    starts.size[axis] = 1;
    starts.for_each([&](Point cell) {
      for (const std::int32_t end = wanted.end()[axis]; cell[axis] < end;) {
        const bool within = cell[axis] >= grid.box.first[axis] && cell[axis] < grid.box.end()[axis];
        const std::int32_t count = within ? std::min(end, grid.box.end()[axis]) - cell[axis] : 1;
        copy(grid, cell, count * words_of(grid.type), scratch + wanted.index(cell) * words_of(grid.type));
        cell[axis] += count;
      }
    });
    return scratch;
  }

 private:
  void copy(const Grid& grid, Point cell, int words, Word* to) const {
    const auto source = resolve(cell - grid.box.first, grid.box.size, boundary_);
    source ? std::copy_n(grid.address(*source + grid.box.first), words, to) : std::fill_n(to, words, 0);
  }

  const Body& body_;
  std::span<const Grid> inputs_;
  Boundary boundary_;
};

}  // namespace

Evaluator::Evaluator(const Body& body) {
  StepWriter writer(body);
  for (NodeId id = 0; id < body.nodes.size(); ++id) {
    if (body.nodes[id].kind == Node::Kind::operation) writer.write(id);
  }
  for (const NodeId result : body.results)
    results_.push_back({.node = body.nodes[result], .result = writer.write(result)});
  if (writer.registers > most_registers) refuse("'{}' keeps more than {} values at once", body.name, most_registers);
  steps_ = std::move(writer.steps);
  chunk_cells_ = std::min<int>(most_chunk_cells, scratch_values / std::max(writer.registers, 1U));
}

void Evaluator::run(Box part, Box whole, Point origin, const TapReader& taps, std::span<Word* const> outputs) const {
  // Chunks are as large as the registers allow, and consecutive within `whole`.
  Point size{1, 1, std::min(part.size.z, chunk_cells_)};
  if (part.cells() <= chunk_cells_ && part == whole) return run_chunk(part, 0, origin, taps, outputs);
  if (size.z == whole.size.z) size.x = std::min(part.size.x, chunk_cells_ / size.z);
  if (size.z == whole.size.z && size.x == whole.size.x) size.y = chunk_cells_ / (size.x * size.z);
  const Point end = part.end();
  for (Point at = part.first; at.y < end.y; at.y += size.y) {
    for (at.x = part.first.x; at.x < end.x; at.x += size.x) {
      for (at.z = part.first.z; at.z < end.z; at.z += size.z) {
        run_chunk(intersect({at, size}, part), whole.index(at), origin, taps, outputs);
      }
    }
  }
}

void Evaluator::run_chunk(const Box& chunk, std::int64_t first, Point origin, const TapReader& taps,
                          std::span<Word* const> outputs) const {
  alignas(64) std::array<Word, 2 * scratch_values> scratch;
  std::array<const Word*, most_registers> values;
  const auto count = static_cast<int>(chunk.cells());
  for (const Step& step : steps_) {
    Word* home = scratch.data() + std::size_t{step.result} * 2 * count;
    const auto [a, b, c] = step.node.operands;
    values[step.result] = home;
    if (step.loop != nullptr) {
      step.loop(step, home, values[a], values[b], values[c], count);
    } else if (step.node.kind == Node::Kind::tap) {
      values[step.result] = taps.read(step.node.immediate, chunk, home);
    } else {
      fill_leaf(step.node, chunk, origin, home);
    }
  }
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const int words = words_of(results_[i].node.type());
    std::copy_n(values[results_[i].result], count * words, outputs[i] + first * words);
  }
}

void evaluate_directly(const Body& body, std::span<const Grid> inputs, Boundary boundary, std::span<Grid> outputs) {
  evaluate_directly(body, Evaluator(body), inputs, boundary, outputs, outputs[0].box.end().y);
}

void evaluate_directly(const Body& body, const Evaluator& evaluator, std::span<const Grid> inputs, Boundary boundary,
                       std::span<Grid> outputs, std::int32_t height) {
  std::vector<Word*> words;
  words.reserve(outputs.size());
  for (Grid& output : outputs) words.push_back(output.words.data());
  const GridReader reader(body, inputs, boundary);
  const Box box = outputs[0].box;
  const std::int64_t grain = 1 + (1 << 16) / (box.cells() / box.size.y);
  sparse::for_ranges(box.size.y, grain, [&](std::int64_t begin, std::int64_t end) {
    Box part = box;
    part.first.y += static_cast<std::int32_t>(begin);
    part.size.y = static_cast<std::int32_t>(end - begin);
    for (const std::int32_t turn : {-height, 0, height}) {
      const Box rows = intersect(part, {{box.first.x, turn, box.first.z}, {box.size.x, height, box.size.z}});
      if (!rows.empty()) evaluator.run(rows, box, {0, -turn, 0}, reader, words);
    }
  });
}

std::vector<Grid> grids_for(std::span<const Plane> planes, Box box) {
  std::vector<Grid> grids;
  grids.reserve(planes.size());
  for (const Plane& plane : planes) grids.emplace_back(box, plane.type);
  return grids;
}

}  // namespace wafersim::stencil
