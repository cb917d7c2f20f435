#include "io/step/graphviz.hpp"

#include <fmt/format.h>

#include "io/step/program_file.hpp"

namespace wafersim::io {
namespace {

/// Node names are numbers and labels hold no text of the user's, so nothing needs escaping.
class Drawing {
 public:
  Drawing(const step::Program& program, std::size_t variant, std::string& text)
      : program_(program), prefix_(fmt::format("v{}", variant)), text_(text) {}

  void draw() {
    text_ += fmt::format("  {0}_start [label=\"start\", shape=oval]\n  {0}_finish [label=\"return\", shape=oval]\n",
                         prefix_);
    draw_exit(prefix_ + "_start", program_.start);
    for (std::uint32_t i = 0; i < program_.configurations.size(); ++i) draw_configuration(i);
    for (std::uint32_t i = 0; i < program_.forks.size(); ++i) {
      const std::string fork = name({Kind::fork, i});
      text_ += fmt::format("  {} [label=\"fork {}\", shape=trapezium]\n", fork, i);
      text_ += fmt::format("  {0} -> {1} [style=bold, label=\"threads\", lhead=cluster_{1}]\n", fork,
                           name({Kind::configuration, program_.forks[i].entry}));
      draw_exit(fork, program_.forks[i].next, "when all end");
    }
  }

 private:
  using Kind = step::Target::Kind;

  std::string name(step::Target target) const {
    if (target.kind == Kind::finish) return prefix_ + "_finish";
    return fmt::format("{}_{}{}", prefix_, target.kind == Kind::fork ? 'f' : 'c', target.index);
  }

  void draw_exit(const std::string& from, const step::Exit& exit, std::string label = "") {
    if (exit.condition.kind != step::Operand::Kind::none) {
      label = fmt::format("if {}{}", exit.when ? "" : "not ", format_operand(exit.condition));
    }
    const bool ends = exit.target.kind == Kind::join;
    const std::string to = ends ? from + "_end" : name(exit.target);
    if (ends) text_ += fmt::format("  {} [label=\"thread ends\", shape=oval]\n", to);
    const bool enters = exit.target.kind == Kind::configuration && to != from;
    text_ += fmt::format("  {} -> {} [style=bold, label=\"{}\"{}]\n", from, to, label,
                         enters ? ", lhead=cluster_" + to : "");
  }

  void draw_op(const std::string& box, const step::Configuration& block, std::size_t index) {
    const step::Op& op = block.ops[index];
    std::string label = fmt::format("%{} = {}", index, to_string(op.operation));
    for (const step::Port& port : op.ports) {
      if (port.operand.kind != step::Operand::Kind::none) label += " " + format_operand(port.operand);
      if (!port.operand.routed()) continue;
      text_ += fmt::format("    {0}_{1} -> {0}_{2}{3}\n", box, port.operand.value, index,
                           port.operand.kind == step::Operand::Kind::carried ? " [style=dashed]" : "");
    }
    label += fmt::format("\\nPE ({}, {}), line {}", op.pe.x, op.pe.y, op.line);
    if (!program_.handshakes) label += fmt::format(", time {}", op.time);
    text_ += fmt::format("    {}_{} [label=\"{}\"{}]\n", box, index, label, op.is_access() ? ", style=filled" : "");
  }

  void draw_configuration(std::uint32_t index) {
    const step::Configuration& block = program_.configurations[index];
    const std::string box = name({Kind::configuration, index});
    text_ += fmt::format(
        "  subgraph cluster_{0} {{\n    label=\"configuration {1}{2}{3}\"\n    {0} [label=\"exits\", shape=diamond]\n",
        box, index, block.threaded ? ", threads" : "", block.repeat ? fmt::format(", II {}", block.contexts) : "");
    for (std::size_t op = 0; op < block.ops.size(); ++op) draw_op(box, block, op);
    text_ += "  }\n";
    for (const step::Exit& exit : block.exits) draw_exit(box, exit);
  }

  const step::Program& program_;
  std::string prefix_;
  std::string& text_;
};

}  // namespace

std::string draw_step_programs(std::span<const step::Program> programs) {
  std::string text = "digraph step {\n  compound=true\n  node [shape=box, fontsize=10]\n";
  for (std::size_t variant = 0; variant < programs.size(); ++variant) Drawing(programs[variant], variant, text).draw();
  return text + "}\n";
}

}  // namespace wafersim::io
