// Integer values as linear functions of loop iteration numbers and of values that are not linear, and the
// inequalities between those that loop bounds and branches imply.
#pragma once

#include <map>
#include <optional>

#include "mapping/ir/control_flow.hpp"

namespace wafersim::step {

/// A value that is not linear, read as a signed number; or, past the function's values, a loop's iteration number.
using Variable = std::uint32_t;

struct Linear {
  std::int64_t constant = 0;
  std::map<Variable, std::int64_t> terms;
  bool exact = true;  ///< equal to the signed value; otherwise only congruent to it, modulo its type
};

/// At least one of these is not negative.
using Clause = std::vector<Linear>;

/// Wide enough for the sums of 64-bit bounds, which only need to be close.
struct Range {
  long double low = 0;
  long double high = 0;
};

class Affine {
 public:
  /// Both must outlive it.
  Affine(const ir::Function& function, const ir::LoopForest& forest);

  const Linear& of(ir::Value value) const { return forms_[value]; }
  Variable iteration(std::uint32_t loop) const { return function_.values.size() + loop; }
  Range range(Variable variable) const { return ranges_[variable]; }
  Range range(const Linear& form) const;

  /// Whether a variable can change during one run of a loop.
  bool varies_in(Variable variable, std::uint32_t loop) const;

  /// What holds whenever a block runs.
  std::vector<Clause> context(ir::BlockId block) const;

  /// Whether `condition` differs from `enters` only where a counted loop's own test would end it within two iterations.
  bool guards(ir::Value condition, bool enters, std::uint32_t loop) const;

 private:
  Linear opaque(ir::Value value);
  Linear settle(ir::Value value, std::optional<Linear> form);
  std::optional<Linear> derive(const ir::Instruction& it) const;
  void bound_loop(std::uint32_t loop);
  bool fits(const Linear& form, ir::Type type) const;
  std::optional<Linear> margin(ir::Opcode compare, bool holds, const Linear& left, const Linear& right) const;

  const ir::Function& function_;
  const ir::LoopForest& forest_;
  ir::Dominators dominators_;
  std::vector<Linear> forms_;
  std::vector<Range> ranges_;
  std::vector<Clause> loop_bounds_;  ///< by loop; empty if nothing is known
  /// By loop, if known: it runs while its step times the iteration number is no more than this, and at least once.
  std::vector<std::optional<Linear>> rooms_;
};

}  // namespace wafersim::step
