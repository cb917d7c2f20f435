#include "mapping/ir/control_flow.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace wafersim::ir {
namespace {

/// Walks depth first from block 0 without recursion, calling `enter` and `leave` once for each block reached.
template <class Next, class Enter, class Leave>
void walk(std::size_t blocks, Next next, Enter enter, Leave leave) {
  std::vector<bool> seen(blocks);
  std::vector<std::pair<BlockId, std::size_t>> stack;
  const auto visit = [&](BlockId block) {
    if (seen[block]) return;
    seen[block] = true;
    enter(block);
    stack.emplace_back(block, next(block).size());
  };
  visit(0);
  while (!stack.empty()) {
    auto& [block, left] = stack.back();
    if (left > 0) {
      visit(next(block)[--left]);
    } else {
      leave(block);
      stack.pop_back();
    }
  }
}

/// The one block of `blocks` that passes the test, or none.
template <class Test>
BlockId only(const std::vector<BlockId>& blocks, Test test) {
  return std::ranges::count_if(blocks, test) == 1 ? *std::ranges::find_if(blocks, test) : none;
}

/// Appends the blocks of `loop` (none for the whole function), with those of each inner loop together.
void order_blocks(const LoopForest& forest, std::uint32_t loop, const std::vector<BlockId>& blocks,
                  std::vector<BlockId>& order) {
  for (const BlockId block : blocks) {
    const std::uint32_t inner = forest.innermost[block];
    if (inner == loop) {
      order.push_back(block);
    } else if (inner != none && forest.loops[inner].header == block && forest.loops[inner].parent == loop) {
      order_blocks(forest, inner, forest.loops[inner].blocks, order);
    }
  }
}

}  // namespace

std::vector<BlockId> reverse_postorder(const Function& function) {
  std::vector<BlockId> order;
  walk(
      function.blocks.size(), [&](BlockId block) -> const auto& { return function.blocks[block].successors; },
      [](BlockId) {}, [&](BlockId block) { order.push_back(block); });
  std::ranges::reverse(order);
  return order;
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Function& function)
    : parent_(function.blocks.size(), none),
      children_(parent_.size()),
      enter_(parent_.size()),
      leave_(parent_.size(), none) {
  const std::vector<BlockId> order = reverse_postorder(function);
  std::vector<std::uint32_t> rank(parent_.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  const auto meet = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& later = rank[a] > rank[b] ? a : b;
      later = parent_[later];
    }
    return a;
  };
  std::vector<BlockId> predecessors;
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t i = 1; i < order.size(); ++i) {
      BlockId above = none;
      // The latest first, so that the many branches to one exit climb the tree once between them.
      predecessors = function.blocks[order[i]].predecessors;
      std::ranges::sort(predecessors, std::greater(), [&](BlockId block) { return rank[block]; });
      for (const BlockId before : predecessors) {
        if (before == 0 || parent_[before] != none) above = above == none ? before : meet(above, before);
      }
      changed |= std::exchange(parent_[order[i]], above) != above;
    }
  }
  for (std::size_t i = 1; i < order.size(); ++i) children_[parent_[order[i]]].push_back(order[i]);
  std::uint32_t clock = 1;
  walk(
      parent_.size(), [&](BlockId block) -> const auto& { return children_[block]; },
      [&](BlockId block) { enter_[block] = clock++; }, [&](BlockId block) { leave_[block] = clock++; });
}

