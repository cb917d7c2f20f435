// Static single information form, which confines each variable to one block, and the discards that balance branches.
#include <algorithm>
#include <numeric>

#include "mapping/scad/passes.hpp"

namespace wafersim::scad {

void to_ssi(Code& code) {
  // A buffer cannot know which way a branch will go, so each side receives all that either needs.
  for (const Block& block : code.blocks) {
    if (block.successors.size() != 2) continue;
    for (const BlockId successor : block.successors) code.blocks[successor].live_in = block.live_out;
  }
  for (Block& block : code.blocks) {
    if (block.successors.empty()) continue;
    for (const Variable variable : code.blocks[block.successors[0]].live_in) block.out.push_back(Operand::of(variable));
  }

  std::vector<Variable> local(code.variables);
  std::ranges::iota(local, 0);
  const auto rename = [&](Operand& operand) {
    if (operand.is_variable()) operand.value = local[operand.value];
  };
  for (Block& block : code.blocks) {
    for (const Variable variable : block.live_in) block.parameters.push_back(local[variable] = code.add_variable());
    for (Instruction& instruction : block.body) std::ranges::for_each(instruction.operands, rename);
    std::ranges::for_each(block.out, rename);
    block.live_in = block.live_out = {};
  }
}

void balance(Code& code) {
  std::vector<bool> used(code.variables);
  const auto use = [&](const Operand& operand) {
    if (operand.is_variable()) used[operand.value] = true;
  };
  for (Block& block : code.blocks) {
    for (const Instruction& instruction : block.body) std::ranges::for_each(instruction.operands, use);
    std::ranges::for_each(block.out, use);
    std::vector<Instruction> discards;
    for (const Variable parameter : block.parameters) {
      if (!used[parameter])
        discards.push_back({.kind = Instruction::Kind::discard, .operands = {Operand::of(parameter)}});
    }
    block.body.insert(block.body.begin(), discards.begin(), discards.end());
  }
}

}  // namespace wafersim::scad
