#include "mapping/step/induction.hpp"

#include "mapping/ir/rewriting.hpp"

namespace wafersim::step {
namespace {

using ir::Opcode;
using ir::Value;

/// Peels constant addends off a value: it equals `start` + `step`.
Stride peel_constants(const ir::Function& function, Value value) {
  Stride sum{value, 0, true};
  for (;;) {
    const ir::Instruction& it = function[sum.start];
    const bool adds = it.opcode() == Opcode::add || it.opcode() == Opcode::sub || it.opcode() == Opcode::index;
    if (!adds) return sum;
    const int fixed = it.opcode() == Opcode::add && is_constant(function[it.operands[0]]) ? 0 : 1;
    if (!is_constant(function[it.operands[fixed]])) return sum;
    ir::Bits addend = function[it.operands[fixed]].immediate;
    if (it.opcode() == Opcode::index) addend *= function[it.operands[2]].immediate;
    if (it.opcode() == Opcode::sub) addend = -addend;
    sum = {it.operands[1 - fixed], to_signed(sum.step + addend, it.type()), sum.no_signed_wrap && it.no_signed_wrap};
  }
}

}  // namespace

std::optional<Stride> find_stride(const ir::Function& function, const ir::Loop& loop, Value phi) {
  const ir::Instruction& it = function[phi];
  if (it.opcode() != Opcode::phi || it.block != loop.header) return std::nullopt;
  if (loop.preheader == ir::none || loop.latch == ir::none || is_float(it.type())) return std::nullopt;
  const std::size_t back = ir::predecessor_index(function, {loop.latch, loop.header});
  Stride stride = peel_constants(function, it.operands[back]);
  if (stride.start != phi) return std::nullopt;
  stride.start = it.operands[1 - back];
  return stride;
}

std::optional<LoopTest> find_test(const ir::Function& function, const ir::LoopForest& forest, std::uint32_t loop) {
  const ir::Loop& shape = forest.loops[loop];
  if (shape.exits.size() != 1 || shape.exits[0].from != shape.latch) return std::nullopt;
  const ir::Block& latch = function.blocks[shape.latch];
  const ir::Instruction& compare = function[latch.condition];
  if (compare.opcode() < Opcode::eq || compare.opcode() > Opcode::ule) return std::nullopt;

  LoopTest test{.compare = compare.operation, .when = latch.successors[0] == shape.header};
  test.bound_first = !defined_in(forest, loop, function[compare.operands[0]]);
  test.bound = compare.operands[test.bound_first ? 0 : 1];
  if (defined_in(forest, loop, function[test.bound])) return std::nullopt;

  Value tested = compare.operands[test.bound_first ? 1 : 0];
  const Opcode cast = function[tested].opcode();
  if (cast == Opcode::trunc || cast == Opcode::sext) tested = function[tested].operands[0];
  const Stride ahead = peel_constants(function, tested);
  const std::optional<Stride> stride = find_stride(function, shape, ahead.start);
  if (!stride || stride->step == 0) return std::nullopt;
  test.phi = ahead.start;
  test.stride = *stride;
  test.offset = ahead.step;
  test.stride.no_signed_wrap &= ahead.no_signed_wrap && cast != Opcode::trunc;
  if (cast == Opcode::sext && !test.stride.no_signed_wrap) return std::nullopt;
  return test;
}

}  // namespace wafersim::step
