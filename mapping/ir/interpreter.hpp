// Runs a function directly, with no notion of time: the reference that back ends are checked against.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mapping/ir/function.hpp"
#include "mapping/ir/memory.hpp"

namespace wafersim::ir {

class Interpreter {
 public:
  /// The function must outlive the interpreter. It fails once its loops have repeated more than `most_repeats` times
  /// over all calls.
  explicit Interpreter(const Function& function, std::uint64_t most_repeats = ~std::uint64_t{0});

  /// Takes a value for each parameter, and returns the result (0 for void). A wild address, a division by zero or a
  /// failed assertion is refused with its file and line.
  Bits run(std::span<const Bits> parameters, Memory& memory);

  /// From now on, tells `observer` of each load and store before it happens.
  void watch(std::function<void(Value access, Address)> observer) { observer_ = std::move(observer); }

  /// How often each block has run, over all calls.
  const std::vector<std::uint64_t>& visits() const { return visits_; }
  /// The instructions executed over all calls, without phis and branches.
  std::uint64_t operations() const;

 private:
  struct Step {
    Operation operation;
    Value result, a, b, c;
  };
  struct Copy {
    Value to, from;
  };
  struct Code {
    std::vector<Step> steps;
    std::array<std::vector<Copy>, 2> copies;  ///< the phis of each successor, in an order that is safe
  };

  std::vector<Copy> phi_copies(BlockId from, BlockId to);
  void execute(const Code& code, Memory& memory);

  const Function& function_;
  std::uint64_t most_repeats_;
  std::uint64_t repeats_ = 0;
  std::function<void(Value, Address)> observer_;
  std::vector<Code> code_;
  std::vector<Bits> registers_;
  std::vector<std::uint64_t> visits_;
};

/// A value for each parameter, given the C arguments alone. It allocates the function's locals and globals in `memory`,
/// and gives the globals their initial contents: for a function that has no program around it.
std::vector<Bits> bind_parameters(const Function& function, std::span<const Bits> arguments, Memory& memory);

}  // namespace wafersim::ir
