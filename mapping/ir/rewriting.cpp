#include "mapping/ir/rewriting.hpp"

#include <algorithm>

namespace wafersim::ir {

BlockId outermost_place(const Function& function, const LoopForest& forest, const Instruction& it) {
  BlockId place = it.block;
  for (auto loop = forest.innermost[place]; loop != none; loop = forest.loops[loop].parent) {
    const auto inside = [&](Value operand) { return defined_in(forest, loop, function[operand]); };
    if (forest.loops[loop].preheader == none || std::ranges::any_of(it.operands, inside)) break;
    place = forest.loops[loop].preheader;
  }
  return place;
}

std::vector<bool> reached_from(const Function& function, std::vector<Value> pending) {
  std::vector<bool> reached(function.values.size());
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (reached[value]) continue;
    reached[value] = true;
    pending.insert(pending.end(), function[value].operands.begin(), function[value].operands.end());
  }
  return reached;
}

std::vector<bool> needed_values(const Function& function) {
  std::vector<Value> roots;
  if (function.result != none) roots.push_back(function.result);
  for (const Block& block : function.blocks) {
    if (block.condition != none) roots.push_back(block.condition);
    std::ranges::copy_if(block.body, std::back_inserter(roots), [&](Value value) { return is_store(function[value]); });
  }
  return reached_from(function, std::move(roots));
}

Value Twins::earlier(Value value) {
  const Instruction& it = function_[value];
  std::vector<Value>& twins = seen_[{it.opcode(), it.type(), it.operation.from, it.operands}];
  for (const Value twin : twins) {
    if (!dominators_.dominates(function_[twin].block, it.block)) continue;
    function_[twin].no_signed_wrap &= it.no_signed_wrap;
    return twin;
  }
  twins.push_back(value);
  return none;
}

}  // namespace wafersim::ir
