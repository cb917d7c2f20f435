// Spilling, by a linear scan. A spilled variable is stored once, and each use loads it straight into an input buffer,
// where it takes no room from the others.
#include <algorithm>
#include <numeric>
#include <queue>
#include <set>

#include "mapping/scad/passes.hpp"

namespace wafersim::scad {

namespace {

/// The stretch of the code, in the order of its blocks, outside which a variable is dead.
struct Lifetime {
  std::size_t start = 0, end = 0;
  double traffic = 0;  ///< the stores and loads that spilling it would cost

  double worth() const { return traffic / static_cast<double>(end - start); }
};

std::vector<Lifetime> find_lifetimes(const Code& code) {
  std::vector<Lifetime> lifetimes(code.variables);
  std::size_t now = 0;
  for (const Block& block : code.blocks) {
    const double weight = block.weight();
    const auto define = [&](Variable variable, int accesses) {
      lifetimes[variable] = {now, now + 1, accesses * weight};
    };
    const auto use = [&](const Operand& operand) {
      if (!operand.is_variable()) return;
      lifetimes[operand.value].end = now;
      lifetimes[operand.value].traffic += weight;
    };
    ++now;
    for (const Variable parameter : block.parameters) define(parameter, 3);
    for (const Instruction& instruction : block.body) {
      ++now;
      std::ranges::for_each(instruction.operands, use);
      if (instruction.result != none) define(instruction.result, 1);
    }
    ++now;
    std::ranges::for_each(block.out, use);
    for (const Variable variable : block.live_out) lifetimes[variable].end = now;
  }
  return lifetimes;
}

/// Wherever more than `room` lifetimes overlap, gives up the one that is used least for its length.
std::vector<bool> choose_spills(const std::vector<Lifetime>& lifetimes, std::size_t room) {
  std::vector<Variable> by_start(lifetimes.size());
  std::ranges::iota(by_start, 0);
  std::erase_if(by_start, [&](Variable variable) { return lifetimes[variable].start == 0; });
  std::ranges::stable_sort(by_start, {}, [&](Variable variable) { return lifetimes[variable].start; });

  using Ending = std::pair<std::size_t, Variable>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  std::set<std::pair<double, Variable>> held;
  std::vector<bool> spilled(lifetimes.size());
  for (const Variable variable : by_start) {
    const Lifetime& lifetime = lifetimes[variable];
    for (; !endings.empty() && endings.top().first <= lifetime.start; endings.pop()) {
      held.erase({lifetimes[endings.top().second].worth(), endings.top().second});
    }
    held.emplace(lifetime.worth(), variable);
    endings.emplace(lifetime.end, variable);
    if (held.size() > room) spilled[held.extract(held.begin()).value().second] = true;
  }
  return spilled;
}

/// Where the spilled variables live.
struct SpillSlots {
  std::vector<Slot> home;
  /// φs copy in parallel, so a predecessor must not overwrite a φ's home, which another φ may read. It writes here.
  std::vector<Slot> incoming;

  SpillSlots(Code& code, const std::vector<bool>& spilled)
      : home(code.variables, none), incoming(code.variables, none) {
    for (const Block& block : code.blocks) {
      for (const Variable parameter : block.parameters) {
        if (!spilled[parameter]) continue;
        home[parameter] = code.slots++;
        incoming[parameter] = code.slots++;
      }
      for (const Instruction& instruction : block.body) {
        if (instruction.result == none || !spilled[instruction.result]) continue;
        home[instruction.result] = instruction.is_dup() ? instruction.operands[0].value : code.slots++;
      }
    }
  }

  Operand operator()(const Operand& operand) const {
    return operand.is_variable() && home[operand.value] != none ? Operand::in_slot(home[operand.value]) : operand;
  }
};

void insert_spill_code(const Code& code, Block& block, const SpillSlots& slots) {
  std::vector<Instruction> body;
  for (const Variable parameter : block.parameters) {
    if (slots.home[parameter] == none) continue;
    body.push_back(Instruction::keep(slots.home[parameter], Operand::in_slot(slots.incoming[parameter])));
  }
  for (Instruction instruction : block.body) {
    const Slot home = instruction.result == none ? none : slots.home[instruction.result];
    if (home != none && instruction.is_dup()) continue;  // a parameter of the function stays in its own slot
    for (Operand& operand : instruction.operands) operand = slots(operand);
    body.push_back(instruction);
    if (home != none) body.push_back(Instruction::keep(home, Operand::of(instruction.result)));
  }
  std::vector<Operand> out;
  for (std::size_t i = 0; i < block.out.size(); ++i) {
    const Slot incoming = slots.incoming[code.blocks[block.successors[0]].parameters[i]];
    if (incoming == none) {
      out.push_back(slots(block.out[i]));
    } else {
      body.push_back(Instruction::keep(incoming, slots(block.out[i])));
    }
  }
  block.body = std::move(body);
  block.out = std::move(out);
}

}  // namespace

std::size_t spill(Code& code, std::size_t capacity) {
  // One place stays free: for a result on its way to the scratch memory, or for the dup that splits x + x from x.
  const std::vector<bool> spilled = choose_spills(find_lifetimes(code), std::max<std::size_t>(capacity, 1) - 1);
  const SpillSlots slots(code, spilled);
  for (Block& block : code.blocks) insert_spill_code(code, block, slots);
  for (Block& block : code.blocks) {
    for (auto* variables : {&block.parameters, &block.live_in, &block.live_out}) {
      std::erase_if(*variables, [&](Variable variable) { return spilled[variable]; });
    }
  }
  return std::ranges::count(spilled, true);
}

}  // namespace wafersim::scad
