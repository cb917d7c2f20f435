#include "mapping/step/lowering.hpp"

#include <algorithm>

#include "mapping/ir/rewriting.hpp"
#include "mapping/step/induction.hpp"

namespace wafersim::step {
namespace {

using ir::BlockId;
using ir::Value;

class Lowering {
 public:
  Lowering(const ir::Function& function, const ir::LoopForest& forest, const std::map<Value, AddressMode>& modes,
           std::span<const Nest> nests)
      : function_(function),
        forest_(forest),
        modes_(modes),
        nests_(nests),
        order_(loops_together(function, forest)),
        position_(order_.size()),
        op_index_(function.values.size()),
        nest_of_(forest.loops.size(), ir::none) {
    for (std::uint32_t i = 0; i < order_.size(); ++i) position_[order_[i]] = i;
    for (std::uint32_t nest = 0; nest < nests.size(); ++nest) {
      for (const Level& level : nests[nest].levels) nest_of_[level.loop] = nest;
    }
  }

  Lowered run() {
    Lowered lowered;
    Program& program = lowered.program;
    program.shared_registers = function_.values.size();
    program.start.target = {Target::Kind::configuration, 0};
    for (std::uint32_t i = 0; i < function_.parameters.size(); ++i) {
      program.start.writes.push_back({function_.parameters[i].value, Operand::reg(i)});
    }
    for (const BlockId block : order_) program.configurations.push_back(configuration(block));
    for (const Nest& nest : nests_) program.forks.push_back(fork(nest));
    for (std::uint32_t loop = 0; loop < forest_.loops.size(); ++loop) {
      if (forest_.loops[loop].blocks.size() > 1) continue;
      TightLoop& tight = lowered.tight_loops[position_[forest_.loops[loop].header]] = {loop};
      if (const auto test = find_test(function_, forest_, loop)) tight.counter = counter(*test, test->phi);
    }
    return lowered;
  }

 private:
  /// A value as block `from` sees it. Zero extension changes no bit, and takes no PE.
  Operand operand(Value value, BlockId from = ir::none) const {
    while (function_[value].opcode() == Opcode::zext) value = function_[value].operands[0];
    const ir::Instruction& it = function_[value];
    if (is_constant(it)) return Operand::constant(it.immediate);
    const bool local = from != ir::none && it.block == from && it.opcode() != Opcode::phi;
    return local ? Operand::result(op_index_[value]) : Operand::reg(value);
  }

  Op op(Value value) const {
    const ir::Instruction& it = function_[value];
    Op made{.operation = it.operation, .value = value, .line = it.location.line};
    for (std::size_t i = 0; i < it.operands.size(); ++i) made.ports[i].operand = operand(it.operands[i], it.block);
    if (!made.is_access()) return made;
    made.scale = modes_.at(value).scale;
    made.offset = modes_.at(value).offset;
    made.object = it.base;
    if (made.is_load()) made.ports[data_port] = {};
    const ir::Instruction& guard = function_[it.operands[guard_port]];
    if (is_constant(guard) && guard.immediate != 0) made.ports[guard_port] = {};
    if (guard.opcode() == Opcode::bit_xor && operand(guard.operands[1]) == Operand::constant(1)) {
      made.ports[guard_port].operand = operand(guard.operands[0], it.block);
      made.when = false;
    }
    return made;
  }

  void write_phis(Exit& exit, ir::Edge edge, BlockId seen_from) const {
    const std::size_t index = ir::predecessor_index(function_, edge);
    for (const Value phi : function_.blocks[edge.to].phis) {
      exit.writes.push_back({phi, operand(function_[phi].operands[index], seen_from)});
    }
  }

  /// The loop that `block` heads or ends, if threads take its place; or none.
  std::uint32_t threaded_loop(BlockId block, BlockId ir::Loop::* role) const {
    const std::uint32_t loop = forest_.innermost[block];
    return loop != ir::none && nest_of_[loop] != ir::none && forest_.loops[loop].*role == block ? loop : ir::none;
  }

  bool is_outermost(std::uint32_t loop) const { return nests_[nest_of_[loop]].levels.front().loop == loop; }

