// A kernel as a control-dataflow graph in SSA form: plain data, which back ends copy and rewrite as they like.
//
// As it leaves the front end, a function has no calls and only two-way branches, whose targets differ. Blocks are all
// reachable, and numbered in reverse postorder. Block 0 is the entry and has no predecessors; exactly one block has no
// successors, and returns. Every natural loop has a preheader, one latch and exit blocks of its own, and is rotated
// where it can be, so that the test is in the latch. A goto can make a cycle that is no natural loop.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "mapping/ir/operation.hpp"

namespace wafersim::ir {

using Value = std::uint32_t;    ///< an index into Function::values
using BlockId = std::uint32_t;  ///< an index into Function::blocks
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// A failed assertion, abort or exit is a store to this address, which no memory has, and then a return.
constexpr Bits trap_address = ~Bits{0};

/// The name of the local that serves a kernel's malloc.
constexpr std::string_view heap_name = "wafersim_heap";

struct Location {
  std::uint32_t file = 0;  ///< an index into Function::files
  std::uint32_t line = 0;  ///< 0 if unknown
};

/// An operation and the value that it defines. Constants and parameters are in no block, and available everywhere.
struct Instruction {
  Operation operation;
  std::vector<Value> operands;  ///< a phi's are in the order of its block's predecessors
  Bits immediate = 0;           ///< a constant's bits, or a parameter's index
  BlockId block = none;
  std::uint32_t base = none;    ///< load, store: the index of the parameter that the address derives from, if known
  bool no_signed_wrap = false;  ///< add, sub, mul, shl: C says that it does not overflow
  Location location;

  Opcode opcode() const { return operation.opcode; }
  Type type() const { return operation.type; }
};

struct Block {
  std::vector<Value> phis;
  std::vector<Value> body;  ///< in program order, which loads and stores that may alias must keep
  std::vector<BlockId> predecessors;
  std::vector<BlockId> successors;  ///< none, one, or {if true, if false}
  Value condition = none;           ///< an i1, with two successors
  bool parallel = false;            ///< heads a loop with an OpenMP pragma; its iterations may yet share memory
  Location location;                ///< of the loop, if it heads one; otherwise of its branch
};

/// An input. The C arguments come first, and then the addresses of the globals that it uses, then its locals.
struct Parameter {
  enum class Kind : std::uint8_t {
    scalar,
    pointer,     ///< may point anywhere but into a local
    restricted,  ///< a `restrict` pointer
    global,
    local,  ///< storage that lasts for the call
  };

  std::string name;
  Kind kind = Kind::scalar;
  Value value = none;
  std::uint64_t bytes = 0;  ///< of a global or local; 0 if unknown
  /// From `lower`: the initial bytes of a global that holds no addresses, such as a table; empty if all are zeros.
  std::vector<std::uint8_t> contents;
};

struct Function {
  std::string name;
  std::vector<std::string> files;
  std::vector<Parameter> parameters;
  std::vector<Instruction> values;
  std::vector<Block> blocks;
  Value result = none;  ///< what the last block returns; none for void

  const Instruction& operator[](Value value) const { return values[value]; }
  Instruction& operator[](Value value) { return values[value]; }

  /// Adds a value, at the end of its block's phis or body if it names a block.
  Value add(Instruction instruction);
  Value add_constant(Type type, Bits bits);

  /// "file:line", to open a message with.
  std::string where(Location location) const;
};

/// False if two loads or stores are sure to touch different objects. It does not look at offsets.
bool may_alias(const Function& function, const Instruction& first, const Instruction& second);

/// A listing for people.
std::string to_string(const Function& function);

/// Fails unless edges, phis and operand counts agree and each definition dominates its uses.
void check(const Function& function);

}  // namespace wafersim::ir
