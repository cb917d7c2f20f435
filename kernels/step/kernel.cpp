#include "kernels/step/kernel.hpp"

#include <algorithm>

#include "engine/error.hpp"
#include "mapping/step/checker.hpp"

namespace wafersim::step {
namespace {

/// Past this many variants, only a call long enough to repay the compiler gets one for its own arguments.
constexpr std::size_t free_variants = 4;
constexpr std::uint64_t long_call_blocks = 100'000;
/// Past this many, a short call with new overlaps gets the one that assumes nothing.
constexpr std::size_t many_variants = 16;

}  // namespace

Kernel::Kernel(ir::Function function, const fabric::Machine& machine, Options options)
    : function_(std::move(function)),
      options_(std::move(options)),
      arrays_(Array(machine), options_.mesh, options_.seed, options_.run),
      inspector_(function_, arrays_.ships_pages()) {}

Call Kernel::prepare(std::span<const Bits> parameters, ir::Memory& memory) {
  ir::Memory copy([&](ir::Address address, ir::Memory::PageBytes bytes) { return memory.copy_page(address, bytes); });
  interpreter().run(parameters, copy);
  return prepare_interpreted(parameters, memory);
}

Call Kernel::prepare_interpreted(std::span<const Bits> parameters, ir::Memory& memory) {
  inspection_ = inspector_.conclude(parameters);
  Facts& facts = inspection_.facts;
  const auto is_short_and_new = [&] { return inspection_.blocks < long_call_blocks && !variant_for_.contains(facts); };
  if (variants_.size() >= free_variants && is_short_and_new()) facts.arguments.clear();
  if (variants_.size() >= many_variants && is_short_and_new() && find_given(facts) == nullptr) {
    inspection_.assume_nothing();
  }
  if (!variant_for_.contains(facts)) {
    const Array& array = arrays_.array();
    Compiled compiled =
        compile(function_, facts, array, {options_.schedule, options_.seed, arrays_.arrays(), options_.peel});
    if (!options_.programs.empty()) {
      compiled.program = given_program(facts);
    } else if (const auto violation = find_violation(compiled.program, array)) {
      fail(Failure::system, "the STEP compiler made a mistake in {}: {}", function_.name, *violation);
    }
    arrays_.add(compiled.program);
    variant_for_[facts] = variants_.size();
    variants_.push_back(std::move(compiled));
  }
  return {variant_for_.at(facts), parameters, inspection_, memory};
}

const Program* Kernel::find_given(const Facts& facts) const {
  const Program* found = nullptr;
  for (const Program& program : options_.programs) {
    const bool serves = program.kernel == function_.name && program.facts.arguments == facts.arguments &&
                        program.facts.objects == facts.objects &&
                        std::ranges::includes(facts.independent, program.facts.independent);
    if (serves && (found == nullptr || program.facts == facts)) found = &program;
  }
  return found;
}

Program Kernel::given_program(const Facts& facts) const {
  const Program* found = find_given(facts);
  if (found == nullptr) {
    refuse("the given configurations were not made for this call of {}: its source, arguments or overlaps differ",
           function_.name);
  }
  auto fault = find_malformation(*found, arrays_.array(), function_.parameters.size());
  if (!fault && found->schedule != options_.schedule) fault = "it is for the other schedule";
  if (!fault && options_.check) fault = find_violation(*found, arrays_.array());
  if (fault) refuse("the given program for {} cannot run: {}", function_.name, *fault);
  return *found;
}

}  // namespace wafersim::step
