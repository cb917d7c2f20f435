// A C function on STEP arrays: the entry point for the `step` command and for library users.
//
//   step::Kernel kernel(function, machine);
//   const ir::Bits result = kernel.run(parameters, memory);  // as often as you like
//   const Cycle cycles = kernel.cycles();
#pragma once

#include "kernels/step/array_mesh.hpp"
#include "mapping/step/compiler.hpp"

namespace wafersim::step {

struct Options {
  Schedule schedule = Schedule::step;
  std::uint64_t seed = 1;  ///< for placement and jitter
  bool peel = true;
  std::optional<fabric::Mesh> mesh;  ///< one array, if none is given
  fabric::RunOptions run;
  /// If any are given, they run in place of the compiler's. Each call needs one that was made for its facts.
  std::vector<Program> programs;
  bool check = true;  ///< whether to refuse those of them that break a rule
};

/// For one thread at a time. With several ranks, the others call `serve` on an ArrayMesh of the same options.
class Kernel {
 public:
  Kernel(ir::Function function, const fabric::Machine& machine, Options options = {});
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() = default;

  /// Runs a call with a value for each parameter, and returns its result. Compiles first, unless an earlier call had
  /// the same facts.
  Bits run(std::span<const Bits> parameters, ir::Memory& memory) { return simulate(prepare(parameters, memory)); }

  /// The two halves of `run`: the host's checks and the compiler, and then the arrays.
  Call prepare(std::span<const Bits> parameters, ir::Memory& memory);
  Bits simulate(const Call& call) { return arrays_.run(call); }

  /// In place of `prepare`, for a call that `interpreter()` has just run on a copy of the memory, as ir::Program does.
  Call prepare_interpreted(std::span<const Bits> parameters, ir::Memory& memory);
  ir::Interpreter& interpreter() { return inspector_.interpreter(); }

  /// Over all calls.
  Cycle cycles() const { return arrays_.cycles(); }
  /// In the order of their first calls.
  const std::vector<Compiled>& variants() const { return variants_; }
  const ArrayMesh& arrays() const { return arrays_; }
  /// Ends the run, and gives every counter.
  fabric::Result finish() { return arrays_.finish(); }

 private:
  const Program* find_given(const Facts& facts) const;
  Program given_program(const Facts& facts) const;

  ir::Function function_;
  Options options_;
  ArrayMesh arrays_;
  Inspector inspector_;
  Inspection inspection_;
  std::vector<Compiled> variants_;
  std::map<Facts, std::size_t> variant_for_;
};

}  // namespace wafersim::step
