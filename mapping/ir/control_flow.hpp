// What back ends need to know of a function's control flow: order, dominators, loops and live values.
#pragma once

#include <vector>

#include "mapping/ir/function.hpp"

namespace wafersim::ir {

/// The reachable blocks, each before its successors except along the edges that close cycles.
std::vector<BlockId> reverse_postorder(const Function& function);

class Dominators {
 public:
  explicit Dominators(const Function& function);

  /// The immediate dominator; none for the entry.
  BlockId parent(BlockId block) const { return parent_[block]; }
  const std::vector<BlockId>& children(BlockId block) const { return children_[block]; }
  /// In constant time. A block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return enter_[above] <= enter_[below] && leave_[below] <= leave_[above];
  }

 private:
  std::vector<BlockId> parent_;
  std::vector<std::vector<BlockId>> children_;
  std::vector<std::uint32_t> enter_, leave_;
};

struct Edge {
  BlockId from, to;
};

struct Loop {
  BlockId header = none;
  BlockId preheader = none;     ///< the header's one predecessor outside the loop; none if it has several
  BlockId latch = none;         ///< the header's one predecessor inside the loop; none if it has several
  std::vector<BlockId> blocks;  ///< with those of inner loops, in reverse postorder
  std::vector<Edge> exits;
  std::uint32_t parent = none;  ///< an index into LoopForest::loops, as are the children
  std::vector<std::uint32_t> children;
  unsigned depth = 1;
};

/// The natural loops.
struct LoopForest {
  explicit LoopForest(const Function& function);

  bool contains(std::uint32_t loop, BlockId block) const;

  std::vector<Loop> loops;               ///< each before the loops within it
  std::vector<std::uint32_t> innermost;  ///< for each block: its loop, or none
};

/// A reverse postorder in which the blocks of each loop are together.
std::vector<BlockId> loops_together(const Function& function, const LoopForest& forest);

/// For each block, the sorted values that are live. Parameters count, and are live into the entry; constants do not.
/// A phi is not live into its own block, and its operands are live out of the predecessors that they come from.
struct Liveness {
  explicit Liveness(const Function& function);

  std::vector<std::vector<Value>> in, out;
};

/// The position of `from` among the predecessors of `to`, and so of its operand in each of the phis there.
std::size_t predecessor_index(const Function& function, Edge edge);

/// Puts a new, empty block on the edge and returns it.
BlockId split_edge(Function& function, Edge edge);

/// Splits each edge from a block with two successors to one with several predecessors.
void split_critical_edges(Function& function);

}  // namespace wafersim::ir