LoopForest::LoopForest(const Function& function) : innermost(function.blocks.size(), none) {
  const Dominators dominators(function);
  const std::vector<BlockId> order = reverse_postorder(function);
  // Outer headers come first in this order, so each loop claims its blocks from the loop around it.
  for (const BlockId header : order) {
    const auto& predecessors = function.blocks[header].predecessors;
    const auto inside = [&](BlockId block) { return dominators.dominates(header, block); };
    std::vector<BlockId> work;
    std::ranges::copy_if(predecessors, std::back_inserter(work), inside);
    if (work.empty()) continue;
    const auto index = static_cast<std::uint32_t>(loops.size());
    const std::uint32_t parent = std::exchange(innermost[header], index);
    loops.push_back({.header = header,
                     .preheader = only(predecessors, std::not_fn(inside)),
                     .latch = only(predecessors, inside),
                     .parent = parent,
                     .depth = parent == none ? 1 : loops[parent].depth + 1});
    if (parent != none) loops[parent].children.push_back(index);
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(innermost[block], index) == index) continue;
      std::ranges::copy_if(function.blocks[block].predecessors, std::back_inserter(work), inside);
    }
  }
  for (const BlockId block : order) {
    for (std::uint32_t loop = innermost[block]; loop != none; loop = loops[loop].parent) {
      loops[loop].blocks.push_back(block);
      for (const BlockId next : function.blocks[block].successors) {
        if (!contains(loop, next)) loops[loop].exits.push_back({block, next});
      }
    }
  }
}

bool LoopForest::contains(std::uint32_t loop, BlockId block) const {
  std::uint32_t at = innermost[block];
  while (at != none && at > loop) at = loops[at].parent;
  return at == loop;
}

std::vector<BlockId> loops_together(const Function& function, const LoopForest& forest) {
  std::vector<BlockId> order;
  order_blocks(forest, none, reverse_postorder(function), order);
  return order;
}

// Walks back from each use to the definition, a value at a time, which leaves the lists sorted.
Liveness::Liveness(const Function& function) : in(function.blocks.size()), out(function.blocks.size()) {
  struct Use {
    BlockId block;
    bool at_end;
  };
  std::vector<std::vector<Use>> uses(function.values.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Value phi : block.phis) {
      const auto& operands = function[phi].operands;
      for (std::size_t i = 0; i < operands.size(); ++i) uses[operands[i]].push_back({block.predecessors[i], true});
    }
    for (const Value value : block.body) {
      for (const Value operand : function[value].operands) uses[operand].push_back({id, false});
    }
    if (block.successors.size() == 2) uses[block.condition].push_back({id, false});
    if (block.successors.empty() && function.result != none) uses[function.result].push_back({id, false});
  }
  for (Value value = 0; value < uses.size(); ++value) {
    if (function[value].opcode() == Opcode::constant) continue;
    const auto newly_live = [&](std::vector<Value>& live) {
      if (!live.empty() && live.back() == value) return false;
      live.push_back(value);
      return true;
    };
    for (std::vector<Use>& work = uses[value]; !work.empty();) {
      const auto [block, at_end] = work.back();
      work.pop_back();
      if (at_end) newly_live(out[block]);
      if (function[value].block == block || !newly_live(in[block])) continue;
      for (const BlockId before : function.blocks[block].predecessors) work.push_back({before, true});
    }
  }
}

std::size_t predecessor_index(const Function& function, Edge edge) {
  const auto& predecessors = function.blocks[edge.to].predecessors;
  return std::ranges::find(predecessors, edge.from) - predecessors.begin();
}

BlockId split_edge(Function& function, Edge edge) {
  const auto middle = static_cast<BlockId>(function.blocks.size());
  function.blocks.push_back(
      {.predecessors = {edge.from}, .successors = {edge.to}, .location = function.blocks[edge.from].location});
  std::ranges::replace(function.blocks[edge.from].successors, edge.to, middle);
  std::ranges::replace(function.blocks[edge.to].predecessors, edge.from, middle);
  return middle;
}

void split_critical_edges(Function& function) {
  for (BlockId from = 0; from < function.blocks.size(); ++from) {
    if (function.blocks[from].successors.size() < 2) continue;
    for (const BlockId to : std::vector(function.blocks[from].successors)) {
      if (function.blocks[to].predecessors.size() > 1) split_edge(function, {from, to});
    }
  }
}

}  // namespace wafersim::ir
