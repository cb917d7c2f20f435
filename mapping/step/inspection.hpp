// The run-time checks made before a call: which pointers overlap, which arguments shape the loops, and which OpenMP
// pragmas hold. An inspector watches the interpreter run the call, and notes the span of addresses behind each pointer.
#pragma once

#include <set>
#include <unordered_set>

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
  /// The function must outlive the inspector. `with_pages` asks for `Inspection::pages`.
  Inspector(const ir::Function& function, bool with_pages);
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;

  /// The interpreter that it watches.
  ir::Interpreter& interpreter() { return interpreter_; }
  /// What it has seen of the call that the interpreter has just run.
  Inspection conclude(std::span<const Bits> parameters);

 private:
  struct Pointer {
    ir::Address low = ~ir::Address{0};
    ir::Address high = 0;  ///< past the end
    std::unordered_set<ir::Address> pages;
  };
  struct Access {
    std::uint32_t pointer = 0;  ///< its base parameter, or a number of its own if that is unknown
    unsigned bytes = 0;
    ir::Address last_page = 0;
  };

  void note(ir::Value access, ir::Address address);
  std::vector<std::uint32_t> group_overlaps() const;

  const ir::Function& function_;
  ir::Interpreter interpreter_;
  PragmaCheck pragmas_;
  std::vector<std::uint32_t> shaping_;  ///< the integer parameters that reach a branch or an address
  std::vector<ir::Value> accesses_;
  bool with_pages_;
  std::vector<Access> by_value_;
  std::vector<Pointer> pointers_;
  std::uint64_t blocks_before_ = 0;
};

/// The function with the facts built in: arguments are constants, an access's `base` is its object, and a loop is
/// `parallel` only if its pragma holds.
ir::Function specialise(ir::Function function, const Facts& facts);

}  // namespace wafersim::step
