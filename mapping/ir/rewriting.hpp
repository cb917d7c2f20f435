// What the passes that rewrite a function share: its uses, its invariants, its repeats and what it needs.
#pragma once

#include <map>
#include <tuple>

#include "mapping/ir/control_flow.hpp"

namespace wafersim::ir {

inline bool is_constant(const Instruction& it) { return it.opcode() == Opcode::constant; }
inline bool is_store(const Instruction& it) { return it.opcode() == Opcode::store; }
inline bool is_access(const Instruction& it) { return it.opcode() == Opcode::load || is_store(it); }

inline bool defined_in(const LoopForest& forest, std::uint32_t loop, const Instruction& it) {
  return it.block != none && forest.contains(loop, it.block);
}

/// Replaces each operand and condition, and the result, by what `rename` gives for it.
template <class Rename>
void rename_uses(Function& function, Rename rename) {
  for (Block& block : function.blocks) {
    for (const auto* values : {&block.phis, &block.body}) {
      for (const Value value : *values) {
        for (Value& operand : function[value].operands) operand = rename(operand);
      }
    }
    if (block.condition != none) block.condition = rename(block.condition);
  }
  if (function.result != none) function.result = rename(function.result);
}

/// The block outside all loops that leave an instruction's operands unchanged; its own, if there is no such loop.
BlockId outermost_place(const Function& function, const LoopForest& forest, const Instruction& it);

/// Marks the given values and all that they are computed from.
std::vector<bool> reached_from(const Function& function, std::vector<Value> pending);

/// Marks the values that lead to a store, a branch or the result.
std::vector<bool> needed_values(const Function& function);

/// Finds the operations that repeat earlier ones.
class Twins {
 public:
  /// The function must outlive it, and keep its edges.
  explicit Twins(Function& function) : function_(function), dominators_(function) {}

  /// An equal value that is available where this one is; or none, and then this one is remembered.
  Value earlier(Value value);

 private:
  Function& function_;
  Dominators dominators_;
  std::map<std::tuple<Opcode, Type, Type, std::vector<Value>>, std::vector<Value>> seen_;
};

}  // namespace wafersim::ir
