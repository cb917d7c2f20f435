#include "fabric/scad/move_code.hpp"

#include <fmt/format.h>

namespace wafersim::fabric::scad {

namespace {

std::string source_text(const MoveCode& code, const Move& move) {
  if (move.from != control_unit) return code.units[move.from].name + "@out";
  if (move.spelling == Spelling::label) return fmt::format("L{}", move.immediate);
  if (move.spelling == Spelling::number) return fmt::format("${}", move.immediate);
  const Opcode opcode = Opcode::of(move.immediate);
  const std::string& name = code.operations[opcode.operation].name;
  return name == "st" ? name : fmt::format("({},{})", name, opcode.copies);
}

}  // namespace

MoveCode::MoveCode(int pus)
    : units{{"cu", UnitKind::control}, {"lsu", UnitKind::memory}, {"scratch", UnitKind::scratch}} {
  for (int pu = 0; pu < pus; ++pu) units.push_back({fmt::format("pu{}", pu), UnitKind::processing});
}

std::string MoveCode::buffer_name(UnitId unit, Port port) const {
  if (unit == null_target) return "null";
  if (unit == pc_target) return "pc";
  return fmt::format("{}@{}", units[unit].name, port_names[static_cast<int>(port)]);
}

std::string MoveCode::text(const Move& move) const {
  return fmt::format("{} -> {}", source_text(*this, move), buffer_name(move.to, move.port));
}

std::string MoveCode::cite(std::size_t move) const {
  if (file.empty()) return fmt::format("`{}` (move {})", text(moves[move]), move);
  return fmt::format("`{}` ({}:{})", text(moves[move]), file, lines[move]);
}

}  // namespace wafersim::fabric::scad
