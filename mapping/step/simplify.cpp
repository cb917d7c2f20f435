#include "mapping/step/simplify.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "mapping/ir/evaluate.hpp"

namespace wafersim::step {
namespace {

using ir::Bits;
using ir::BlockId;
using ir::Opcode;
using ir::Value;

/// One sweep over the values, in an order that meets definitions before uses.
class ValueSweep {
 public:
  explicit ValueSweep(ir::Function& function) : function_(function), twins_(function), forest_(function) {}

  /// Returns whether it replaced a value.
  bool run() {
    for (Value value = 0; value < function_.values.size(); ++value) {
      if (!is_constant(function_[value])) continue;
      const auto [first, added] = constants_.try_emplace({function_[value].type(), function_[value].immediate}, value);
      if (!added) replaced_[value] = first->second;
    }
    const std::size_t constants = replaced_.size();
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      std::erase_if(function_.blocks[block].phis, [&](Value phi) { return replace(phi, only_source(phi)); });
      for (const Value value : std::exchange(function_.blocks[block].body, {})) visit(value);
    }
    rename_uses(function_, [&](Value use) { return resolve(use); });
    return replaced_.size() > constants;
  }

 private:
  Value resolve(Value value) const {
    for (auto found = replaced_.find(value); found != replaced_.end(); found = replaced_.find(value)) {
      value = found->second;
    }
    return value;
  }

  void resolve_operands(Value value) {
    for (Value& operand : function_[value].operands) operand = resolve(operand);
  }

  bool replace(Value value, Value by) { return by != ir::none && replaced_.emplace(value, by).second; }

  Value constant(ir::Type type, Bits bits) {
    const auto [found, added] = constants_.try_emplace({type, bits});
    if (added) found->second = function_.add_constant(type, bits);
    return found->second;
  }

  Value only_source(Value phi) {
    resolve_operands(phi);
    Value only = ir::none;
    for (const Value operand : function_[phi].operands) {
      if (operand == phi || operand == only) continue;
      if (only != ir::none) return ir::none;
      only = operand;
    }
    return only;
  }

  /// A value that already equals the instruction's, or none.
  Value fold(const ir::Instruction& it) {
    const std::vector<Value>& in = it.operands;
    const auto is = [&](int i, Bits bits) {
      return is_constant(function_[in[i]]) && function_[in[i]].immediate == bits;
    };
    if (std::ranges::all_of(in, [&](Value operand) { return is_constant(function_[operand]); })) {
      std::array<Bits, 3> bits{};
      std::ranges::transform(in, bits.begin(), [&](Value operand) { return function_[operand].immediate; });
      return constant(it.type(), evaluate(it.operation, bits[0], bits[1], bits[2]));
    }
    const auto without = [&](Bits identity) {
      if (is(1, identity)) return in[0];
      return ir::info(it.opcode()).commutative && is(0, identity) ? in[1] : ir::none;
    };
    switch (it.opcode()) {
      case Opcode::copy:
        return in[0];
      case Opcode::select:
        if (is(0, 0) || in[1] == in[2]) return in[2];
        return is(0, 1) ? in[1] : ir::none;
      case Opcode::index:
      case Opcode::add:
      case Opcode::sub:
      case Opcode::bit_or:
      case Opcode::bit_xor:
        return without(0);
      case Opcode::mul:
        return without(1);
      case Opcode::bit_and:
        return without(truncate(~Bits{0}, it.type()));
      default:
        return ir::none;
    }
  }

  void visit(Value value) {
    resolve_operands(value);
    if (!is_access(function_[value])) {
      if (replace(value, fold(ir::Instruction(function_[value])))) return;
      // Pure operations never trap, so they may leave a loop even from under a condition.
      function_[value].block = outermost_place(function_, forest_, function_[value]);
      if (replace(value, twins_.earlier(value))) return;
    }
    function_.blocks[function_[value].block].body.push_back(value);
  }

