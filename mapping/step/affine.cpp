#include "mapping/step/affine.hpp"

#include <algorithm>
#include <cmath>

#include "mapping/ir/rewriting.hpp"
#include "mapping/step/induction.hpp"

namespace wafersim::step {
namespace {

using ir::Opcode;
using ir::Value;

/// No simulated loop runs this often, and no useful coefficient is this large.
constexpr std::int64_t vast = std::int64_t{1} << 44;
/// A longer sum is no address or bound, and would make a long block cost quadratic time.
constexpr std::size_t most_terms = 32;
/// In dominators: a branch further above an access says nothing useful of it.
constexpr int furthest_branch = 64;

Range range_of_type(ir::Type type) {
  const long double half = std::ldexp(1.0L, static_cast<int>(width(type)) - 1);
  return {-half, half - 1};
}

/// a + factor × b, or nothing if a number in it is vast.
std::optional<Linear> combine(std::optional<Linear> a, const Linear& b, std::int64_t factor) {
  const auto add = [&](std::int64_t& sum, std::int64_t part) {
    if (std::abs(static_cast<long double>(part) * factor + sum) > vast) return false;
    sum += part * factor;
    return true;
  };
  if (!a || std::abs(static_cast<long double>(a->constant)) > vast || !add(a->constant, b.constant))
    return std::nullopt;
  for (const auto& [variable, coefficient] : b.terms) {
    if (!add(a->terms[variable], coefficient)) return std::nullopt;
  }
  std::erase_if(a->terms, [](const auto& term) { return term.second == 0; });
  a->exact &= b.exact;
  return a;
}

}  // namespace

Affine::Affine(const ir::Function& function, const ir::LoopForest& forest)
    : function_(function),
      forest_(forest),
      dominators_(function),
      forms_(function.values.size()),
      ranges_(function.values.size() + forest.loops.size(), {0, vast}),
      loop_bounds_(forest.loops.size()),
      rooms_(forest.loops.size()) {
  for (Value value = 0; value < function.values.size(); ++value) {
    const ir::Instruction& it = function[value];
    forms_[value] = is_constant(it) ? Linear{to_signed(it.immediate, it.type())} : opaque(value);
  }
  for (ir::BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::uint32_t loop = forest.innermost[id];
    if (loop != ir::none && forest.loops[loop].header == id) {
      bound_loop(loop);
      for (const Value phi : function.blocks[id].phis) {
        const std::optional<Stride> stride = find_stride(function, forest.loops[loop], phi);
        if (!stride) continue;
        const Linear steps{0, {{iteration(loop), 1}}, stride->no_signed_wrap};
        forms_[phi] = settle(phi, combine(of(stride->start), steps, stride->step));
      }
    }
    for (const Value value : function.blocks[id].body) forms_[value] = settle(value, derive(function[value]));
  }
}

Linear Affine::opaque(Value value) {
  const ir::Instruction& it = function_[value];
  Range& known = ranges_[value] = range_of_type(it.type());
  if (it.opcode() == Opcode::zext) known = {0, 2 * range_of_type(it.operation.from).high + 1};
  if (it.opcode() == Opcode::sext) known = range_of_type(it.operation.from);
  if ((it.opcode() == Opcode::bit_and || it.opcode() == Opcode::urem) && is_constant(function_[it.operands[1]])) {
    const std::int64_t limit = to_signed(function_[it.operands[1]].immediate, it.type());
    if (limit > 0) known = {0, static_cast<long double>(it.opcode() == Opcode::urem ? limit - 1 : limit)};
  }
  return {0, {{value, 1}}};
}

Linear Affine::settle(Value value, std::optional<Linear> form) {
  if (!form || form->terms.size() > most_terms) return forms_[value];
  form->exact |= fits(*form, function_[value].type());
  return *form;
}

std::optional<Linear> Affine::derive(const ir::Instruction& it) const {
  if (it.operands.empty()) return std::nullopt;
  const Linear& a = of(it.operands[0]);
  const Linear& b = of(it.operands[it.operands.size() > 1 ? 1 : 0]);
  std::optional<Linear> form;
  switch (it.opcode()) {
    case Opcode::sext:
      return a.exact ? std::optional(a) : std::nullopt;
    case Opcode::zext:
      return a.exact && range(a).low >= 0 ? std::optional(a) : std::nullopt;
    case Opcode::trunc:
      form = a;
      break;
    case Opcode::add:
      form = combine(a, b, 1);
      break;
    case Opcode::sub:
      form = combine(a, b, -1);
      break;
    case Opcode::index:
      form = combine(a, b, of(it.operands[2]).constant);
      break;
    case Opcode::mul:
      if (b.terms.empty()) form = combine(Linear{.exact = b.exact}, a, b.constant);
      if (a.terms.empty()) form = combine(Linear{.exact = a.exact}, b, a.constant);
      break;
    case Opcode::shl:
      if (b.terms.empty() && b.constant >= 0 && b.constant < std::min(32U, width(it.type()))) {
        form = combine(Linear{}, a, std::int64_t{1} << b.constant);
      }
      break;
    case Opcode::bit_xor:  // ~a is -1 - a
      return b.terms.empty() && b.constant == -1 ? combine(Linear{-1}, a, -1) : std::nullopt;
    case Opcode::bit_or: {  // clang writes 2i + 1 as 2i | 1
      ir::Bits bits = a.constant;
      for (const auto& term : a.terms) bits |= term.second;
      const bool disjoint = b.terms.empty() && b.constant >= 0 && static_cast<ir::Bits>(b.constant) < (bits & -bits);
      return disjoint ? combine(a, b, 1) : std::nullopt;
    }
    default:
      break;
  }
  if (form) form->exact &= it.no_signed_wrap;
  return form;
}

/// A form that is not negative if comparing `left` with `right` gives `holds`.
std::optional<Linear> Affine::margin(Opcode compare, bool holds, const Linear& left, const Linear& right) const {
  if (compare < Opcode::slt || compare > Opcode::ule || !left.exact || !right.exact) return std::nullopt;
  const Linear& small = holds ? left : right;
  const Linear& large = holds ? right : left;
  if (compare >= Opcode::ult && range(large).low < 0) return std::nullopt;
  const bool strict = (compare == Opcode::slt || compare == Opcode::ult) == holds;
  return combine(combine(Linear{strict ? -1 : 0}, large, 1), small, -1);
}

void Affine::bound_loop(std::uint32_t loop) {
  const std::optional<LoopTest> test = find_test(function_, forest_, loop);
  if (!test || std::abs(static_cast<long double>(test->stride.step)) > vast) return;
  const std::int64_t step = test->stride.step;
  const ir::Type type = test->compare.from;
  const Linear& bound = of(test->bound);
  const Linear count{0, {{iteration(loop), 1}}};
  std::optional<Linear> first = combine(of(test->stride.start), Linear{test->offset}, 1);
  if (!first) return;

  // `room` shrinks by the step in each iteration, and the loop ends with the first that leaves less than a step.
  std::optional<Linear> room;
  Clause& clause = loop_bounds_[loop];
  if (test->compare.opcode == (test->when ? Opcode::ne : Opcode::eq)) {
    const std::int64_t sign = step > 0 ? 1 : -1;
    room = combine(combine(Linear{}, bound, sign), *first, -sign);
    // A narrow counter may start beyond its bound, or step over it, and wrap around to it.
    const bool may_wrap = width(type) < 64 && !(test->stride.no_signed_wrap && first->exact && bound.exact);
    if (!room || (may_wrap && step != sign)) return;
    if (may_wrap && range(*room).low < 0) {
      const std::optional<Linear> wraps = combine(Linear{-1}, *room, -1);
      const std::optional<Linear> left = combine(room, count, -1);
      if (wraps && left) clause = {*wraps, *left};
      return;
    }
  } else {
    first->exact = (first->exact && test->stride.no_signed_wrap) || fits(*first, type);
    const bool rises = test->bound_first != test->when;
    room = test->bound_first ? margin(test->compare.opcode, test->when, bound, *first)
                             : margin(test->compare.opcode, test->when, *first, bound);
    room = combine(room, Linear{std::abs(step)}, 1);
    if (!room || rises != (step > 0)) return;
    const std::optional<Linear> furthest = combine(first, *room, rises ? 1 : -1);
    const bool is_signed = test->compare.opcode <= Opcode::sle;
    if (!furthest || !(test->stride.no_signed_wrap || fits(*furthest, type))) return;
    if (!is_signed && !rises && range(*furthest).low < 0) return;
    if (range(*room).low < 0) clause.push_back(*combine(Linear{}, count, -1));  // the first iteration always runs
  }
  const std::optional<Linear> left = combine(room, count, -std::abs(step));
  if (!left) return clause.clear();
  clause.push_back(*left);
  if (width(type) >= 32) rooms_[loop] = room;
  ranges_[iteration(loop)].high = std::clamp<long double>(std::floor(range(*room).high / std::abs(step)), 0, vast);
}

bool Affine::fits(const Linear& form, ir::Type type) const {
  const Range values = range(form);
  return values.low >= range_of_type(type).low && values.high <= range_of_type(type).high;
}

Range Affine::range(const Linear& form) const {
  Range sum{static_cast<long double>(form.constant), static_cast<long double>(form.constant)};
  for (const auto& [variable, coefficient] : form.terms) {
    const long double a = coefficient * ranges_[variable].low;
    const long double b = coefficient * ranges_[variable].high;
    sum = {sum.low + std::min(a, b), sum.high + std::max(a, b)};
  }
  return sum;
}

bool Affine::varies_in(Variable variable, std::uint32_t loop) const {
  if (variable < function_.values.size()) return defined_in(forest_, loop, function_[variable]);
  return forest_.contains(loop, forest_.loops[variable - function_.values.size()].header);
}

std::vector<Clause> Affine::context(ir::BlockId block) const {
  std::vector<Clause> clauses;
  for (auto loop = forest_.innermost[block]; loop != ir::none; loop = forest_.loops[loop].parent) {
    if (!loop_bounds_[loop].empty()) clauses.push_back(loop_bounds_[loop]);
  }
  for (int above = 0; block != ir::none && above < furthest_branch; block = dominators_.parent(block), ++above) {
    if (function_.blocks[block].predecessors.size() != 1) continue;
    const ir::Block& branch = function_.blocks[function_.blocks[block].predecessors[0]];
    if (branch.condition == ir::none || function_[branch.condition].operands.size() != 2) continue;
    const ir::Instruction& test = function_[branch.condition];
    const auto known = margin(test.opcode(), branch.successors[0] == block, of(test.operands[0]), of(test.operands[1]));
    if (known) clauses.push_back({*known});
  }
  return clauses;
}

bool Affine::guards(Value condition, bool enters, std::uint32_t loop) const {
  const ir::Instruction& test = function_[condition];
  if (test.operands.size() != 2) return false;
  const Linear& a = of(test.operands[0]);
  const Linear& b = of(test.operands[1]);
  // `skipped` is not negative where the loop is passed by.
  const auto leaves_no_room = [&](const std::optional<Linear>& skipped) {
    const std::optional<Linear> most = skipped ? combine(rooms_[loop], *skipped, 1) : std::nullopt;
    return most && most->terms.empty() && most->constant <= 1;
  };
  if (test.opcode() != (enters ? Opcode::ne : Opcode::eq)) return leaves_no_room(margin(test.opcode(), !enters, a, b));
  return a.exact && b.exact && (leaves_no_room(combine(a, b, -1)) || leaves_no_room(combine(b, a, -1)));
}

}  // namespace wafersim::step
