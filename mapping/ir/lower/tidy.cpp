#include "mapping/ir/lower/tidy.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mapping/ir/rewriting.hpp"

namespace wafersim::ir::lowering {
namespace {

/// Whether it may run where the program would not have run it.
bool is_harmless(const Instruction& it) {
  return info(it.opcode()).unit != Unit::memory && info(it.opcode()).unit != Unit::divide;
}

/// Blocks are in reverse postorder, so operands have found their place before their users.
void hoist(Function& function) {
  const LoopForest forest(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Value value : std::exchange(function.blocks[id].body, {})) {
      Instruction& it = function[value];
      if (is_harmless(it)) it.block = outermost_place(function, forest, it);
      function.blocks[it.block].body.push_back(value);
    }
  }
}

void merge_equal(Function& function) {
  Twins twins(function);
  std::vector<Value> same(function.values.size());
  std::iota(same.begin(), same.end(), 0);
  for (const Block& block : function.blocks) {
    for (const Value value : block.body) {
      Instruction& it = function[value];
      for (Value& operand : it.operands) operand = same[operand];
      if (const Value twin = is_harmless(it) ? twins.earlier(value) : none; twin != none) same[value] = twin;
    }
  }
  rename_uses(function, [&](Value use) { return same[use]; });
}

/// Parameters come first, then constants, then the blocks' values in order.
void drop_unused(Function& function) {
  std::vector<bool> needed = needed_values(function);
  for (const Parameter& parameter : function.parameters) needed[parameter.value] = true;
  std::vector<Instruction> old = std::exchange(function.values, {});
  std::vector<Value> renamed(old.size(), none);
  const auto keep = [&](Value value) {
    if (needed[value]) renamed[value] = function.add(old[value]);
    return renamed[value];
  };
  for (Parameter& parameter : function.parameters) parameter.value = keep(parameter.value);
  for (Value value = 0; value < old.size(); ++value) {
    if (old[value].opcode() == Opcode::constant) keep(value);
  }
  for (Block& block : function.blocks) {
    std::ranges::for_each(std::exchange(block.phis, {}), keep);
    std::ranges::for_each(std::exchange(block.body, {}), keep);
  }
  rename_uses(function, [&](Value use) { return renamed[use]; });
}

}  // namespace

void tidy(Function& function) {
  hoist(function);
  merge_equal(function);
  drop_unused(function);
}

}  // namespace wafersim::ir::lowering