  ir::Function& function_;
  ir::Twins twins_;
  ir::LoopForest forest_;
  std::map<Value, Value> replaced_;
  std::map<std::pair<ir::Type, Bits>, Value> constants_;
};

void drop_unused(ir::Function& function) {
  const std::vector<bool> used = needed_values(function);
  for (ir::Block& block : function.blocks) {
    std::erase_if(block.phis, [&](Value value) { return !used[value]; });
    std::erase_if(block.body, [&](Value value) { return !used[value]; });
  }
}

bool fold_branches(ir::Function& function) {
  bool folded = false;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    ir::Block& block = function.blocks[id];
    if (block.condition == ir::none || !is_constant(function[block.condition])) continue;
    const auto untaken = block.successors.begin() + (function[block.condition].immediate != 0 ? 1 : 0);
    detach(function, {id, *untaken});
    block.successors.erase(untaken);
    block.condition = ir::none;
    folded = true;
  }
  return folded;
}

/// Drops the blocks that cannot be reached, and numbers the rest in reverse postorder.
void renumber_blocks(ir::Function& function) {
  const std::vector<BlockId> order = ir::reverse_postorder(function);
  std::vector<BlockId> number(function.blocks.size(), ir::none);
  for (BlockId i = 0; i < order.size(); ++i) number[order[i]] = i;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (number[id] != ir::none) continue;
    for (const BlockId successor : function.blocks[id].successors) detach(function, {id, successor});
  }
  std::vector<ir::Block> blocks;
  for (const BlockId id : order) {
    ir::Block& block = blocks.emplace_back(std::move(function.blocks[id]));
    for (BlockId& other : block.predecessors) other = number[other];
    for (BlockId& other : block.successors) other = number[other];
    for (const Value value : block.phis) function[value].block = number[id];
    for (const Value value : block.body) function[value].block = number[id];
  }
  function.blocks = std::move(blocks);
}

void join_chains(ir::Function& function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    ir::Block& block = function.blocks[id];
    while (block.successors.size() == 1 && function.blocks[block.successors[0]].predecessors.size() == 1) {
      const BlockId follower = block.successors[0];
      const ir::Block next = std::exchange(function.blocks[follower], {});
      for (const Value phi : next.phis) turn_into_copy(function[phi], function[phi].operands[0]);
      block.body.insert(block.body.end(), next.phis.begin(), next.phis.end());
      block.body.insert(block.body.end(), next.body.begin(), next.body.end());
      block.condition = next.condition;
      block.successors = next.successors;
      for (const BlockId after : next.successors) {
        std::ranges::replace(function.blocks[after].predecessors, follower, id);
      }
    }
  }
}

}  // namespace

void simplify_values(ir::Function& function) {
  while (ValueSweep(function).run()) continue;
  drop_unused(function);
}

void simplify(ir::Function& function) {
  do {
    renumber_blocks(function);
    join_chains(function);
    renumber_blocks(function);
    simplify_values(function);
  } while (fold_branches(function));
}

void detach(ir::Function& function, ir::Edge edge) {
  const auto index = static_cast<std::ptrdiff_t>(ir::predecessor_index(function, edge));
  ir::Block& block = function.blocks[edge.to];
  block.predecessors.erase(block.predecessors.begin() + index);
  for (const Value phi : block.phis) function[phi].operands.erase(function[phi].operands.begin() + index);
}

void turn_into_copy(ir::Instruction& instruction, Value source) {
  instruction.operation = {Opcode::copy, instruction.type()};
  instruction.operands = {source};
}

std::vector<Value> accesses_in(const ir::Function& function, const ir::Loop& loop) {
  std::vector<Value> found;
  for (const BlockId block : loop.blocks) {
    std::ranges::copy_if(function.blocks[block].body, std::back_inserter(found),
                         [&](Value value) { return is_access(function[value]); });
  }
  return found;
}

}  // namespace wafersim::step
