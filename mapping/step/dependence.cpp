#include "mapping/step/dependence.hpp"

#include <fmt/format.h>
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/val.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "mapping/ir/rewriting.hpp"

namespace wafersim::step {
namespace {

/// These bound the compile time. Past them, accesses are taken to conflict.
constexpr std::size_t most_questions = 100000;
constexpr std::size_t most_distinct_questions = 4000;
constexpr unsigned long most_solver_steps = 200000;
constexpr std::size_t most_clauses = 12;

/// No schedule overlaps iterations this far apart.
constexpr long furthest_distance = 1 << 12;

/// The text of an isl set over a distance `d` and the variables of two runs of a loop's body.
class SetText {
 public:
  SetText(const Affine& affine, std::uint32_t loop) : affine_(affine), loop_(loop) {}

  std::string name(Variable variable, int run) {
    const auto [found, added] = names_.try_emplace({variable, affine_.varies_in(variable, loop_) ? run : 0});
    if (added) {
      found->second = fmt::format("v{}", names_.size());
      dimensions_ += ", " + found->second;
      const Range range = affine_.range(variable);
      if (std::abs(range.low) < 1e9) require(fmt::format("{} >= {}", found->second, std::llround(range.low)));
      if (std::abs(range.high) < 1e9) require(fmt::format("{} <= {}", found->second, std::llround(range.high)));
    }
    return found->second;
  }

  std::string sum(const Linear& form, int run) {
    std::string text = std::to_string(form.constant);
    for (const auto& [variable, factor] : form.terms) text += fmt::format(" {:+}*{}", factor, name(variable, run));
    return text;
  }

  void require(const std::string& condition) { conditions_ += " and (" + condition + ")"; }

  void require(const Clause& clause, int run) {
    std::string text;
    for (const Linear& form : clause) text += (text.empty() ? "" : " or ") + sum(form, run) + " >= 0";
    require(text);
  }

  std::string text(const char* apart) const {
    return fmt::format("{{ [d{}] : {}{} }}", dimensions_, apart, conditions_);
  }

 private:
  const Affine& affine_;
  std::uint32_t loop_;
  std::map<std::pair<Variable, int>, std::string> names_;
  std::string dimensions_;
  std::string conditions_;
};

}  // namespace

Dependences::Dependences(const ir::Function& function, const Affine& affine)
    : function_(function), affine_(affine), solver_(isl_ctx_alloc(), isl_ctx_free) {
  isl_options_set_on_error(solver_.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(solver_.get(), most_solver_steps);
}

std::optional<int> Dependences::ask(std::uint32_t loop, ir::Value first, ir::Value second, const char* apart) {
  const bool stores = is_store(function_[first]) || is_store(function_[second]);
  if (!stores || function_[first].base != function_[second].base) return std::nullopt;
  if (++asked_ > most_questions || solved_.size() >= most_distinct_questions) return 1;
  const auto [answer, added] = solved_.try_emplace(describe(loop, first, second, apart));
  if (added) answer->second = solve(answer->first);
  return answer->second;
}

std::string Dependences::describe(std::uint32_t loop, ir::Value first, ir::Value second, const char* apart) const {
  SetText set(affine_, loop);
  const std::array accesses{&function_[first], &function_[second]};
  std::array<std::string, 2> iteration;
  std::array<std::string, 2> address;
  for (const int run : {0, 1}) {
    iteration[run] = set.name(affine_.iteration(loop), run);
    // Only the difference of the offsets matters, so the accesses of an unrolled loop share their questions.
    Linear form = affine_.of(accesses[run]->operands[0]);
    form.constant =
        static_cast<std::int64_t>(static_cast<ir::Bits>(form.constant) - affine_.of(accesses[0]->operands[0]).constant);
    address[run] = set.sum(form, run);
    std::vector<Clause> known = affine_.context(accesses[run]->block);
    known.resize(std::min(known.size(), most_clauses));
    for (const Clause& clause : known) set.require(clause, run);
  }
  set.require(fmt::format("{} = {} + d", iteration[1], iteration[0]));
  for (const int run : {0, 1}) {
    set.require(fmt::format("{} < {} + {}", address[1 - run], address[run], size_of(accesses[run]->type())));
  }
  return set.text(apart);
}

std::optional<int> Dependences::solve(const std::string& set) {
  isl_ctx_reset_operations(solver_.get());
  isl_ctx_reset_error(solver_.get());
  // The minimum is NaN for an empty set, and null if the solver gave up.
  const std::unique_ptr<isl_val, isl_val* (*)(isl_val*)> least(
      isl_set_dim_min_val(isl_set_read_from_str(solver_.get(), set.c_str()), 0), isl_val_free);
  if (!least) return 1;
  if (isl_val_is_nan(least.get()) == isl_bool_true) return std::nullopt;
  return isl_val_cmp_si(least.get(), furthest_distance) > 0 ? furthest_distance : isl_val_get_num_si(least.get());
}

}  // namespace wafersim::step