  Exit jump(BlockId from, BlockId to) const {
    Exit exit{.target = {Target::Kind::configuration, position_[to]}};
    for (const Value value : function_.blocks[from].body) {
      if (function_[value].opcode() != Opcode::zext) exit.writes.push_back({value, operand(value, from)});
    }
    const std::uint32_t loop = threaded_loop(to, &ir::Loop::header);
    if (loop == ir::none) {
      write_phis(exit, {from, to}, from);
    } else if (is_outermost(loop)) {
      exit.target = {Target::Kind::fork, nest_of_[loop]};
    }
    return exit;
  }

  std::vector<Exit> exits(BlockId id) const {
    const ir::Block& block = function_.blocks[id];
    if (const std::uint32_t loop = threaded_loop(id, &ir::Loop::latch); loop != ir::none) {
      return {is_outermost(loop) ? Exit{.target = {Target::Kind::join}} : jump(id, forest_.loops[loop].exits[0].to)};
    }
    if (block.successors.empty()) {
      return {{.writes = {{0, function_.result == ir::none ? Operand::constant(0) : operand(function_.result, id)}}}};
    }
    std::vector<Exit> all;
    all.reserve(block.successors.size());
    for (const BlockId successor : block.successors) all.push_back(jump(id, successor));
    if (block.condition != ir::none) all.front().condition = operand(block.condition, id);
    return all;
  }

  Configuration configuration(BlockId id) {
    Configuration block;
    for (const Value value : function_.blocks[id].body) {
      if (function_[value].opcode() == Opcode::zext) continue;
      op_index_[value] = block.ops.size();
      block.ops.push_back(op(value));
    }
    block.exits = exits(id);
    for (auto loop = forest_.innermost[id]; loop != ir::none; loop = forest_.loops[loop].parent) {
      block.threaded |= nest_of_[loop] != ir::none;
      ++block.depth;
    }
    return block;
  }

  Counter counter(const LoopTest& test, Value start) const {
    return {operand(start),   operand(test.bound), function_[test.phi].type(), test.offset,
            test.stride.step, test.compare,        test.bound_first,           test.when};
  }

  void add_dimension(Fork& fork, const Level& level) const {
    const auto slopes = [&](Value phi) {
      return level.start_slopes.contains(phi) ? level.start_slopes.at(phi) : Slopes{};
    };
    const ir::Loop& loop = forest_.loops[level.loop];
    const auto dimension = static_cast<std::uint32_t>(fork.dimensions.size());
    const LoopTest test = find_test(function_, forest_, level.loop).value();
    Counter& added = fork.dimensions.emplace_back(counter(test, test.stride.start));
    added.start_slopes = slopes(test.phi);
    added.bound_slopes = level.bound_slopes;
    added.guarded = level.guarded;
    for (const Value phi : function_.blocks[loop.header].phis) {
      const Stride stride = find_stride(function_, loop, phi).value();
      fork.inductions.push_back(
          {phi, operand(stride.start), stride.step, function_[phi].type(), dimension, slopes(phi)});
    }
  }

  Fork fork(const Nest& nest) const {
    const ir::Loop& outermost = forest_.loops[nest.levels.front().loop];
    Fork made{.footprints = nest.footprints, .entry = position_[outermost.header]};
    for (const Level& level : nest.levels) add_dimension(made, level);
    made.next.target = {Target::Kind::configuration, position_[outermost.exits[0].to]};
    write_phis(made.next, outermost.exits[0], ir::none);
    return made;
  }

  const ir::Function& function_;
  const ir::LoopForest& forest_;
  const std::map<Value, AddressMode>& modes_;
  std::span<const Nest> nests_;
  std::vector<BlockId> order_;
  std::vector<std::uint32_t> position_;  ///< of each block in `order_`
  std::vector<std::uint32_t> op_index_;  ///< of each value in its block
  std::vector<std::uint32_t> nest_of_;   ///< by loop
};

}  // namespace

Lowered lower(const ir::Function& function, const ir::LoopForest& forest, const std::map<Value, AddressMode>& modes,
              std::span<const Nest> nests) {
  return Lowering(function, forest, modes, nests).run();
}

}  // namespace wafersim::step
