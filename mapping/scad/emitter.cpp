#include "mapping/scad/emitter.hpp"

#include <numeric>

namespace wafersim::scad {

using fabric::scad::control_unit;
using fabric::scad::scratch_unit;
using fabric::scad::Spelling;

Emitter::Emitter(const Code& code, const Demand& demand, int pus)
    : code_(code), demand_(demand), output_(pus), blocks_(code.blocks.size()) {}

void Emitter::target(BlockId block) { moves_->push_back({block, {}, control_unit, Port::in1, Spelling::label}); }

void Emitter::opcode(UnitId unit, std::string_view name, std::uint32_t copies) {
  const fabric::scad::Opcode opcode{operations_.index(output_, name), copies};
  moves_->push_back({opcode.word(), {}, unit, Port::opc, Spelling::opcode});
}

void Emitter::fire(UnitId unit, std::string_view opcode_name, Variable result) {
  opcode(unit, opcode_name, result == none ? 0 : demand_.copies[result]);
}

void Emitter::discard(Variable variable, UnitId from, int uses) {
  for (int copy = uses; copy < demand_.copies[variable]; ++copy) move(from, fabric::scad::null_target, Port::in0);
}

void Emitter::dup(UnitId from, UnitId to, Port port, Variable result) {
  move(from, to, port);
  fire(to, dup_name(port), result);
}

void Emitter::store(UnitId from, Slot slot) {
  move(from, scratch_unit, Port::in1);
  number(slot * sizeof(ir::Bits), scratch_unit, Port::in0);
  opcode(scratch_unit, "store.i64", 0);
}

void Emitter::load(Slot slot) {
  number(slot * sizeof(ir::Bits), scratch_unit, Port::in0);
  opcode(scratch_unit, "load.i64", 1);
}

fabric::scad::MoveCode Emitter::link() && {
  const auto end = static_cast<BlockId>(blocks_.size());
  const auto fall_through = [&](BlockId block) {
    return code_.blocks[block].successors.empty() ? end : code_.blocks[block].successors.back();
  };
  // Control that enters an empty block goes straight on to `entry[block]`. An empty loop keeps one block, for its jump.
  std::vector<BlockId> entry(end + 1);
  std::ranges::iota(entry, 0);
  const auto resolve = [&](BlockId block) {
    while (entry[block] != block) block = entry[block] = entry[entry[block]];
    return block;
  };
  for (BlockId block = 1; block < end; ++block) {
    if (blocks_[block].empty()) entry[block] = resolve(fall_through(block));
  }

  std::vector<std::size_t> address(end + 1);
  auto& moves = output_.moves;
  for (BlockId block = 0, next = 0; block < end; block = next) {
    for (++next; entry[next] != next;) ++next;
    address[block] = moves.size();
    moves.insert(moves.end(), blocks_[block].begin(), blocks_[block].end());
    if (resolve(fall_through(block)) == next) continue;
    moves.push_back({fall_through(block), {}, fabric::scad::pc_target, Port::in0, Spelling::label});
  }
  address[end] = moves.size();
  for (fabric::scad::Move& move : moves) {
    if (move.spelling == Spelling::label) move.immediate = address[resolve(move.immediate)];
  }
  return std::move(output_);
}

}  // namespace wafersim::scad
