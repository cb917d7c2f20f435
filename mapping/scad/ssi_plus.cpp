// SSI+: a variable is used in one place only, so all its copies leave their buffer together.
#include <algorithm>
#include <numeric>

#include "mapping/scad/passes.hpp"

namespace wafersim::scad {

namespace {

/// A φ needs a word of its own in a buffer: it gets a dup of a constant, a slot or a variable that another φ takes.
void separate_outputs(Code& code, Block& block, std::vector<bool>& handed_on) {
  for (Operand& operand : block.out) {
    if (operand.is_variable() && !handed_on[operand.value]) {
      handed_on[operand.value] = true;
      continue;
    }
    block.body.push_back(Instruction::dup(code.add_variable(), operand));
    operand = Operand::of(block.body.back().result);
  }
}

class UseSplitter {
 public:
  explicit UseSplitter(Code& code) : code_(code), uses_left_(code.variables), latest_(code.variables) {
    std::ranges::iota(latest_, 0);
  }

  void split(Block& block) {
    const auto count = [&](const Operand& operand) {
      if (operand.is_variable()) ++uses_left_[operand.value];
    };
    for (const Instruction& instruction : block.body) std::ranges::for_each(instruction.operands, count);
    std::ranges::for_each(block.out, count);

    std::vector<Instruction> body;
    for (const Instruction& source : block.body) {
      Instruction instruction = source;
      for (std::size_t port = 0; port < source.operands.size(); ++port) rename(source, port, instruction, body);
      body.push_back(instruction);
    }
    for (Operand& operand : block.out) operand.value = latest_[operand.value];
    block.body = std::move(body);
  }

 private:
  /// Renames the variable at `port`, and at the next port that has it if the two can share the variable's copies.
  void rename(const Instruction& source, std::size_t port, Instruction& renamed, std::vector<Instruction>& body) {
    if (!source.operands[port].is_variable()) return;
    const Variable variable = source.operands[port].value;
    const auto is_it = [&](const Operand& operand) { return operand.is(variable); };
    if (std::count_if(source.operands.begin(), source.operands.begin() + port, is_it) == 1) return;
    const Operand* twin = std::find_if(source.operands.begin() + port + 1, source.operands.end(), is_it);
    const bool paired = twin != source.operands.end();

    Operand operand = Operand::of(latest_[variable]);
    uses_left_[variable] -= paired ? 2 : 1;
    if (uses_left_[variable] > 0) operand.rest = latest_[variable] = code_.add_variable();
    if (paired && operand.rest != none) {  // that would make three copies
      body.push_back(Instruction::dup(code_.add_variable(), operand));
      operand = Operand::of(body.back().result);
    }
    renamed.operands[port] = operand;
    if (paired) renamed.operands[twin - source.operands.begin()] = operand;
  }

  Code& code_;
  std::vector<std::uint32_t> uses_left_;
  std::vector<Variable> latest_;  ///< the variable that now holds each one's value
};

}  // namespace

void to_ssi_plus(Code& code) {
  std::vector<bool> handed_on(code.variables);
  for (Block& block : code.blocks) separate_outputs(code, block, handed_on);
  UseSplitter splitter(code);
  for (Block& block : code.blocks) splitter.split(block);
}

}  // namespace wafersim::scad
