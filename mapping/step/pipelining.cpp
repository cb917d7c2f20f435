#include "mapping/step/pipelining.hpp"

#include <algorithm>

namespace wafersim::step {

bool make_repeat(Configuration& block, std::uint32_t index, const std::optional<Counter>& counter) {
  const Target self{Target::Kind::configuration, index};
  if (block.exits.size() != 2 || std::ranges::count(block.exits, self, &Exit::target) != 1) return false;
  const bool first_repeats = block.exits[0].target == self;
  const Exit back = block.exits[first_repeats ? 0 : 1];
  Exit out = block.exits[first_repeats ? 1 : 0];
  const auto copy_of = [&](const Operand& operand) {
    block.ops.push_back({.ports = {Port{operand}}});
    return Operand::result(block.ops.size() - 1);
  };

  // What passes from one iteration to the next, or out of the last, travels as the result of an operation.
  std::map<Bits, Bits> producers;
  for (const Write& write : back.writes) {
    producers[write.to] = (write.from.routed() ? write.from : copy_of(write.from)).value;
    const bool kept =
        out.target.kind != Target::Kind::finish && !std::ranges::contains(out.writes, write.to, &Write::to);
    if (kept) out.writes.push_back({write.to, Operand::reg(write.to)});
  }
  const auto is_carried = [&](const Operand& it) {
    return it.kind == Operand::Kind::reg && producers.contains(it.value);
  };
  for (Write& write : out.writes) {
    if (is_carried(write.from)) write.from = copy_of(write.from);
  }
  block.repeat = {.counter = counter, .when = block.exits[0].when == first_repeats};
  if (!counter) {
    const Operand test = block.exits[0].condition;
    block.repeat->condition = test.routed() && !block.ops[test.value].is_load() ? test : copy_of(test);
  }
  for (Op& op : block.ops) {
    for (Port& port : op.ports) {
      Operand& it = port.operand;
      if (is_carried(it)) it = {Operand::Kind::carried, static_cast<Register>(it.value), producers[it.value]};
    }
  }
  out.condition = {};
  block.exits = {std::move(out)};
  return true;
}

std::vector<Order> carried_orders(const Configuration& block, std::uint32_t loop, Dependences& dependences) {
  std::vector<Order> orders;
  for (std::uint32_t after = 0; after < block.ops.size(); ++after) {
    if (!block.ops[after].is_access()) continue;
    if (!block.repeat->counter) orders.push_back({static_cast<std::uint32_t>(block.repeat->condition.value), after, 1});
    for (std::uint32_t before = 0; before < block.ops.size(); ++before) {
      if (before == after || !block.ops[before].is_access()) continue;
      const std::optional<int> distance = dependences.distance(loop, block.ops[before].value, block.ops[after].value);
      if (distance) orders.push_back({before, after, *distance});
    }
  }
  return orders;
}

}  // namespace wafersim::step
