#include "mapping/step/peeling.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "mapping/step/blocks.hpp"
#include "mapping/step/partition.hpp"
#include "mapping/step/registers.hpp"

namespace wafersim::step {
namespace {

/// One stage is a small share of a longer block, and the trial would cost much time.
constexpr std::size_t longest_peeled = 400;
/// The program counter chooses among at most this many exits.
constexpr std::size_t most_exits = 8;
constexpr int peeling_rounds = 3;

Target at_block(std::uint32_t index) { return {Target::Kind::configuration, index}; }

/// The loads of the first stage and what must run before them; or everything, if there is only one stage.
std::vector<bool> first_loads(const Configuration& block, const Stages& stages) {
  std::vector<bool> marked(block.ops.size(), stages.count == 1);
  const std::vector<Order> orders = access_orders(block);
  auto order = orders.rbegin();
  for (std::size_t op = marked.size(); op-- > 0;) {
    if (block.ops[op].is_load() && stages.of[op] == 0) marked[op] = true;
    for (; order != orders.rend() && order->after == op; ++order) {
      if (marked[op]) marked[order->before] = true;
    }
    for (const Port& port : block.ops[op].ports) {
      if (marked[op] && port.operand.routed()) marked[port.operand.value] = true;
    }
  }
  return marked;
}

class Peeler {
 public:
  Peeler(Program& program, const Array& array) : program_(program), array_(array), sources_(blocks().size()) {
    for (std::uint32_t block = 0; block < blocks().size(); ++block) note_exits(block);
    const auto pin = [&](Target target) {
      if (target.kind == Target::Kind::configuration) pinned_.insert(target.index);
    };
    pin(program.start.target);
    for (const Fork& fork : program.forks) {
      pin(at_block(fork.entry));
      pin(fork.next.target);
    }
  }

  /// The innermost loops go first, since they gain the most from the room that there is.
  bool run() {
    std::vector<std::uint32_t> order(blocks().size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t block) { return blocks()[block].depth; });
    bool changed = false;
    for (const std::uint32_t block : order) changed |= peel(block);
    return changed;
  }

 private:
  std::vector<Configuration>& blocks() { return program_.configurations; }
  int count(const Configuration& block) const { return partition(block, array_, Schedule::step).count; }

  void note_exits(std::uint32_t block) {
    for (const Exit& exit : blocks()[block].exits) {
      if (exit.target.kind == Target::Kind::configuration) sources_[exit.target.index].insert(block);
    }
  }

  static bool absorb_once(Configuration& source, Target target, const Configuration& head) {
    if (std::ranges::count(source.exits, target, &Exit::target) != 1 || source.ops.size() > longest_peeled)
      return false;
    const std::size_t which = std::ranges::find(source.exits, target, &Exit::target) - source.exits.begin();
    return absorb(source, which, head) && source.exits.size() <= most_exits;
  }

  bool peel(std::uint32_t index) {
    Configuration rest = blocks()[index];
    std::erase_if(sources_[index], [&](std::uint32_t source) { return blocks()[source].exits.empty(); });
    if (rest.exits.empty() || pinned_.contains(index) || rest.ops.size() > longest_peeled) return false;
    const Stages stages = partition(rest, array_, Schedule::step);
    const bool loops = sources_[index].contains(index);
    if (stages.count == 1 && loops) return false;
    Register fresh = program_.shared_registers;
    const Configuration head = stages.count == 1 ? std::exchange(rest, {})
                                                 : split_off(rest, first_loads(rest, stages), at_block(index), fresh);
    if (loops && !absorb_once(rest, at_block(index), head)) return false;
    const int saved = stages.count - (rest.exits.empty() ? 0 : count(rest));
    if (saved <= 0) return false;

    // A loop may shrink at the cost of the code before it. Anything else must lower the total.
    int spare = loops ? saved : saved - 1;
    std::map<std::uint32_t, Configuration> changed{{index, std::move(rest)}};
    for (const std::uint32_t source : sources_[index]) {
      if (source == index) continue;
      Configuration& grown = changed[source] = blocks()[source];
      if (!absorb_once(grown, at_block(index), head)) return false;
      const int growth = count(grown) - count(blocks()[source]);
      spare -= growth;
      if (spare < 0 || (growth > 0 && grown.depth > head.depth)) return false;
    }
    for (auto& [number, block] : changed) {
      blocks()[number] = std::move(block);
      note_exits(number);
    }
    program_.shared_registers = fresh;
    return true;
  }

  Program& program_;
  const Array& array_;
  std::vector<std::set<std::uint32_t>> sources_;  ///< the blocks that lead to each
  std::set<std::uint32_t> pinned_;                ///< those that the start or a fork leads to
};

}  // namespace

void bypass_empty_blocks(Program& program) {
  std::vector<Configuration>& blocks = program.configurations;
  std::vector<bool> bypassed(blocks.size());
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    if (!blocks[block].ops.empty() || blocks[block].exits.size() != 1) continue;
    // Only forward jumps, so that no chain of them is a cycle.
    const Target next = blocks[block].exits[0].target;
    bypassed[block] = next.kind != Target::Kind::configuration || next.index > block;
  }
  for (const Fork& fork : program.forks) bypassed[fork.entry] = false;
  for_each_exit(program, [&](Exit& exit) {
    while (exit.target.kind == Target::Kind::configuration && bypassed[exit.target.index]) {
      exit = chain(exit, blocks[exit.target.index].exits[0]);
    }
  });
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    if (bypassed[block]) blocks[block] = {};
  }
}

void peel_blocks(Program& program, const Array& array) {
  for (int round = 0; round < peeling_rounds && Peeler(program, array).run(); ++round) prune(program);
}

}  // namespace wafersim::step
