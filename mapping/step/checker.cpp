#include "mapping/step/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace wafersim::step {
namespace {

using Finding = std::optional<std::string>;

bool is_well_formed(const Operand& operand, std::size_t registers, std::size_t ops) {
  if (operand.kind == Operand::Kind::reg) return operand.value < registers;
  if (operand.kind == Operand::Kind::carried && operand.initial >= registers) return false;
  return !operand.routed() || operand.value < ops;
}

bool compares(const Counter& counter) {
  return counter.compare.opcode >= Opcode::eq && counter.compare.opcode <= Opcode::ule;
}

Finding malformation_in(const Configuration& block, const Program& program, const Array& array) {
  const std::size_t registers = program.shared_registers + program.own_registers;
  bool sound = true;
  for_each_operand(block, [&](const Operand& it) { sound &= is_well_formed(it, registers, block.ops.size()); });
  for (const Order& order : block.orders) sound &= std::max(order.before, order.after) < block.ops.size();
  if (!sound) return "names a register or an operation that does not exist";
  if (block.exits.empty()) return "has no exit";
  for (const Exit& exit : block.exits) {
    for (const Write& write : exit.writes) {
      if (block.threaded == (write.to < program.shared_registers)) return "writes a register that is not its own";
    }
  }
  if (block.contexts < 1 || block.contexts > array.contexts) return "breaks the resource rule with its contexts";
  const auto outside = [&](Coord at) { return !program.shape.contains(at); };
  if (std::ranges::any_of(block.ops, outside, &Op::pe) || std::ranges::any_of(block.switches, outside, &Switch::at)) {
    return "uses a PE outside the array";
  }
  if (std::ranges::contains(block.switches, Side::core, &Switch::side)) return "has a switch that is on no link";
  for (const Op& op : block.ops) {
    if (op.operation.opcode < Opcode::load) return "breaks the control-flow rule: it holds what no PE can run";
  }
  if (program.schedule == Schedule::step && (block.repeat || block.contexts != 1)) {
    return "breaks the control-flow rule: it loops, or has several contexts";
  }
  const auto& repeat = block.repeat;
  if (repeat && repeat->counter &&
      !(is_well_formed(repeat->counter->start, program.shared_registers, 0) &&
        is_well_formed(repeat->counter->bound, program.shared_registers, 0))) {
    return "counts with what is no shared register or constant";
  }
  if (repeat && !(repeat->counter ? compares(*repeat->counter) : repeat->condition.kind == Operand::Kind::result)) {
    return "repeats with neither a counter nor a test";
  }
  return std::nullopt;
}

bool is_well_formed(const Fork& fork, const Program& program, std::size_t registers) {
  bool sound = fork.entry < program.configurations.size() && !fork.dimensions.empty() &&
               std::ranges::all_of(fork.dimensions, compares);
  for_each_fork_input(fork, [&](const Operand& it) { sound &= is_well_formed(it, program.shared_registers, 0); });
  for (const Write& write : fork.next.writes) {
    sound &= is_well_formed(write.from, program.shared_registers, 0) && write.to < program.shared_registers;
  }
  for (const Induction& it : fork.inductions) {
    sound &= it.to >= program.shared_registers && it.to < registers && it.dimension < fork.dimensions.size();
  }
  return sound;
}

/// Checks one configuration. It follows each result forwards through the switches, to wherever they take it.
class RuleCheck {
 public:
  RuleCheck(const Configuration& block, const Program& program, const Array& array)
      : block_(block), program_(program), array_(array) {}

  Finding run() {
    for (const auto check :
         {&RuleCheck::control_flow, &RuleCheck::loads, &RuleCheck::resources, &RuleCheck::routes, &RuleCheck::orders}) {
      if (Finding found = (this->*check)()) return found;
    }
    return std::nullopt;
  }

 private:
  /// A place where a word can be tapped: x, y, side, lane and context.
  using Place = std::array<int, 5>;
  struct Word {
    std::size_t op;
    int time;  ///< when it is there, in its own iteration
  };

  int context(int time) const { return (time % block_.contexts + block_.contexts) % block_.contexts; }
  Place place(Coord at, Tap tap, int time) const { return {at.x, at.y, index(tap.side), tap.lane, context(time)}; }

  Finding control_flow() {
    for (const Exit& exit : block_.exits) {
      if ((exit.condition.kind == Operand::Kind::none) != (&exit == &block_.exits.back())) {
        return "breaks the control-flow rule: each exit but the last needs a condition";
      }
    }
    for (std::size_t op = 0; op < block_.ops.size(); ++op) {
      for (const Port& port : block_.ops[op].ports) {
        const bool early = port.operand.kind == Operand::Kind::result && port.operand.value >= op;
        if (early || (port.operand.kind == Operand::Kind::carried && !block_.repeat)) {
          return fmt::format("breaks the control-flow rule: operation {} closes a cycle", op);
        }
      }
    }
    return std::nullopt;
  }

  Finding loads() {
    Finding found;
    for_each_input(block_, [&](const Operand& operand) {
      if (program_.schedule == Schedule::step && operand.routed() && block_.ops[operand.value].is_load()) {
        found = fmt::format("breaks the load rule: it uses its own load {}", operand.value);
      }
    });
    return found;
  }

