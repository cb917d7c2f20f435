#include "mapping/ir/interpreter.hpp"

#include <algorithm>

#include "engine/error.hpp"
#include "mapping/ir/control_flow.hpp"
#include "mapping/ir/evaluate.hpp"

namespace wafersim::ir {
namespace {

/// The room for the heap, or an array whose length is known only as the kernel runs. Pages cost nothing until touched.
constexpr std::uint64_t unsized_bytes = std::uint64_t{1} << 44;

[[noreturn]] void refuse_access(const Function& function, Value access, Address address) {
  const Instruction& it = function[access];
  const std::string where = function.where(it.location);
  if (address == trap_address)
    refuse(
        "{}: the kernel fails an assertion, calls abort, exit or an unknown function, or reallocates a block of "
        "the program's",
        where);
  refuse("{}: the kernel {} {}{}", where, it.opcode() == Opcode::load ? "loads" : "stores",
         address < Memory::page_size ? "through a null pointer" : "outside the program's memory",
         it.base == none ? "" : fmt::format(", by way of '{}'", function.parameters[it.base].name));
}

}  // namespace

Interpreter::Interpreter(const Function& function, std::uint64_t most_repeats)
    : function_(function), most_repeats_(most_repeats), code_(function.blocks.size()), visits_(function.blocks.size()) {
  for (const Instruction& it : function.values) registers_.push_back(it.immediate);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Value value : block.body) {
      std::array<Value, 3> operands{};
      std::ranges::copy(function[value].operands, operands.begin());
      code_[id].steps.push_back({function[value].operation, value, operands[0], operands[1], operands[2]});
    }
    for (std::size_t side = 0; side < block.successors.size(); ++side) {
      code_[id].copies[side] = phi_copies(id, block.successors[side]);
    }
  }
}

std::vector<Interpreter::Copy> Interpreter::phi_copies(BlockId from, BlockId to) {
  const std::size_t index = predecessor_index(function_, {from, to});
  std::vector<Copy> saves;
  std::vector<Copy> copies;
  for (const Value phi : function_.blocks[to].phis) {
    Value source = function_[phi].operands[index];
    // Phis all read before any writes, so one that reads another gets a copy made beforehand.
    if (function_[source].opcode() == Opcode::phi && function_[source].block == to) {
      saves.push_back({static_cast<Value>(registers_.size()), source});
      source = saves.back().to;
      registers_.push_back(0);
    }
    copies.push_back({phi, source});
  }
  saves.insert(saves.end(), copies.begin(), copies.end());
  return saves;
}

void Interpreter::execute(const Code& code, Memory& memory) {
  Bits* const r = registers_.data();
  const auto wild = [&] { return memory.wild_loads() + memory.wild_stores(); };
  const std::uint64_t wild_before = wild();
  for (const Step& step : code.steps) {
    const Opcode opcode = step.operation.opcode;
    if (opcode == Opcode::load || opcode == Opcode::store) {
      if (observer_) observer_(step.result, r[step.a]);
      if (opcode == Opcode::load) {
        r[step.result] = memory.load(r[step.a], step.operation.type);
      } else {
        memory.store(r[step.a], step.operation.type, r[step.b]);
      }
      if (wild() != wild_before) refuse_access(function_, step.result, r[step.a]);
    } else {
      if (opcode >= Opcode::sdiv && opcode <= Opcode::urem && r[step.b] == 0) {
        refuse("{}: the kernel divides by zero", function_.where(function_[step.result].location));
      }
      r[step.result] = evaluate(step.operation, r[step.a], r[step.b], r[step.c]);
    }
  }
}

Bits Interpreter::run(std::span<const Bits> parameters, Memory& memory) {
  if (parameters.size() != function_.parameters.size()) {
    refuse("{} has {} parameters, but was given {}", function_.name, function_.parameters.size(), parameters.size());
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Value value = function_.parameters[i].value;
    registers_[value] = truncate(parameters[i], function_[value].type());
  }
  for (BlockId id = 0;;) {
    ++visits_[id];
    execute(code_[id], memory);
    const Block& block = function_.blocks[id];
    if (block.successors.empty()) return function_.result == none ? 0 : registers_[function_.result];
    const std::size_t side = block.condition != none && registers_[block.condition] == 0 ? 1 : 0;
    for (const Copy copy : code_[id].copies[side]) registers_[copy.to] = registers_[copy.from];
    repeats_ += block.successors[side] <= id ? 1 : 0;
    id = block.successors[side];
    if (repeats_ > most_repeats_) {
      fail(Failure::deadlock, "{}: still running after {} iterations: it may never end (see --max-cycles)",
           function_.where(function_.blocks[id].location), most_repeats_);
    }
  }
}

std::uint64_t Interpreter::operations() const {
  std::uint64_t total = 0;
  for (BlockId id = 0; id < code_.size(); ++id) total += visits_[id] * code_[id].steps.size();
  return total;
}

std::vector<Bits> bind_parameters(const Function& function, std::span<const Bits> arguments, Memory& memory) {
  std::vector<Bits> values(arguments.begin(), arguments.end());
  for (std::size_t i = values.size(); i < function.parameters.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    if (parameter.kind < Parameter::Kind::global) refuse("{} needs a value for '{}'", function.name, parameter.name);
    values.push_back(memory.allocate(parameter.bytes == 0 ? unsized_bytes : parameter.bytes));
    memory.write(values.back(), parameter.contents);
  }
  return values;
}

}  // namespace wafersim::ir
