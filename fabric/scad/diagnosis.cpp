#include "fabric/scad/diagnosis.hpp"

#include <fmt/format.h>

namespace wafersim::fabric::scad {

namespace {

/// The input buffer that keeps a unit from firing.
Port awaited_input(const UnitState& unit, const MoveCode& code) {
  const unsigned needed = needed_inputs(unit, code);
  for (const Port port : {Port::in0, Port::in1, Port::in2}) {
    if ((needed & bit(port)) != 0 && unit.filled(port) == never) return port;
  }
  return Port::opc;
}

/// Follows the waiting from unit to unit, to its cause or round a cycle.
std::string follow_waits(const MoveCode& code, std::span<const UnitState> units, UnitId id) {
  std::string text;
  for (std::vector<bool> seen(units.size()); !seen[id];) {
    seen[id] = true;
    const UnitState& unit = units[id];
    if (unit.held_copies > 0) {
      return text + fmt::format("; {}@out is full of values that no issued move takes", code.units[id].name);
    }
    const Port port = awaited_input(unit, code);
    const std::string buffer = code.buffer_name(id, port);
    if (unit.input(port).empty()) return text + fmt::format("; {} is empty, and no issued move fills it", buffer);
    const InputSlot& slot = unit.input(port).front();
    text += fmt::format("; {} waits for {}", buffer, code.cite(slot.move));
    id = slot.source;
  }
  return text + fmt::format("; so {} waits for itself", code.units[id].name);
}

}  // namespace

std::string explain_deadlock(const MoveCode& code, std::span<const UnitState> units, std::size_t pc) {
  if (const auto& condition = units[control_unit].input(Port::in0); !condition.empty()) {
    return fmt::format("the branch {} cannot be decided{}", code.cite(condition.front().move),
                       follow_waits(code, units, control_unit));
  }
  if (pc < code.moves.size()) {
    const Move& move = code.moves[pc];
    const bool at_source = move.from != control_unit && units[move.from].targets.full();
    const std::string buffer = at_source ? code.units[move.from].name + "@out" : code.buffer_name(move.to, move.port);
    return fmt::format("{} cannot issue, since {} is full{}{}", code.cite(pc), buffer,
                       at_source ? " of moves that wait for a value" : "",
                       follow_waits(code, units, at_source ? move.from : move.to));
  }
  for (std::size_t id = 0; id < units.size(); ++id) {
    for (const Port port : {Port::opc, Port::in0, Port::in1, Port::in2}) {
      if (units[id].input(port).empty()) continue;
      return fmt::format("all moves are issued, but {} is still in {}{}", code.cite(units[id].input(port).front().move),
                         code.buffer_name(id, port), follow_waits(code, units, id));
    }
  }
  return {};
}

std::vector<std::string> describe_leftovers(const MoveCode& code, std::span<const UnitState> units) {
  std::vector<std::string> lines;
  for (std::size_t id = 0; id < units.size(); ++id) {
    const UnitState& unit = units[id];
    const std::string& name = code.units[id].name;
    if (const std::uint32_t values = unit.values.size() + unit.held_copies; values > 0) {
      lines.push_back(fmt::format("{}@out holds {} value{} that no move takes", name, values, values == 1 ? "" : "s"));
    } else if (!unit.targets.empty()) {
      lines.push_back(fmt::format("{}@out has no value for {}", name, code.cite(unit.targets.front().move)));
    }
  }
  return lines;
}

}  // namespace wafersim::fabric::scad
