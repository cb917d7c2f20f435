// The generated code, for people.
#include <fmt/ranges.h>

#include <algorithm>

#include "mapping/imagine/compile.hpp"

namespace wafersim::imagine {
namespace {

using fabric::imagine::MicroOp;
using fabric::imagine::Source;

std::string c_type(ir::Type type) {
  if (ir::is_float(type)) return type == ir::Type::f32 ? "float" : "double";
  return type == ir::Type::none ? "word" : type == ir::Type::i1 ? "cc" : ir::width(type) > 32 ? "long" : "int";
}

/// t7_2 is what t7 was two iterations ago.
std::string variable(OpId id, int distance = 0) {
  return distance == 0 ? fmt::format("t{}", id) : fmt::format("t{}_{}", id, distance);
}

std::string operand_text(const Operand& operand) {
  if (operand.is_result()) return variable(operand.op, operand.distance);
  if (operand.kind == Operand::Kind::cluster_below) return fmt::format("cid() < {}", operand.bits);
  if (operand.type == ir::Type::f32) return fmt::format("{:#}f", ir::to_float(operand.bits));
  if (operand.type == ir::Type::f64) return fmt::format("{:#}", ir::to_double(operand.bits));
  return fmt::format("{}", ir::to_signed(operand.bits, operand.type));
}

std::string statement(OpId id, const Op& op) {
  static constexpr std::array infix{std::pair{ir::Opcode::fadd, '+'}, std::pair{ir::Opcode::fsub, '-'},
                                    std::pair{ir::Opcode::fmul, '*'}, std::pair{ir::Opcode::fdiv, '/'}};
  std::vector<std::string> operands(op.operands.size());
  std::ranges::transform(op.operands, operands.begin(), operand_text);
  if (op.action == Action::write) return fmt::format("out{} << {};", op.argument, operands[0]);
  const std::string declared = c_type(op.operation.type) + " " + variable(id);
  if (op.action == Action::read) return fmt::format("{}; in{} >> {};", declared, op.argument, variable(id));
  if (op.action == Action::rotate)
    return fmt::format("{} = commucperm(rotate({}), {});", declared, op.argument, operands[0]);
  for (const auto& [opcode, sign] : infix) {
    if (opcode == op.operation.opcode) return fmt::format("{} = {} {} {};", declared, operands[0], sign, operands[1]);
  }
  return fmt::format("{} = {}({});", declared, ir::info(op.operation.opcode).name, fmt::join(operands, ", "));
}

std::string kernel_c(std::string_view name, const Loop& loop) {
  std::vector<std::string> streams;
  std::string declarations, body, updates;
  const std::vector<int> kept = history(loop);
  for (OpId id = 0; id < std::ssize(loop); ++id) {
    const Op& op = loop[id];
    const auto same_stream = [&](const Op& other) { return other.kind == op.kind && other.argument == op.argument; };
    if (op.kind >= UnitKind::input && std::none_of(loop.begin(), loop.begin() + id, same_stream)) {
      const bool in = op.kind == UnitKind::input;
      streams.push_back(
          fmt::format("{}stream<{}> {}{}", in ? 'i' : 'o', c_type(op.operation.type), in ? "in" : "out", op.argument));
    }
    body += "    " + statement(id, op) + "\n";
    for (int distance = kept[id]; distance > 0; --distance) {
      declarations += fmt::format("  {} {};\n", c_type(op.operation.type), variable(id, distance));
      updates += fmt::format("    {} = {};\n", variable(id, distance), variable(id, distance - 1));
    }
  }
  return fmt::format("kernel {}({}) {{\n{}  loop_stream(in0) pipeline(1) {{\n{}{}  }}\n}}\n", name,
                     fmt::join(streams, ", "), declarations, body, updates);
}

std::string micro_text(const MicroOp& op, const Kernel& kernel, const Architecture& architecture) {
  static constexpr std::array moves{"rotate", "load", "store", "read", "write"};
  std::string text = op.action < Action::rotate ? ir::to_string(kernel.functions[op.argument])
                                                : moves[static_cast<int>(op.action) - static_cast<int>(Action::rotate)];
  if (op.action >= Action::rotate && op.action <= Action::store) text += fmt::format("[{}]", op.argument);
  for (const auto& [kind, input, value] : op.operands) {
    text += kind == Source::Kind::file        ? fmt::format(" {}[{}]", "abc"[input], value)
            : kind == Source::Kind::immediate ? fmt::format(" {:#x}", value)
                                              : fmt::format(" cid<{}", value);
  }
  if (!op.destinations.empty()) text += " ->";
  for (const auto [unit, input, index] : op.destinations)
    text += fmt::format(" {}.{}[{}]", architecture.name_of(unit), "abc"[input], index);
  return text;
}

std::string kernel_text(std::string_view name, const Kernel& kernel, const Architecture& architecture) {
  std::string text = kernel_c(name, kernel.loop);
  text += fmt::format("\n// The schedule of {}: {} cycles, limited by {}\n// cycle stage unit\n", name,
                      kernel.code.instructions.size(), kernel.limit);
  for (std::size_t cycle = 0; cycle < kernel.code.instructions.size(); ++cycle) {
    for (const MicroOp& op : kernel.code.instructions[cycle]) {
      text += fmt::format("{:>8} {:>5} {:<6}{}\n", cycle, op.stage, architecture.name_of(op.unit),
                          micro_text(op, kernel, architecture));
    }
  }
  return text;
}

/// Says what each of a kernel's input streams holds.
std::string inputs_text(const Compiled& compiled, const std::vector<int>& inputs) {
  std::string text;
  for (std::size_t unit = 0; unit < inputs.size(); ++unit) {
    text += fmt::format("// in{}:", unit);
    for (const int index : compiled.streams.contents[inputs[unit]]) {
      const auto& [is_index, source, offset] = compiled.streams.rows[index];
      text += is_index
                  ? fmt::format(" indexof.{}", "xyz"[source])
                  : fmt::format(" {}({:+},{:+},{:+})", compiled.body.inputs[source].name, offset.x, offset.y, offset.z);
    }
    text += "\n";
  }
  return text;
}

}  // namespace

std::string listing(const Compiled& compiled, const Architecture& architecture) {
  std::string text;
  for (std::size_t pass = 0; pass < compiled.consolidation.size(); ++pass) {
    text += inputs_text(compiled, compiled.streams.merges[pass]);
    text += kernel_text(fmt::format("consolidate{}", pass), compiled.consolidation[pass], architecture) + "\n";
  }
  return text + inputs_text(compiled, compiled.streams.inputs) +
         kernel_text(compiled.body.name, compiled.kernel, architecture);
}

}  // namespace wafersim::imagine
