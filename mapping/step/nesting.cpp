#include "mapping/step/nesting.hpp"

#include <algorithm>

#include "mapping/step/induction.hpp"
#include "mapping/step/simplify.hpp"

namespace wafersim::step {
namespace {

/// Operations between a nest's counters and a bound.
constexpr int deepest_bound = 8;

class LevelFinder {
 public:
  LevelFinder(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine, const Nest& nest,
              std::uint32_t inner)
      : function_(function),
        forest_(forest),
        affine_(affine),
        nest_(nest),
        top_(nest.levels.front().loop),
        outer_(nest.levels.back().loop),
        inner_(inner) {}

  std::optional<Level> find(Dependences& dependences) const {
    Level level{inner_};
    const ir::Loop& loop = forest_.loops[inner_];
    if (!find_slopes(find_test(function_, forest_, inner_)->bound, level.bound_slopes)) return std::nullopt;
    for (const ir::Value phi : function_.blocks[loop.header].phis) {
      if (!find_slopes(find_stride(function_, loop, phi)->start, level.start_slopes[phi])) return std::nullopt;
    }
    for (const ir::BlockId block : forest_.loops[outer_].blocks) {
      const bool branches = function_.blocks[block].condition != ir::none && block != forest_.loops[outer_].latch;
      if (!branches || forest_.contains(inner_, block)) continue;
      if (!is_guard(block)) return std::nullopt;
      level.guarded = true;
    }
    return may_redo_accesses(dependences) ? std::optional(level) : std::nullopt;
  }

 private:
  bool find_slopes(ir::Value value, Slopes& slopes) const {
    if (!defined_in(forest_, top_, function_[value])) return true;
    for (const auto& [variable, coefficient] : affine_.of(value).terms) {
      if (!affine_.varies_in(variable, top_)) continue;
      const auto counts = [&, variable = variable](const Level& it) { return affine_.iteration(it.loop) == variable; };
      const std::size_t dimension = std::ranges::find_if(nest_.levels, counts) - nest_.levels.begin();
      if (dimension >= std::min(nest_.levels.size(), slopes.size())) return false;
      slopes[dimension] = coefficient;
    }
    return follows_from_counters(value, deepest_bound);
  }

  /// Whether `hoist_bounds` can compute it.
  bool follows_from_counters(ir::Value value, int depth) const {
    const ir::Instruction& it = function_[value];
    if (!defined_in(forest_, top_, it)) return true;
    if (it.opcode() == Opcode::phi) {
      return std::ranges::any_of(nest_.levels,
                                 [&](const Level& level) { return forest_.loops[level.loop].header == it.block; });
    }
    return depth > 0 && !is_access(it) && std::ranges::all_of(it.operands, [&](ir::Value operand) {
             return follows_from_counters(operand, depth - 1);
           });
  }

  /// Whether a block's branch does no more than pass the inner loop by where that would have no iteration.
  bool is_guard(ir::BlockId block) const {
    const ir::BlockId preheader = forest_.loops[inner_].preheader;
    const ir::Block& branch = function_.blocks[block];
    return function_.blocks[preheader].predecessors == std::vector{block} &&
           affine_.guards(branch.condition, branch.successors[0] == preheader, inner_);
  }

  /// An access around the inner loop gives the same each time, unless it conflicts with another of its iteration.
  bool may_redo_accesses(Dependences& dependences) const {
    const std::vector<ir::Value> accesses = accesses_in(function_, forest_.loops[outer_]);
    return std::ranges::none_of(accesses, [&](ir::Value around) {
      return !defined_in(forest_, inner_, function_[around]) && std::ranges::any_of(accesses, [&](ir::Value other) {
        return other != around && dependences.meet(outer_, around, other);
      });
    });
  }

  const ir::Function& function_;
  const ir::LoopForest& forest_;
  const Affine& affine_;
  const Nest& nest_;
  std::uint32_t top_, outer_, inner_;
};

ir::Value in_first_iteration(ir::Function& function, const ir::LoopForest& forest, std::uint32_t top, ir::Value value) {
  ir::Instruction copy = function[value];
  if (!defined_in(forest, top, copy)) return value;
  // The levels further out have been hoisted already.
  if (copy.opcode() == Opcode::phi)
    return find_stride(function, forest.loops[forest.innermost[copy.block]], value)->start;
  for (ir::Value& operand : copy.operands) operand = in_first_iteration(function, forest, top, operand);
  copy.block = forest.loops[top].preheader;
  return function.add(std::move(copy));
}

}  // namespace

std::optional<Level> next_level(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine,
                                Dependences& dependences, const Nest& nest, std::uint32_t inner) {
  return LevelFinder(function, forest, affine, nest, inner).find(dependences);
}

void hoist_bounds(ir::Function& function, const ir::LoopForest& forest, const Nest& nest) {
  const std::uint32_t top = nest.levels.front().loop;
  for (const Level& level : nest.levels) {
    const ir::Loop& loop = forest.loops[level.loop];
    const std::size_t entry = ir::predecessor_index(function, {loop.preheader, loop.header});
    for (const ir::Value phi : function.blocks[loop.header].phis) {
      const ir::Value start = in_first_iteration(function, forest, top, function[phi].operands[entry]);
      function[phi].operands[entry] = start;
    }
    // The loop's body may use the comparison too, so the branch gets a copy.
    const LoopTest test = find_test(function, forest, level.loop).value();
    ir::Instruction compare = function[function.blocks[loop.latch].condition];
    compare.operands[test.bound_first ? 0 : 1] = in_first_iteration(function, forest, top, test.bound);
    compare.block = loop.latch;
    function.blocks[loop.latch].condition = function.add(std::move(compare));
  }
}

}  // namespace wafersim::step
