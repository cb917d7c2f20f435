// From the front end's graph to the form that the passes rewrite.
#include <algorithm>
#include <numeric>
#include <utility>

#include "mapping/ir/rewriting.hpp"
#include "mapping/scad/passes.hpp"

namespace wafersim::scad {

namespace {

Operand operand_for(const ir::Function& function, ir::Value value) {
  return function[value].opcode() == ir::Opcode::constant ? Operand::immediate(function[value].immediate)
                                                          : Operand::of(value);
}

Instruction lower_instruction(const ir::Function& function, ir::Value value) {
  const ir::Instruction& source = function[value];
  Instruction instruction{.operation = source.operation};
  if (ir::info(source.opcode()).unit == ir::Unit::memory) instruction.kind = Instruction::Kind::access;
  if (source.opcode() != ir::Opcode::store) instruction.result = value;
  std::ranges::transform(source.operands, instruction.operands.begin(),
                         [&](ir::Value operand) { return operand_for(function, operand); });
  return instruction;
}

Block lower_block(const ir::Function& function, BlockId id) {
  const ir::Block& source = function.blocks[id];
  Block block{.parameters = source.phis, .successors = source.successors, .join = source.predecessors.size() > 1};
  for (const ir::Value value : source.body) block.body.push_back(lower_instruction(function, value));
  if (source.successors.size() == 2) {
    block.body.push_back({.kind = Instruction::Kind::branch, .operands = {operand_for(function, source.condition)}});
  } else if (source.successors.size() == 1) {
    const std::size_t edge = ir::predecessor_index(function, {id, source.successors[0]});
    for (const ir::Value phi : function.blocks[source.successors[0]].phis) {
      block.out.push_back(operand_for(function, function[phi].operands[edge]));
    }
  } else if (function.result != none) {
    block.body.push_back(Instruction::keep(result_slot, operand_for(function, function.result)));
  }
  return block;
}

/// The parameters that are live into the entry get their values from the scratch memory.
void load_parameters(const ir::Function& function, Block& entry) {
  std::vector<Instruction> loads;
  for (const Variable parameter : std::exchange(entry.live_in, {})) {
    loads.push_back(
        Instruction::dup(parameter, Operand::in_slot(first_parameter_slot + function[parameter].immediate)));
  }
  entry.body.insert(entry.body.begin(), loads.begin(), loads.end());
}

}  // namespace

void bypass_copies(ir::Function& function) {
  std::vector<ir::Value> origin(function.values.size());
  std::ranges::iota(origin, 0);
  const auto bypass = [&](ir::Value value) {
    const ir::Instruction& instruction = function[value];
    const ir::Opcode opcode = instruction.opcode();
    const bool copies = opcode == ir::Opcode::copy || opcode == ir::Opcode::zext || opcode == ir::Opcode::phi;
    if (!copies || instruction.operands.size() != 1) return false;
    origin[value] = origin[instruction.operands[0]];
    return true;
  };
  for (const BlockId block : ir::reverse_postorder(function)) {
    std::erase_if(function.blocks[block].phis, bypass);
    std::erase_if(function.blocks[block].body, bypass);
  }
  rename_uses(function, [&](ir::Value use) { return origin[use]; });
}

Code lower(const ir::Function& function) {
  const ir::LoopForest forest(function);
  ir::Liveness liveness(function);
  const std::vector<BlockId> order = loops_together(function, forest);
  std::vector<BlockId> place(function.blocks.size());
  for (BlockId at = 0; at < order.size(); ++at) place[order[at]] = at;

  Code code{.variables = static_cast<Variable>(function.values.size()),
            .slots = static_cast<Slot>(first_parameter_slot + function.parameters.size())};
  for (const BlockId id : order) {
    Block& block = code.blocks.emplace_back(lower_block(function, id));
    for (BlockId& successor : block.successors) successor = place[successor];
    if (forest.innermost[id] != none) block.depth = forest.loops[forest.innermost[id]].depth;
    block.live_in = std::move(liveness.in[id]);
    block.live_out = std::move(liveness.out[id]);
  }
  load_parameters(function, code.blocks[0]);
  return code;
}

}  // namespace wafersim::scad
