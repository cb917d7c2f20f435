#include "mapping/step/threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mapping/step/induction.hpp"
#include "mapping/step/simplify.hpp"

namespace wafersim::step {
namespace {

/// Fewer threads than this do not even fill a configuration's pipeline.
constexpr long double few_threads = 16;

class ThreadChooser {
 public:
  ThreadChooser(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine,
                Dependences& dependences, std::int64_t enough)
      : function_(function),
        forest_(forest),
        affine_(affine),
        dependences_(dependences),
        enough_(enough),
        leaks_(forest.loops.size()),
        verdicts_(forest.loops.size()) {
    for (ir::BlockId id = 0; id < function.blocks.size(); ++id) {
      const ir::Block& block = function.blocks[id];
      for (const auto* values : {&block.phis, &block.body}) {
        for (const ir::Value user : *values) {
          for (const ir::Value value : function[user].operands) note_use(value, id);
        }
      }
      note_use(block.successors.empty() ? function.result : block.condition, id);
    }
  }

  Threading choose() {
    Threading plan{.loops = std::vector<LoopReport>(forest_.loops.size())};
    std::vector<bool> in_threads(forest_.loops.size());
    for (std::uint32_t loop = 0; loop < forest_.loops.size(); ++loop) {
      const std::uint32_t parent = forest_.loops[loop].parent;
      if (parent != ir::none && in_threads[parent]) {
        in_threads[loop] = true;
        if (!plan.loops[loop].threads) plan.loops[loop].reason = "each thread runs it";
        continue;
      }
      plan.loops[loop] = verdict(loop);
      if (!plan.loops[loop].threads) continue;
      Nest nest = nest_from(loop);
      if (has_better_within(loop, threads_of(nest))) {
        plan.loops[loop] = {.reason = "a loop within it gives many more threads"};
        continue;
      }
      for (const Level& level : nest.levels) plan.loops[level.loop] = verdict(level.loop);
      for (const ir::Value access : accesses_in(function_, forest_.loops[loop])) {
        nest.footprints.push_back(footprint(access, loop));
      }
      in_threads[loop] = true;
      plan.nests.push_back(std::move(nest));
    }
    return plan;
  }

 private:
  void note_use(ir::Value value, ir::BlockId user) {
    if (value == ir::none || function_[value].block == ir::none) return;
    auto loop = forest_.innermost[function_[value].block];
    for (; loop != ir::none && !forest_.contains(loop, user); loop = forest_.loops[loop].parent) leaks_[loop] = true;
  }

  const LoopReport& verdict(std::uint32_t loop) {
    if (!verdicts_[loop]) verdicts_[loop] = judge(loop);
    return *verdicts_[loop];
  }

  LoopReport judge(std::uint32_t index) {
    const ir::Loop& loop = forest_.loops[index];
    const ir::Block& header = function_.blocks[loop.header];
    if (!find_test(function_, forest_, index)) return {.reason = "its trip count is not known when it starts"};
    if (!std::ranges::all_of(header.phis,
                             [&](ir::Value phi) { return find_stride(function_, loop, phi).has_value(); })) {
      return {.reason = "each iteration needs a value from the one before"};
    }
    if (leaks_[index]) return {.reason = "a value from its last iteration is used after it"};
    if (header.parallel) return {.threads = true, .reason = "its OpenMP pragma, which holds in this call"};

    const std::vector<ir::Value> accesses = accesses_in(function_, loop);
    for (const ir::Value store : accesses) {
      if (!is_store(function_[store])) continue;
      for (const ir::Value other : accesses) {
        if (!dependences_.distance(index, store, other) && !dependences_.distance(index, other, store)) continue;
        return {.reason = fmt::format("the store at line {} may touch what another iteration {} at line {}",
                                      function_[store].location.line,
                                      function_[other].opcode() == Opcode::load ? "loads" : "stores",
                                      function_[other].location.line)};
      }
    }
    return {.threads = true, .reason = "independent, by analysis and this call's alias checks"};
  }

  long double threads_of(const Nest& nest) const {
    long double threads = 1;
    for (const Level& level : nest.levels) threads *= affine_.range(affine_.iteration(level.loop)).high + 1;
    return threads;
  }

  Nest nest_from(std::uint32_t top) {
    Nest nest{.levels = {Level{top}}};
    // A bound above a billion only says that the count is unknown.
    while (threads_of(nest) < enough_ || threads_of(nest) > 1e9) {
      const std::vector<std::uint32_t>& children = forest_.loops[nest.levels.back().loop].children;
      if (children.size() != 1 || !verdict(children[0]).threads) break;
      std::optional<Level> level = next_level(function_, forest_, affine_, dependences_, nest, children[0]);
      if (!level) break;
      nest.levels.push_back(std::move(*level));
    }
    return nest;
  }

  bool has_better_within(std::uint32_t loop, long double threads) {
    if (threads >= few_threads) return false;
    return std::ranges::any_of(forest_.loops[loop].children, [&](std::uint32_t child) {
      return verdict(child).threads && threads_of(nest_from(child)) >= 4 * threads;
    });
  }

  Footprint footprint(ir::Value access, std::uint32_t loop) const {
    const ir::Instruction& it = function_[access];
    Footprint found{.object = it.base};
    Linear rest = affine_.of(it.operands[0]);
    const auto base = std::ranges::find_if(rest.terms, [&](const auto& term) {
      return term.first < function_.values.size() && function_[term.first].opcode() == Opcode::parameter;
    });
    if (base == rest.terms.end() || base->second != 1) return found;
    const Bits parameter = function_[base->first].immediate;
    rest.terms.erase(base);
    const std::int64_t stride = std::exchange(rest.terms[affine_.iteration(loop)], 0);
    const Range range = affine_.range(rest);
    if (std::abs(range.low) > 1e15 || std::abs(range.high) > 1e15) return found;
    return {it.base, static_cast<std::uint32_t>(parameter), stride, std::llround(range.low),
            std::llround(range.high) + size_of(it.type())};
  }

  const ir::Function& function_;
  const ir::LoopForest& forest_;
  const Affine& affine_;
  Dependences& dependences_;
  std::int64_t enough_;
  std::vector<bool> leaks_;  ///< by loop: a value defined in it is used outside
  std::vector<std::optional<LoopReport>> verdicts_;
};

}  // namespace

Threading choose_threads(const ir::Function& function, const ir::LoopForest& forest, const Affine& affine,
                         Dependences& dependences, std::int64_t enough) {
  return ThreadChooser(function, forest, affine, dependences, enough).choose();
}

}  // namespace wafersim::step
