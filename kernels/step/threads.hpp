// The threads of a fork, numbered in the order of their loops' iterations, and the counters that count those.
#pragma once

#include <span>

#include "mapping/step/program.hpp"

namespace wafersim::step {

/// An iteration of a nest: an index along each of its dimensions.
using Indices = std::vector<std::int64_t>;

/// A register or a constant.
inline Bits read(const Operand& operand, std::span<const Bits> registers) {
  return operand.kind == Operand::Kind::reg ? registers[operand.value] : operand.value;
}

/// The same, with its slopes added.
Bits read(const Operand& operand, std::span<const Bits> registers, const Slopes& slopes, const Indices& at);

/// A loop's iterations, within iteration `at` of those around it. It gives up counting once they are over `most`.
std::int64_t trips(const Counter& counter, std::span<const Bits> registers, const Indices& at, std::int64_t most);

struct Threads {
  /// Nothing if they are over `most`.
  static std::optional<Threads> count(const Program& program, std::uint32_t fork, std::span<const Bits> registers,
                                      std::int64_t most);

  std::int64_t total() const { return firsts.back().back(); }
  /// Sets `at` to a thread's indices. Returns how many threads, from it on, differ only in the last.
  std::int64_t locate(std::int64_t thread, Indices& at) const;

  std::uint32_t fork = 0;
  /// By dimension, then by run of its loop: the iterations in all runs before. A last entry counts them all.
  std::vector<std::vector<std::int64_t>> firsts;
};

}  // namespace wafersim::step
