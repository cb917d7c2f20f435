// What the STEP compiler emits and an array runs: configurations, and the exits that lead from one to the next.
// The compiler's later passes use the same types for basic blocks that are not yet partitioned or placed.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabric/cgra/array.hpp"
#include "mapping/ir/function.hpp"

namespace wafersim::step {

using fabric::Coord;
using fabric::Side;
using fabric::cgra::Array;
using ir::Bits;
using ir::Opcode;

enum class Schedule : std::uint8_t { step, modulo };
inline constexpr std::array<std::string_view, 2> schedule_names{"step", "modulo"};

using Register = std::uint32_t;

struct Operand {
  enum class Kind : std::uint8_t {
    none,      ///< reads as 0
    constant,  ///< `value`
    reg,       ///< register `value`, as it was when the thread entered the configuration
    result,    ///< of operation `value`, over the network
    carried,   ///< the same, from the previous iteration of a modulo-scheduled loop; at first, register `initial`
  };

  static Operand constant(Bits bits) { return {Kind::constant, 0, bits}; }
  static Operand reg(Register number) { return {Kind::reg, 0, number}; }
  static Operand result(std::size_t op) { return {Kind::result, 0, op}; }

  bool routed() const { return kind == Kind::result || kind == Kind::carried; }
  bool operator==(const Operand&) const = default;

  Kind kind = Kind::none;
  Register initial = 0;
  Bits value = 0;
};

/// What a multiplexer selects: a track that arrives on one side, or the result of a context of the PE's own core.
struct Tap {
  Side side = Side::core;
  int lane = 0;
};

/// The setting of one outgoing track in one context.
struct Switch {
  Coord at;
  Side side = Side::north;
  int track = 0;
  int context = 0;
  Tap from;
};

/// An operand's port. The array obeys `tap` and `wait`; which result a routed operand names is only the intent.
struct Port {
  Operand operand;
  Tap tap;
  int wait = 0;  ///< cycles in the port's delay line, where the network has no handshakes
};

/// The ports of a load or store. Its address is base + index × scale + offset; `operation.from` is the index's type.
enum MemoryPort : std::uint8_t { base_port, index_port, data_port, guard_port };

struct Op {
  ir::Operation operation;
  std::array<Port, 4> ports;
  std::int64_t scale = 0;
  std::int64_t offset = 0;
  bool when = true;            ///< a guarded access happens only if its guard has this value
  std::uint32_t object = 0;    ///< accesses to different objects never overlap
  ir::Value value = ir::none;  ///< what it computes, in the function
  std::uint32_t line = 0;
  Coord pe;
  int time = 0;  ///< cycles after its thread or iteration starts, where the network has no handshakes

  bool is_load() const { return operation.opcode == Opcode::load; }
  bool is_store() const { return operation.opcode == Opcode::store; }
  bool is_access() const { return is_load() || is_store(); }
};

struct Target {
  enum class Kind : std::uint8_t {
    configuration,
    fork,
    join,    ///< a thread ends
    finish,  ///< the kernel returns register 0
  };

  bool operator==(const Target&) const = default;

