// A triangular solve as the PEs see it: for each, a list of instructions with their numbers, and the steps of its
// router. A rank keeps only those of its own PEs.
#pragma once

#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

#include "kernels/sptrsv/plan.hpp"

namespace wafersim::kernels::sptrsv {

/// A number on a PE: one of its cells, from 0 up, or `in_packet(k)`, the k-th of a dense collective.
using Place = std::int32_t;
constexpr Place in_packet(std::int32_t position) { return ~position; }

/// Along a row or column: towards position 0, or away from it.
enum Way : std::uint8_t { low, high };
inline constexpr std::array ways{low, high};

constexpr fabric::Side side_of(Axis axis, Way way) {
  const fabric::Side lower = axis == Axis::row ? fabric::Side::west : fabric::Side::north;
  return way == low ? lower : opposite(lower);
}

/// A PE has at most one cell for each row, and moves at most one number for each entry. So this keeps places and
/// counts within 30 bits.
inline constexpr std::int64_t most_entries = std::int64_t{1} << 29;

enum class Action : std::uint8_t {
  multiply,         ///< place `a` += the entry that follows times place `b`
  solve,            ///< place `a` = (the right-hand side that follows - place `a`) / the pivot after that
  add,              ///< place `a` += place `b`
  send,             ///< place `a` joins what the next exchange sends along Way `b`
  receive,          ///< place `a` += the next number that arrived along Way `b`
  exchange_in_row,  ///< sends those, while `a` numbers arrive going low and `b` going high
  exchange_in_column,
  catch_up,  ///< takes part in the waves of its row and column below the serial in the word that follows
  end,       ///< takes part in all that are left
};

/// Those before this are local work.
inline constexpr int local_actions = static_cast<int>(Action::exchange_in_row);

struct Instruction {
  static constexpr int words = 2;

  Instruction(Action action = Action::end, std::int32_t a = 0, std::int32_t b = 0) : action(action), a(a), b(b) {}

  Action action : 4;
  std::int64_t a : 30;
  std::int64_t b : 30;
};
static_assert(sizeof(Instruction) == Instruction::words * sizeof(std::uint32_t));

/// Reads an instruction, or what follows one, and steps past it.
template <class T>
T take(const std::uint32_t*& code) {
  T value;
  std::memcpy(static_cast<void*>(&value), code, sizeof(T));
  code += sizeof(T) / sizeof(*code);
  return value;
}

/// So many numbers that a router treats alike.
struct Switch {
  enum Kind : std::uint8_t { send, pass, copy, deliver };

  Kind kind : 2;
  std::uint32_t numbers : 30;
};

/// One dense collective. Every PE of its line takes part, so it is stored once and not in each PE's list.
struct Wave {
  std::int32_t serial = 0;  ///< its place in the order of all waves
  std::int32_t numbers = 0;
  Way way = high;                  ///< of a chain broadcast
  std::uint32_t first_source = 0;  ///< of a chain broadcast, in Tables::sources
};

class Tables {
 public:
  /// Writes those of the PEs that are `local`, by their index on the `whole` mesh. `plan` is that of the mapping.
  Tables(const Problem& problem, const sparse::Mapping& mapping, const Plan& plan, const sparse::Values& rhs,
         fabric::Mesh whole, const std::vector<bool>& local);

  const PePlan& sizes(fabric::Coord at) const { return of(at).sizes; }
  const std::uint32_t* code(fabric::Coord at) const { return of(at).code; }
  /// For the words that travel to `side`.
  std::span<const Switch> switches(fabric::Coord at, fabric::Side side) const {
    return {of(at).first_switch(side), sizes(at).switches[index(side)]};
  }

  fabric::Mesh mesh;
  Collectives collectives;
  std::vector<std::vector<Wave>> reduces;     ///< of each mesh row
  std::vector<std::vector<Wave>> broadcasts;  ///< of each mesh column
  /// The y at which each number of a chain broadcast joins it. Those furthest downstream come first.
  std::vector<std::int32_t> sources;

 private:
  class Writer;

  struct Lists {
    PePlan sizes;
    std::uint32_t* code = nullptr;
    Switch* switches = nullptr;

    Switch* first_switch(fabric::Side side) const {
      return std::accumulate(sizes.switches.begin(), sizes.switches.begin() + index(side), switches);
    }
  };

  const Lists& of(fabric::Coord at) const { return lists_[slots_[mesh.index(at)]]; }
  void make_room(const Plan& plan, std::int32_t pes);

  engine::LargeVector<std::int32_t> slots_;  ///< in `lists_`; -1 for another rank's PE
  engine::LargeVector<Lists> lists_;
  std::unique_ptr<std::uint32_t[]> code_;
  std::unique_ptr<Switch[]> switches_;
};

}  // namespace wafersim::kernels::sptrsv
