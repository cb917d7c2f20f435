// The run-time checks made before a call: which pointers overlap, which arguments shape the loops, and which OpenMP
// pragmas hold. An inspector runs the call on the host, on a copy of memory, and notes the span of addresses behind
// each pointer.
#pragma once

#include <set>

#include "mapping/step/pragma_check.hpp"
#include "mapping/step/program.hpp"

namespace wafersim::step {

struct Inspection {
  /// Leaves the facts that hold for any call.
  void assume_nothing();

  Facts facts;
  std::uint64_t blocks = 0;                              ///< basic blocks that the call runs through
  std::map<std::uint32_t, std::set<ir::Address>> pages;  ///< that it touches, by object, if asked for
};

class Inspector {
 public:
  /// The function must outlive the inspector.
  explicit Inspector(const ir::Function& function);

  /// Leaves `memory` as it is.
  Inspection inspect(std::span<const Bits> parameters, ir::Memory& memory, bool with_pages);

 private:
  const ir::Function& function_;
  ir::Interpreter interpreter_;
  PragmaCheck pragmas_;
  std::vector<std::uint32_t> shaping_;  ///< the integer parameters that reach a branch or an address
  std::vector<ir::Value> accesses_;
  std::vector<std::uint32_t> pointer_;  ///< by access: its base parameter, or a number of its own if that is unknown
  std::uint32_t pointers_ = 0;
};

/// The function with the facts built in: arguments are constants, an access's `base` is its object, and a loop is
/// `parallel` only if its pragma holds.
ir::Function specialise(ir::Function function, const Facts& facts);

}  // namespace wafersim::step