  Kind kind = Kind::finish;
  std::uint32_t index = 0;
};

struct Write {
  Register to = 0;
  Operand from;
};

/// A thread takes the first exit whose condition equals `when`, or else the last. The writes happen all at once.
struct Exit {
  Operand condition;
  bool when = true;
  Target target;
  std::vector<Write> writes;
};

/// In a triangular nest, what a value gains with each step of the first dimensions of its fork.
using Slopes = std::array<std::int64_t, 3>;

/// A loop counter in the controller. Another iteration follows iteration k while comparing
/// start + offset + k × step with `bound` gives `when`.
struct Counter {
  Operand start;
  Operand bound;
  ir::Type type = ir::Type::i64;  ///< of `start`, which is sign-extended
  std::int64_t offset = 0;
  std::int64_t step = 0;
  ir::Operation compare;
  bool bound_first = false;
  bool when = true;
  Slopes start_slopes{};
  Slopes bound_slopes{};
  /// A branch passes the loop by if it starts past its bound. It then counts as one iteration, whatever the comparison.
  bool guarded = false;
};

/// Operation `after` must start later than operation `before` of `distance` iterations earlier.
struct Order {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
  int distance = 0;
};

/// How long a modulo-scheduled loop goes on: by its counter, or without one while `condition` equals `when`.
struct Repeat {
  std::optional<Counter> counter;
  Operand condition;
  bool when = true;
};

struct Configuration {
  std::vector<Op> ops;  ///< in an order that a thread could run them in; its accesses take effect in this order
  std::vector<Switch> switches;
  std::vector<Exit> exits;
  int contexts = 1;  ///< 1 under STEP; the initiation interval under the baseline
  std::optional<Repeat> repeat;
  std::vector<Order> orders;  ///< under the baseline
  bool threaded = false;      ///< run by the threads of a fork, and not by the one thread outside them
  std::uint32_t depth = 0;    ///< of loops around it
};

/// A register that each new thread gets: start + step × its index along a dimension.
struct Induction {
  Register to = 0;
  Operand start;
  std::int64_t step = 0;
  ir::Type type = ir::Type::i64;
  std::uint32_t dimension = 0;
  Slopes start_slopes{};
};

/// What an access can touch: bytes from `low` to before `high`, past a parameter + stride × the thread's first index.
struct Footprint {
  std::uint32_t object = 0;
  std::uint32_t parameter = ir::none;  ///< none if it could be anywhere in the object
  std::int64_t stride = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;
};

/// Starts a thread for each iteration of a loop nest, and goes on when all have ended.
struct Fork {
  std::vector<Counter> dimensions;  ///< outermost first
  std::vector<Induction> inductions;
  std::vector<Footprint> footprints;
  std::uint32_t entry = 0;  ///< a configuration
  Exit next;
};

/// What a program assumes of a call. It runs only calls for which the same facts were found.
struct Facts {
  std::map<std::uint32_t, Bits> arguments;     ///< by parameter
  std::map<ir::Value, std::uint32_t> objects;  ///< by load or store: those of different objects never overlap
  std::vector<ir::BlockId> independent;        ///< ascending: headers of loops whose OpenMP pragma holds

  auto operator<=>(const Facts&) const = default;
};

struct Program {
  std::string kernel;
  Schedule schedule = Schedule::step;
  fabric::Mesh shape;
  bool handshakes = true;
  Facts facts;
  Register shared_registers = 1;  ///< the first ones; threads only read them
  Register own_registers = 0;     ///< the rest; each thread has its own
  Exit start;                     ///< its sources are the parameters, by number
  std::vector<Configuration> configurations;
  std::vector<Fork> forks;
};

fabric::cgra::Features needs(ir::Operation operation);

/// Cycles from an operation's start until the same PE could use its result.
int latency(const Op& op, const Array& array, Schedule schedule);

/// Calls `visit` on each operand that a configuration reads, but for the sources of its writes.
template <class Block, class Visit>
void for_each_input(Block& block, Visit visit) {
  for (auto& op : block.ops) {
    for (auto& port : op.ports) visit(port.operand);
  }
  for (auto& exit : block.exits) visit(exit.condition);
  if (!block.repeat) return;
  visit(block.repeat->condition);
  if (!block.repeat->counter) return;
  visit(block.repeat->counter->start);
  visit(block.repeat->counter->bound);
}

template <class Block, class Visit>
void for_each_operand(Block& block, Visit visit) {
  for_each_input(block, visit);
  for (auto& exit : block.exits) {
    for (auto& write : exit.writes) visit(write.from);
  }
}

/// Calls `visit` on each operand that a fork reads to start its threads.
template <class AnyFork, class Visit>
void for_each_fork_input(AnyFork& fork, Visit visit) {
  for (auto& counter : fork.dimensions) {
    visit(counter.start);
    visit(counter.bound);
  }
  for (auto& induction : fork.inductions) visit(induction.start);
}

template <class AnyProgram, class Visit>
void for_each_exit(AnyProgram& program, Visit visit) {
  visit(program.start);
  for (auto& fork : program.forks) visit(fork.next);
  for (auto& block : program.configurations) {
    for (auto& exit : block.exits) visit(exit);
  }
}

}  // namespace wafersim::step
