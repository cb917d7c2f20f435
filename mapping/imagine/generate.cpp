#include "mapping/imagine/generate.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace wafersim::imagine {
namespace {

using stencil::Node;

Action action_for(ir::Opcode opcode) {
  using enum Action;
  // By ir::Unit.
  static constexpr std::array actions{logic, logic, logic, multiply, divide, add, multiply, divide, library};
  return actions[static_cast<int>(ir::info(opcode).unit)];
}

Op make_op(Action action, ir::Operation operation, std::vector<Operand> operands, int argument = 0) {
  return {action, fabric::imagine::kind_for(action), operation, std::move(operands), argument};
}

ir::Operation moving(ir::Type type) { return {ir::Opcode::copy, type}; }

class Generator {
 public:
  Generator(const stencil::Body& body, const Streams& streams, Carry carry, const Architecture& architecture)
      : body_(body), streams_(streams), carry_(carry), architecture_(architecture), reads_(streams.rows.size()) {}

  Loop run() && {
    read_rows();
    for (const Node& node : body_.nodes) values_.push_back(translate(node));
    for (std::size_t i = 0; i < body_.results.size(); ++i) {
      const Operand result = settle(values_[body_.results[i]], 0);
      loop_.push_back(
          make_op(Action::write, moving(body_.outputs[i].type), {result}, i % architecture_.count(UnitKind::output)));
    }
    share_logic();
    return std::move(loop_);
  }

 private:
  /// What `operand` held `delay` elements ago.
  struct Delayed {
    Operand operand;
    int delay = 0;
  };

  void read_rows() {
    for (int unit = 0; unit < std::ssize(streams_.inputs); ++unit) {
      for (const int index : streams_.contents[streams_.inputs[unit]]) {
        const Row& row = streams_.rows[index];
        reads_[index] = {.op = static_cast<OpId>(loop_.size())};
        loop_.push_back(
            make_op(Action::read, moving(row.is_index ? ir::Type::i32 : body_.inputs[row.source].type), {}, unit));
      }
    }
  }

  /// Equal ops are shared.
  Operand add(Op op) {
    const auto [known, added] = known_.try_emplace(
        {op.operation.opcode, op.operation.type, op.operation.from, op.argument, op.operands}, loop_.size());
    if (added) loop_.push_back(std::move(op));
    return {.op = known->second};
  }

  /// Carries out the value's delay, but for `left` elements of it.
  Operand settle(Delayed value, int left) {
    if (!value.operand.is_result()) return value.operand;
    const int places = (value.delay - left) % architecture_.clusters;
    Operand result = value.operand;
    if (places != 0) {
      const ir::Type type = loop_[result.op].operation.type;
      const Operand stays_in_step{.kind = Operand::Kind::cluster_below,
                                  .bits = static_cast<ir::Bits>(architecture_.clusters - places)};
      const Operand sent = add(make_op(Action::logic, {ir::Opcode::select, type},
                                       {stays_in_step, result, {.op = result.op, .distance = 1}}));
      result = add(make_op(Action::rotate, moving(type), {sent}, places));
    }
    result.distance = (value.delay - left) / architecture_.clusters;
    return result;
  }

  Delayed translate(const Node& node) {
    if (node.kind == Node::Kind::constant)
      return {{.kind = Operand::Kind::immediate, .bits = node.immediate, .type = node.type()}};
    if (node.kind == Node::Kind::index) return {reads_[streams_.row_of_index(node.immediate)]};
    if (node.kind == Node::Kind::tap) {
      const stencil::Tap tap = body_.taps[node.immediate];
      const Delayed value{reads_[streams_.row_of(tap)], streams_.delay_of(tap)};
      if (carry_ == Carry::keep_and_send_sums) return value;
      const int kept = value.delay - value.delay % architecture_.clusters;
      return {settle(value, kept), kept};
    }
    const std::span<const stencil::NodeId> operands(node.operands.data(), node.operand_count());
    int common = std::numeric_limits<int>::max();
    for (const auto id : operands)
      common = values_[id].operand.is_result() ? std::min(common, values_[id].delay) : common;
    if (carry_ == Carry::inputs || common == std::numeric_limits<int>::max()) common = 0;
    Op op = make_op(action_for(node.opcode()), node.operation, {});
    for (const auto id : operands) op.operands.push_back(settle(values_[id], common));
    return {add(std::move(op)), common};
  }

  /// Moves as many selects and the like to the multipliers as evens the load. They are taken from all over the loop:
  /// a part that kept to the adders would overlap the next iteration, and both would need their registers at once.
  void share_logic() {
    const std::int64_t adders = architecture_.count(UnitKind::adder);
    const std::int64_t multipliers = architecture_.count(UnitKind::multiplier);
    const std::int64_t on_adders = std::ranges::count(loop_, UnitKind::adder, &Op::kind);
    const std::int64_t on_multipliers = std::ranges::count(loop_, UnitKind::multiplier, &Op::kind);
    const std::int64_t logic = std::ranges::count(loop_, Action::logic, &Op::action);
    std::int64_t moved = 0;
    while (moved < logic && (on_multipliers + moved + 1) * adders < (on_adders - moved) * multipliers) ++moved;
    // A few are best taken together, since neighbours share operands, which each kind of unit needs a copy of.
    const std::int64_t among = moved <= 16 ? moved : logic;
    std::int64_t seen = 0;
    for (Op& op : loop_) {
      if (op.action != Action::logic || seen == among) continue;
      if (seen * moved % among < moved) op.kind = UnitKind::multiplier;
      ++seen;
    }
  }

  const stencil::Body& body_;
  const Streams& streams_;
  Carry carry_;
  const Architecture& architecture_;
  Loop loop_;
  std::vector<Operand> reads_;   ///< by row
  std::vector<Delayed> values_;  ///< by node
  std::map<std::tuple<ir::Opcode, ir::Type, ir::Type, int, std::vector<Operand>>, OpId> known_;
};

}  // namespace

Loop generate_loop(const stencil::Body& body, const Streams& streams, Carry carry, const Architecture& architecture) {
  return Generator(body, streams, carry, architecture).run();
}

Loop consolidation_loop(const Streams& streams, const std::vector<int>& merged) {
  Loop loop;
  for (int unit = 0; unit < std::ssize(merged); ++unit) {
    for (std::size_t word = 0; word < streams.contents[merged[unit]].size(); ++word) {
      loop.push_back(make_op(Action::read, moving(ir::Type::none), {}, unit));
      loop.push_back(make_op(Action::write, moving(ir::Type::none), {{.op = static_cast<OpId>(loop.size() - 1)}}));
    }
  }
  return loop;
}

}  // namespace wafersim::imagine
