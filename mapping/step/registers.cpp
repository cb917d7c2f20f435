#include "mapping/step/registers.hpp"

#include <algorithm>
#include <utility>

#include "mapping/step/blocks.hpp"

namespace wafersim::step {
namespace {

/// In ascending order.
using RegisterSet = std::vector<Register>;

bool holds(const RegisterSet& set, Register number) { return std::ranges::binary_search(set, number); }

RegisterSet as_set(std::vector<Register> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

RegisterSet joined(const RegisterSet& a, const RegisterSet& b) {
  RegisterSet both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

/// Those of `live` that none of `writes`, of an exit or a fork, gives a value.
RegisterSet passing(const RegisterSet& live, const auto& writes) {
  std::vector<Register> written;
  written.reserve(writes.size());
  for (const auto& write : writes) written.push_back(write.to);
  RegisterSet rest;
  std::ranges::set_difference(live, as_set(std::move(written)), std::back_inserter(rest));
  return rest;
}

/// The register that an operand reads, if any.
std::optional<Register> register_of(const Operand& operand) {
  if (operand.kind == Operand::Kind::reg) return operand.value;
  return operand.kind == Operand::Kind::carried ? std::optional(operand.initial) : std::nullopt;
}

/// A register is live only if something useful reads it, so a counter that feeds only itself is dead.
class LiveRegisters {
 public:
  explicit LiveRegisters(const Program& program)
      : configurations(program.configurations.size()), forks(program.forks.size()) {
    // Only a loop leads backwards, so few sweeps are needed if a fork is met just before its entry.
    std::multimap<std::size_t, std::size_t> forks_into;
    for (std::size_t i = 0; i < forks.size(); ++i) forks_into.emplace(program.forks[i].entry, i);
    for (bool grew = true; std::exchange(grew, false);) {
      const auto update = [&](RegisterSet& known, const Needs& needs) {
        const std::size_t before = known.size();
        known = joined(needs.passed_on, as_set(needs.read));
        grew |= known.size() > before;
      };
      for (std::size_t i = configurations.size(); i-- > 0;) {
        update(configurations[i], needs_of(program.configurations[i]));
        for (auto [fork, end] = forks_into.equal_range(i); fork != end; ++fork) {
          update(forks[fork->second], needs_of(program.forks[fork->second]));
        }
      }
    }
  }

  struct Needs {
    RegisterSet passed_on;
    std::vector<Register> read;
    std::vector<bool> ops;
    std::vector<Bits> pending;

    void add(const Operand& operand) {
      if (const auto number = register_of(operand)) read.push_back(*number);
      if (operand.routed()) pending.push_back(operand.value);
    }
  };

  Needs needs_of(const Configuration& block) const {
    Needs needs{.ops = std::vector<bool>(block.ops.size())};
    for (const Exit& exit : block.exits) add_exit(needs, exit);
    if (block.repeat) needs.add(block.repeat->condition);
    if (block.repeat && block.repeat->counter) {
      needs.add(block.repeat->counter->start);
      needs.add(block.repeat->counter->bound);
    }
    for (std::size_t i = 0; i < block.ops.size(); ++i) {
      if (block.ops[i].is_store()) needs.pending.push_back(i);
    }
    while (!needs.pending.empty()) {
      const Bits op = needs.pending.back();
      needs.pending.pop_back();
      if (needs.ops[op]) continue;
      needs.ops[op] = true;
      for (const Port& port : block.ops[op].ports) needs.add(port.operand);
    }
    return needs;
  }

  const RegisterSet& at(Target target) const {
    if (target.kind == Target::Kind::configuration) return configurations[target.index];
    if (target.kind == Target::Kind::fork) return forks[target.index];
    return target.kind == Target::Kind::finish ? result_ : nothing_;
  }

  std::vector<RegisterSet> configurations;
  std::vector<RegisterSet> forks;

 private:
  void add_exit(Needs& needs, const Exit& exit) const {
    const RegisterSet& live = at(exit.target);
    for (const Write& write : exit.writes) {
      if (holds(live, write.to)) needs.add(write.from);
    }
    needs.add(exit.condition);
    needs.passed_on = joined(needs.passed_on, passing(live, exit.writes));
  }

  Needs needs_of(const Fork& fork) const {
    Needs needs{passing(configurations[fork.entry], fork.inductions)};
    for_each_fork_input(fork, [&](const Operand& operand) { needs.add(operand); });
    add_exit(needs, fork.next);
    return needs;
  }

  RegisterSet result_{0};
  RegisterSet nothing_;
};

void drop_dead(Program& program, const LiveRegisters& live) {
  for_each_exit(program, [&](Exit& exit) {
    std::erase_if(exit.writes, [&](const Write& write) { return !holds(live.at(exit.target), write.to); });
  });
  for (Configuration& block : program.configurations) keep_ops(block, live.needs_of(block).ops);
  for (Fork& fork : program.forks) {
    std::erase_if(fork.inductions, [&](const Induction& it) { return !holds(live.configurations[fork.entry], it.to); });
  }
}

RegisterSet written_by_threads(const Program& program) {
  std::vector<Register> written;
  for (const Fork& fork : program.forks) {
    for (const Induction& induction : fork.inductions) written.push_back(induction.to);
  }
  for (const Configuration& block : program.configurations) {
    if (!block.threaded) continue;
    for (const Exit& exit : block.exits) {
      for (const Write& write : exit.writes) written.push_back(write.to);
    }
  }
  return as_set(std::move(written));
}

/// Gives each of the shared registers, or each of the threads' own, the first free place from `first` on.
/// Returns the end of the places used.
Register colour(const LiveRegisters& live, const RegisterSet& own, bool of_threads, Register first,
                std::vector<Register>& places) {
  std::uint32_t points = 0;
  std::vector<std::vector<std::uint32_t>> live_at(places.size());  // by register
  for (const auto* sets : {&live.configurations, &live.forks}) {
    for (const RegisterSet& set : *sets) {
      for (const Register number : set) live_at[number].push_back(points);
      ++points;
    }
  }
  std::vector<std::vector<bool>> taken;  // by place, then point
  for (Register number = 0; number < places.size(); ++number) {
    const std::vector<std::uint32_t>& where = live_at[number];
    if (where.empty() || holds(own, number) != of_threads) continue;
    const auto is_free = [&](const std::vector<bool>& used) {
      return std::ranges::none_of(where, [&](std::size_t point) { return used[point]; });
    };
    const std::size_t place = std::ranges::find_if(taken, is_free) - taken.begin();
    if (place == taken.size()) taken.emplace_back(points);
    for (const std::size_t point : where) taken[place][point] = true;
    places[number] = first + place;
  }
  return first + taken.size();
}

}  // namespace

void prune(Program& program) { drop_dead(program, LiveRegisters(program)); }

void allocate_registers(Program& program) {
  const LiveRegisters live(program);
  drop_dead(program, live);
  const RegisterSet own = written_by_threads(program);
  std::vector<Register> places(program.shared_registers);
  program.shared_registers = std::max(1U, colour(live, own, false, 0, places));
  program.own_registers = colour(live, own, true, program.shared_registers, places) - program.shared_registers;

  const auto rename = [&](Operand& operand) {
    if (operand.kind == Operand::Kind::reg) operand.value = places.at(operand.value);
    if (operand.kind == Operand::Kind::carried) operand.initial = places.at(operand.initial);
  };
  for (Configuration& block : program.configurations) for_each_operand(block, rename);
  for (Fork& fork : program.forks) {
    for_each_fork_input(fork, rename);
    for (Induction& induction : fork.inductions) induction.to = places.at(induction.to);
    for (Write& write : fork.next.writes) rename(write.from);
  }
  for_each_exit(program, [&](Exit& exit) {
    if (exit.target.kind == Target::Kind::finish) return;
    for (Write& write : exit.writes) write.to = places.at(write.to);
  });
}

}  // namespace wafersim::step