  Finding resources() {
    std::set<Place> taken;
    for (const Op& op : block_.ops) {
      if (!array_.offers(op.pe, needs(op.operation)) || !taken.insert(place(op.pe, {}, op.time)).second) {
        return fmt::format("breaks the resource rule: PE ({}, {}) is taken, or cannot run {}", op.pe.x, op.pe.y,
                           to_string(op.operation));
      }
    }
    for (const Switch& it : block_.switches) {
      const bool exists = array_.shape.contains(beside(it.at, it.side)) && it.track < array_.tracks;
      if (!exists || it.context >= block_.contexts ||
          !taken.insert(place(it.at, {it.side, it.track}, it.context)).second) {
        return fmt::format("breaks the resource rule: track {} {} of ({}, {}) is taken, or does not exist", it.track,
                           fabric::side_names[index(it.side)], it.at.x, it.at.y);
      }
    }
    return std::nullopt;
  }

  Finding routes() {
    std::multimap<Place, const Switch*> readers;
    for (const Switch& it : block_.switches) readers.emplace(place(it.at, it.from, it.context), &it);
    std::map<Place, Word> words;
    std::vector<std::pair<Place, Word>> spreading;
    for (std::size_t op = 0; op < block_.ops.size(); ++op) {
      const Op& it = block_.ops[op];
      const int done = it.time + latency(it, array_, program_.schedule) - 1;
      spreading.emplace_back(place(it.pe, {Side::core, context(it.time)}, done), Word{op, done});
    }
    while (!spreading.empty()) {
      const auto [where, word] = spreading.back();
      spreading.pop_back();
      words.emplace(where, word);
      for (auto reader = readers.find(where); reader != readers.end(); reader = readers.find(where)) {
        const Switch& it = *readers.extract(reader).mapped();
        const int time = word.time + array_.link_latency;
        spreading.emplace_back(place(beside(it.at, it.side), {opposite(it.side), it.track}, time), Word{word.op, time});
      }
    }
    for (std::size_t op = 0; op < block_.ops.size(); ++op) {
      for (std::size_t port = 0; port < block_.ops[op].ports.size(); ++port) {
        if (is_served(block_.ops[op], block_.ops[op].ports[port], words)) continue;
        return fmt::format(
            "has a broken route: port {} of operation {} does not get the result of operation {} on time", port, op,
            block_.ops[op].ports[port].operand.value);
      }
    }
    if (!readers.empty()) return "has a broken route: a switch forwards nothing";
    return std::nullopt;
  }

  bool is_served(const Op& op, const Port& port, const std::map<Place, Word>& words) const {
    if (!port.operand.routed()) return true;
    const int tapped = op.time - port.wait - (port.tap.side == Side::core ? 1 : 0);
    const auto word = words.find(place(op.pe, port.tap, tapped));
    if (word == words.end() || word->second.op != port.operand.value) return false;
    const int iterations = port.operand.kind == Operand::Kind::carried ? 1 : 0;
    return program_.handshakes || (word->second.time == tapped + iterations * block_.contexts &&
                                   port.wait <= array_.port_depth * block_.contexts);
  }

  Finding orders() {
    for (const Order& order : block_.orders) {
      if (block_.ops[order.after].time + std::int64_t{order.distance} * block_.contexts > block_.ops[order.before].time)
        continue;
      return fmt::format("starts operation {} before operation {}, which it depends on", order.after, order.before);
    }
    return std::nullopt;
  }

  const Configuration& block_;
  const Program& program_;
  const Array& array_;
};

template <class Check>
Finding in_each_configuration(const Program& program, Check check) {
  for (std::size_t i = 0; i < program.configurations.size(); ++i) {
    if (const Finding found = check(program.configurations[i])) return fmt::format("configuration {} {}", i, *found);
  }
  return std::nullopt;
}

}  // namespace

Finding find_malformation(const Program& program, const Array& array, std::size_t parameters) {
  const std::size_t registers = std::size_t{program.shared_registers} + program.own_registers;
  if (program.shape != array.shape)
    return fmt::format("it is for a {}x{} array", program.shape.width, program.shape.height);
  if (program.handshakes != (program.schedule == Schedule::step && !array.switched))
    return "it is for the other network";
  if (program.shared_registers == 0 || std::cmp_greater(registers, array.registers)) return "its registers do not fit";
  bool sound = std::ranges::all_of(program.start.writes, [&](const Write& write) {
    return is_well_formed(write.from, parameters, 0) && write.to < program.shared_registers;
  });
  for_each_exit(program, [&](const Exit& exit) {
    if (exit.target.kind == Target::Kind::configuration) sound &= exit.target.index < program.configurations.size();
    if (exit.target.kind == Target::Kind::fork) sound &= exit.target.index < program.forks.size();
    for (const Write& write : exit.writes) sound &= write.to < registers;
  });
  for (const Fork& fork : program.forks) {
    sound &= is_well_formed(fork, program, registers) && program.schedule == Schedule::step;
    for (const Footprint& it : fork.footprints) sound &= it.parameter == ir::none || it.parameter < parameters;
  }
  if (!sound) return "an exit or a fork names a register or a target that does not exist";
  return in_each_configuration(program, [&](const Configuration& it) { return malformation_in(it, program, array); });
}

Finding find_violation(const Program& program, const Array& array) {
  return in_each_configuration(program, [&](const Configuration& it) { return RuleCheck(it, program, array).run(); });
}

}  // namespace wafersim::step
