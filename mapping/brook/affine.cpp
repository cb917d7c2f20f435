#include "mapping/brook/affine.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "mapping/ir/evaluate.hpp"

namespace wafersim::brook {
namespace {

using ir::Opcode;
using stencil::Node;

constexpr std::size_t most_cases = 64;

bool is_whole(long double value) { return value == std::floor(value); }
bool has_whole_slope(const Affine& a) { return std::ranges::all_of(a.slope, is_whole); }

/// a + factor × b
Affine plus(Affine a, long double factor, const Affine& b) {
  for (int axis = 0; axis < 3; ++axis) a.slope[axis] += factor * b.slope[axis];
  a.constant += factor * b.constant;
  return a;
}

std::optional<Affine> rounded(Affine a, long double constant) {
  a.constant = constant;
  return has_whole_slope(a) ? std::optional(a) : std::nullopt;
}

std::optional<Affine> times(const Affine& a, const Affine& b) {
  if (a.is_constant()) return plus({}, a.constant, b);
  return b.is_constant() ? std::optional(plus({}, b.constant, a)) : std::nullopt;
}

/// `scale` is the third operand of an `index`.
std::optional<Affine> apply(Opcode opcode, const Affine& a, const Affine& b, long double scale) {
  const auto only_if = [](bool holds, std::optional<Affine> value) { return holds ? value : std::nullopt; };
  // clang-format off
  switch (opcode) {
    case Opcode::sext: case Opcode::zext: case Opcode::trunc:
    case Opcode::sitofp: case Opcode::uitofp: case Opcode::fpcast: return a;
    case Opcode::add: case Opcode::fadd: return plus(a, 1, b);
    case Opcode::sub: case Opcode::fsub: return plus(a, -1, b);
    case Opcode::mul: case Opcode::fmul: return times(a, b);
    case Opcode::fneg: return plus({}, -1, a);
    case Opcode::index: return plus(a, scale, b);
    case Opcode::shl: return only_if(b.is_constant(), plus({}, std::exp2(b.constant), a));
    case Opcode::bit_xor: return only_if(b.is_constant() && b.constant == -1, plus(b, -1, a));
    case Opcode::floor: return rounded(a, std::floor(a.constant));
    case Opcode::ceil: return rounded(a, std::ceil(a.constant));
    // These two treat negative numbers in their own way, so they must meet none that is not whole, or none at a tie.
    case Opcode::fptosi: case Opcode::fptoui: case Opcode::ftrunc:
      return only_if(is_whole(a.constant) || (a.constant > 0 && std::ranges::min(a.slope) >= 0), rounded(a, std::floor(a.constant)));
    case Opcode::round: return only_if(!is_whole(a.constant + 0.5L), rounded(a, std::round(a.constant)));
    default: return std::nullopt;
  }
  // clang-format on
}

/// Adds the conditions of `other`, unless they contradict.
bool assume(AffineCase& one, const std::map<stencil::NodeId, bool>& other) {
  return std::ranges::all_of(
      other, [&](const auto& condition) { return one.given.insert(condition).first->second == condition.second; });
}

}  // namespace

const std::vector<AffineCase>& AffineForms::of(stencil::NodeId id) {
  while (forms_.size() <= id) {
    forms_.push_back(derive(builder_[static_cast<stencil::NodeId>(forms_.size())]));
    if (forms_.back().size() > most_cases) forms_.back().clear();
  }
  return forms_[id];
}

std::vector<AffineCase> AffineForms::derive(const Node& node) const {
  std::vector<AffineCase> cases;
  const auto [a, b, c] = node.operands;
  if (node.kind == Node::Kind::index) {
    cases.emplace_back().value.slope[node.immediate] = 1;
  } else if (node.kind == Node::Kind::constant && ir::is_float(node.type())) {
    cases.emplace_back().value.constant = ir::detail::widen(node.immediate, node.type());
  } else if (node.kind == Node::Kind::constant) {
    cases.emplace_back().value.constant = ir::to_signed(node.immediate, node.type());
  } else if (node.kind != Node::Kind::operation || node.type() == ir::Type::i1) {
    return {};
  } else if (node.operation.from == ir::Type::i1) {  // a condition, used as a number
    const bool negative = node.opcode() == Opcode::sext || node.opcode() == Opcode::sitofp;
    return {{{{a, true}}, {{}, negative ? -1.0L : 1.0L}}, {{{a, false}}, {}}};
  } else if (node.opcode() == Opcode::select) {
    if (forms_[b].empty() || forms_[c].empty()) return {};
    for (const bool chosen : {true, false}) {
      for (AffineCase arm : forms_[chosen ? b : c]) {
        if (assume(arm, {{a, chosen}})) cases.push_back(arm);
      }
    }
  } else {
    const long double scale = node.opcode() == Opcode::index ? forms_[c][0].value.constant : 0;
    const std::vector<AffineCase> unused(1);
    for (const AffineCase& left : forms_[a]) {
      for (AffineCase right : node.operand_count() > 1 ? forms_[b] : unused) {
        if (!assume(right, left.given)) continue;
        const auto value = apply(node.opcode(), left.value, right.value, scale);
        if (!value) return {};
        cases.push_back({right.given, *value});
      }
    }
  }
  return cases;
}

}  // namespace wafersim::brook
