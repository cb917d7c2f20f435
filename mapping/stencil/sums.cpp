#include "mapping/stencil/sums.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "mapping/ir/evaluate.hpp"

namespace wafersim::stencil {
namespace {

using ir::Opcode;

/// A node as a weighted sum of its operands.
struct Weighted {
  NodeId operand;
  double weight;
};

std::vector<Weighted> linear_operands(const Body& body, const Node& node) {
  if (node.kind != Node::Kind::operation) return {};
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  const auto factor = [&](NodeId id) {
    const Node& operand = body.nodes[id];
    return operand.kind == Node::Kind::constant ? ir::detail::widen(operand.immediate, operand.type()) : NAN;
  };
  if (node.opcode() == Opcode::fadd) return {{a, 1}, {b, 1}};
  if (node.opcode() == Opcode::fsub) return {{a, 1}, {b, -1}};
  if (node.opcode() == Opcode::fneg) return {{a, -1}};
  if (node.opcode() == Opcode::fmul && std::isfinite(factor(a))) return {{b, factor(a)}};
  if (node.opcode() == Opcode::fmul && std::isfinite(factor(b))) return {{a, factor(b)}};
  if (node.opcode() == Opcode::fdiv && std::isfinite(1 / factor(b))) return {{a, 1 / factor(b)}};
  return {};
}

/// Rebuilds a body with each linear part that reads other cells replaced by the tap of a sum.
class SumFinder {
 public:
  explicit SumFinder(const Body& body)
      : body_(body), remote_(body.nodes.size()), kept_(body.nodes.size()), copies_(body.nodes.size()) {
    form_.finish = body;
    for (const NodeId result : body.results) kept_[result] = true;
    for (NodeId id = 0; id < body.nodes.size(); ++id) {
      const Node& node = body.nodes[id];
      const auto operands = linear_operands(body, node);
      remote_[id] = node.kind == Node::Kind::tap && body.taps[node.immediate].offset != Point{};
      for (const Weighted& part : operands) remote_[id] = remote_[id] || remote_[part.operand];
      for (unsigned i = 0; operands.empty() && i < node.operand_count(); ++i) kept_[node.operands[i]] = true;
    }
  }

  std::optional<SumForm> find() {
    for (NodeId id = 0; id < body_.nodes.size(); ++id) {
      const Node& node = body_.nodes[id];
      if (!remote_[id]) {
        copies_[id] = builder_.copy(body_, node, copies_);
      } else if (kept_[id]) {
        // A neighbour that an operation needs by itself would have to travel as it is.
        if (node.kind == Node::Kind::tap) return std::nullopt;
        copies_[id] = replace(id);
      }
    }
    if (form_.sums.empty()) return std::nullopt;
    for (NodeId& result : form_.finish.results) result = copies_[result];
    form_.finish = builder_.finish(form_.finish);
    return form_;
  }

 private:
  /// The tap of a new sum, plus whatever else `root` adds that is no tap.
  NodeId replace(NodeId root) {
    const ir::Type type = body_.nodes[root].type();
    const auto input = static_cast<std::uint32_t>(form_.finish.inputs.size());
    NodeId total = builder_.tap({input, {}}, type);
    Sum sum{type, {}};
    // Later nodes first, so that a node's weight is whole before it is passed on.
    std::map<NodeId, double, std::greater<>> weights{{root, 1}};
    for (const auto& [id, weight] : weights) {
      const Node& node = body_.nodes[id];
      const auto operands = linear_operands(body_, node);
      for (const Weighted& part : operands) weights[part.operand] += weight * part.weight;
      if (node.kind == Node::Kind::tap) {
        sum.terms.push_back({body_.taps[node.immediate], type == ir::Type::f32 ? static_cast<float>(weight) : weight});
      } else if (operands.empty()) {
        total = add_scaled(total, copies_[id], weight);
      }
    }
    std::sort(sum.terms.begin(), sum.terms.end(), [](const Term& a, const Term& b) { return a.tap < b.tap; });
    form_.finish.inputs.push_back({fmt::format("sum{}", form_.sums.size()), type});
    form_.sums.push_back(std::move(sum));
    return total;
  }

  NodeId add_scaled(NodeId total, NodeId value, double weight) {
    const ir::Type type = builder_[total].type();
    if (weight != 1) value = builder_.apply({Opcode::fmul, type}, value, builder_.real(type, weight));
    return builder_.constant_value(value) == 0U ? total : builder_.apply({Opcode::fadd, type}, total, value);
  }

  const Body& body_;
  std::vector<bool> remote_;  ///< linear in the tap of some other cell
  std::vector<bool> kept_;    ///< a result, or the operand of something that is not linear
  std::vector<NodeId> copies_;
  BodyBuilder builder_;
  SumForm form_;
};

}  // namespace

std::optional<SumForm> as_sums(const Body& body) { return SumFinder(body).find(); }

}  // namespace wafersim::stencil
