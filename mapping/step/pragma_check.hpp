// Whether the iterations of a loop with an OpenMP pragma are independent in one call. They need not be: OpenMP gives
// each of its threads a copy of what is private, and here there is only one.
#pragma once

#include "mapping/ir/interpreter.hpp"

namespace wafersim::step {

class PragmaCheck {
 public:
  /// The interpreter is the function's. Both must outlive the check.
  PragmaCheck(const ir::Function& function, const ir::Interpreter& interpreter);

  /// Takes each of the interpreter's accesses.
  void note(ir::Value access, ir::Address address) {
    for (const std::uint32_t claim : claims_around_[function_[access].block]) touch(claims_[claim], access, address);
  }
  /// The headers of the loops in which no iteration touched what another stored, in ascending order. Ends the call.
  std::vector<ir::BlockId> conclude();

 private:
  struct Claim {
    ir::BlockId header = ir::none;
    ir::BlockId preheader = ir::none;
    unsigned shift = 3;     ///< its grain, of 2^shift bytes, is no more than its smallest store
    std::size_t level = 0;  ///< claims around it
    bool holds = true;
    std::uint64_t run = 0, iteration = 0;  ///< the visits of its preheader and header, at its last access
    std::uint64_t first_stamp = 0, stamp = 0;
  };

  void touch(Claim& claim, ir::Value access, ir::Address address);

  const ir::Function& function_;
  const ir::Interpreter& interpreter_;
  std::vector<Claim> claims_;
  std::vector<std::vector<std::uint32_t>> claims_around_;  ///< by block
  std::uint64_t stamps_ = 0;                               ///< each iteration gets the next even number
  /// By level, a word for each grain: the stamp of the iteration that touched it first, plus 1 if that stored to it.
  std::vector<ir::Memory> shadows_;
};

}  // namespace wafersim::step
