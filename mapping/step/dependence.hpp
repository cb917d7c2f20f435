// Whether two accesses can touch the same bytes in different iterations of a loop, decided exactly over the integers
// by isl wherever the addresses and bounds are linear.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "mapping/step/affine.hpp"

struct isl_ctx;

namespace wafersim::step {

class Dependences {
 public:
  /// Both must outlive it. An access's `base` must be its object.
  Dependences(const ir::Function& function, const Affine& affine);

  /// How many iterations of `loop` at least lie between `first` and a later `second` that conflicts with it;
  /// nothing if there is no conflict. Where it cannot tell, 1.
  std::optional<int> distance(std::uint32_t loop, ir::Value first, ir::Value second) {
    return ask(loop, first, second, "d >= 1");
  }

  /// Whether they may conflict within one iteration of `loop`.
  bool meet(std::uint32_t loop, ir::Value first, ir::Value second) {
    return ask(loop, first, second, "d = 0").has_value();
  }

 private:
  /// `apart` constrains the distance `d`.
  std::optional<int> ask(std::uint32_t loop, ir::Value first, ir::Value second, const char* apart);
  std::string describe(std::uint32_t loop, ir::Value first, ir::Value second, const char* apart) const;
  std::optional<int> solve(const std::string& set);

  const ir::Function& function_;
  const Affine& affine_;
  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> solver_;
  std::unordered_map<std::string, std::optional<int>> solved_;
  std::size_t asked_ = 0;
};

}  // namespace wafersim::step
