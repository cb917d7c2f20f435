// How the SCAD compiler's time grows with the program, and how many moves a second the machine runs.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "kernels/scad/kernel.hpp"
#include "mapping/ir/front_end.hpp"

namespace {

using namespace wafersim;

/// Loops with a branch inside, one after another.
std::string loop_statement(int i) {
  return fmt::format("for (int i = 0; i < n; i++) {{ x = x * {0} + a[i + {0}]; if (x & 4) a[i] = y += x; }}\n", i + 3);
}

/// One long block, in which values stay live for up to 61 statements.
std::string straight_statement(int i) {
  return fmt::format("v[{0}] = v[{1}] * a[{2}] + (v[{3}] ^ x); a[{2} + n] = v[{0}];\n", i % 61, (i * 7 + 1) % 61, i,
                     (i + 60) % 61);
}

/// The arguments are the statements and the units.
void compile_program(benchmark::State& state, std::string (*statement)(int)) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  std::string text = "unsigned kernel(unsigned *a, long n, unsigned x, unsigned y) { unsigned v[61] = {1, 2, 3};\n";
  for (int i = 0; i < state.range(0); ++i) text += statement(i);
  const ir::Function function = ir::lower(text + "return x + y; }", "kernel");
  const auto machine = fabric::Machine().set("scad.units", static_cast<double>(state.range(1)));
  double instructions = 0;
  while (state.KeepRunning())
    instructions = static_cast<double>(scad::compile(function, machine).stages[0].instructions);
  state.counters["instructions"] = instructions;
  state.counters["per_instruction"] = {instructions,
                                       benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

/// The arguments are the units, the issue width and the network's jitter.
void run_moves(benchmark::State& state) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  const ir::Function function = ir::lower(R"(
    void kernel(double (*a)[40], double (*b)[40], double (*c)[40]) {
      for (int i = 0; i < 40; i++)
        for (int k = 0; k < 40; k++)
          for (int j = 0; j < 40; j++) c[i][j] += a[i][k] * b[k][j];
    })",
                                          "kernel");
  auto machine = fabric::Machine().set("scad.float", 4).set("scad.load", 4);
  machine.set("scad.units", static_cast<double>(state.range(0)));
  machine.set("scad.issue_width", static_cast<double>(state.range(1)));
  machine.set("scad.network_jitter", static_cast<double>(state.range(2)));
  ir::Memory memory;
  const auto matrix = [&] { return memory.allocate(sizeof(double[40][40])); };
  const std::array parameters{matrix(), matrix(), matrix()};
  scad::Kernel kernel(function, machine);
  while (state.KeepRunning()) kernel.run(parameters, memory);
  state.counters["moves"] = {static_cast<double>(kernel.simulator().statistics().moves), benchmark::Counter::kIsRate};
}

BENCHMARK_CAPTURE(compile_program, loops, loop_statement)
    ->ArgsProduct({{8, 32, 128, 512}, {1, 8, 32}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compile_program, straight, straight_statement)
    ->ArgsProduct({{20, 80, 320, 1280}, {1, 8, 32}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK(run_moves)->ArgsProduct({{1, 8, 32}, {1, 8}, {0, 7}})->Unit(benchmark::kMillisecond);

}  // namespace
