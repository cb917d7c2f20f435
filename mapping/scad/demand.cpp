#include "mapping/scad/demand.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace wafersim::scad {

namespace {

constexpr std::int64_t unused = Demand::after_loop << 20;

void note_local_uses(const Block& block, Demand& demand) {
  for (std::size_t at = 0; at < block.body.size(); ++at) {
    const Instruction& instruction = block.body[at];
    for (const Operand& operand : instruction.operands) {
      if (!operand.is_variable()) continue;
      demand.copies[operand.value] += operand.rest == none ? 1 : 2;
      if (instruction.kind != Instruction::Kind::discard) demand.due[operand.value] = static_cast<std::int64_t>(at);
    }
  }
  for (const Operand& operand : block.out) {
    if (operand.is_variable()) demand.copies[operand.value] = 1;
  }
}

/// Calls `visit(block, successor, variable, parameter)` for each variable that crosses an edge, last block first.
void for_each_crossing(const Code& code, const auto& visit) {
  for (auto block = code.blocks.rbegin(); block != code.blocks.rend(); ++block) {
    for (const BlockId id : block->successors) {
      const Block& successor = code.blocks[id];
      for (std::size_t i = 0; i < std::min(block->out.size(), successor.parameters.size()); ++i) {
        if (block->out[i].is_variable()) visit(*block, successor, block->out[i].value, successor.parameters[i]);
      }
    }
  }
}

void agree_on_copies(const Code& code, std::vector<std::uint8_t>& copies) {
  std::vector<Variable> leader(code.variables);
  std::ranges::iota(leader, 0);
  const auto find = [&](Variable variable) {
    while (leader[variable] != variable) variable = leader[variable] = leader[leader[variable]];
    return variable;
  };
  for_each_crossing(code, [&](const Block&, const Block&, Variable variable, Variable parameter) {
    const Variable kept = find(variable);
    const Variable merged = find(parameter);
    leader[merged] = kept;
    copies[kept] = std::max(copies[kept], copies[merged]);
  });
  for (Variable variable = 0; variable < code.variables; ++variable) copies[variable] = copies[find(variable)];
}

void follow_edges(const Code& code, Demand& demand) {
  for (bool changed = true; std::exchange(changed, false);) {
    for_each_crossing(code, [&](const Block& block, const Block& successor, Variable variable, Variable parameter) {
      std::int64_t due = demand.due[parameter] + std::ssize(block.body) + 1;
      if (successor.depth < block.depth) due += Demand::after_loop * (block.depth - successor.depth);

      if (due >= demand.due[variable]) return;
      demand.due[variable] = due;
      demand.heir[variable] = parameter;
      changed = true;
    });
  }
}

}  // namespace

Demand::Demand(const Code& code) : copies(code.variables), due(code.variables, unused), heir(code.variables, none) {
  for (const Block& block : code.blocks) note_local_uses(block, *this);
  agree_on_copies(code, copies);
  follow_edges(code, *this);
}

}  // namespace wafersim::scad
