// How long the STEP compiler takes, and how many operations a second one host thread simulates.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cmath>

#include "kernels/step/kernel.hpp"
#include "mapping/ir/front_end.hpp"

namespace {

using namespace wafersim;

constexpr ir::Bits side = 32;

/// In the manner of PolyBench's gemm, whose threads are few and hold loops, and of its heat-3d and seidel-2d.
constexpr const char* product = R"(
  void kernel(int n, double a[][32], double b[][32], double c[][32]) {
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++) c[i][j] += 1.5 * a[i][k] * b[k][j];
  })";
constexpr const char* heat = R"(
  static void sweep(int n, double u[][32][32], double v[][32][32]) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          v[i][j][k] = u[i][j][k] + 0.125 * (u[i + 1][j][k] - 2 * u[i][j][k] + u[i - 1][j][k]) +
                       0.125 * (u[i][j + 1][k] - 2 * u[i][j][k] + u[i][j - 1][k]) +
                       0.125 * (u[i][j][k + 1] - 2 * u[i][j][k] + u[i][j][k - 1]);
  }
  void kernel(int n, double a[][32][32], double b[][32][32], double c[][32][32]) {
    sweep(n, a, b);
    sweep(n, b, c);
  })";
constexpr const char* in_order = R"(
  void kernel(int n, double a[][32], double b[][32], double c[][32]) {
    for (int t = 0; t < n; t++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]) / 4;
  })";
/// The least work for each change of configuration: one thread, and a chain of loads.
constexpr const char* chase = R"(
  long kernel(int n, long* a, long* b, long* c) {
    long at = 0;
    for (int i = 0; i < n * 1024; i++) at = b[a[at]];
    return at;
  })";

struct Workload {
  /// The arguments are the array's side, the schedule (1 for modulo) and the jitter.
  Workload(const benchmark::State& state, const char* text)
      : function(ir::lower(text, "kernel")), options{static_cast<step::Schedule>(state.range(1))} {
    const auto argument = [&](int i) { return static_cast<double>(state.range(i)); };
    machine.set("array.width", argument(0)).set("array.height", argument(0)).set("memory.jitter", argument(2));
    for (int i = 0; i < 3; ++i) parameters.push_back(memory.allocate(sizeof(double) * side * side * side));
  }

  ir::Function function;
  step::Options options;
  fabric::Machine machine;
  ir::Memory memory;
  std::vector<ir::Bits> parameters{side};
};

/// From the C text to checked configurations, clang included.
void compile_kernel(benchmark::State& state, const char* text) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  while (state.KeepRunning()) {
    Workload work(state, text);
    step::Kernel(work.function, work.machine, work.options).prepare(work.parameters, work.memory);
  }
}

void simulate_kernel(benchmark::State& state, const char* text) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  Workload work(state, text);
  step::Kernel kernel(work.function, work.machine, work.options);
  const step::Call call = kernel.prepare(work.parameters, work.memory);
  while (state.KeepRunning()) kernel.simulate(call);
  state.counters["threads"] = static_cast<double>(kernel.arrays().most_threads());
  state.counters["operations"] = {static_cast<double>(kernel.finish().totals.sum.active), benchmark::Counter::kIsRate};
}

/// From the graph to checked configurations, for a kernel of so many loops or statements.
void compile_program(benchmark::State& state, const char* statement) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  std::string text = "void kernel(int n, long* a, long* b, long* c) {\n";
  for (int i = 0; i < state.range(0); ++i) text += fmt::format(fmt::runtime(statement), i * 37 % 1000, i * 91 % 1000);
  const ir::Function function = ir::lower(text + "}", "kernel");
  ir::Memory memory;
  const std::vector<ir::Bits> parameters{side, memory.allocate(1 << 14), memory.allocate(1 << 14),
                                         memory.allocate(1 << 14)};
  while (state.KeepRunning()) step::Kernel(function, {}).prepare(parameters, memory);
}

/// A whole call, with its checks, of a triangular nest with about so many iterations.
void run_triangle(benchmark::State& state) {
  if (!ir::has_front_end()) return state.SkipWithError("this build has no C front end");
  const char* text = R"(
    void kernel(long n, float* a, float* b) {
      for (long i = 0; i < n; i++)
        for (long j = 0; j <= i; j++) a[i * n + j] += b[i] * b[j];
    })";
  step::Kernel kernel(ir::lower(text, "kernel"), {});
  const auto n = static_cast<ir::Bits>(std::sqrt(2 * state.range(0)));
  ir::Memory memory;
  const std::vector<ir::Bits> parameters{n, memory.allocate(sizeof(float) * n * n), memory.allocate(sizeof(float) * n)};
  kernel.prepare(parameters, memory);
  while (state.KeepRunning()) kernel.run(parameters, memory);
}

constexpr auto at_sizes = [](auto* run) { run->Arg(1)->Arg(100)->Arg(1000)->Unit(benchmark::kMillisecond); };

constexpr auto on_machines = [](auto* run) {
  run->ArgNames({"side", "modulo", "jitter"})->Unit(benchmark::kMillisecond);
  run->Args({4, 0, 0})->Args({8, 0, 0})->Args({4, 0, 100})->Args({4, 1, 100});
};

BENCHMARK_CAPTURE(compile_kernel, product, product)->Apply(on_machines)->UseRealTime();
BENCHMARK_CAPTURE(compile_kernel, heat, heat)->Apply(on_machines)->UseRealTime();
BENCHMARK_CAPTURE(compile_program, statements, "a[{0}] += b[c[{1}] & 63] * a[{1}];\n")->Apply(at_sizes);
BENCHMARK_CAPTURE(compile_program, loops, "for (int i = 0; i < n; i++) a[i + {0}] += b[i + {1}];\n")->Apply(at_sizes);
BENCHMARK(run_triangle)->Arg(10)->Arg(50'000)->Arg(500'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(simulate_kernel, heat, heat)->Apply(on_machines);
BENCHMARK_CAPTURE(simulate_kernel, product, product)->Apply(on_machines);
BENCHMARK_CAPTURE(simulate_kernel, in_order, in_order)->Apply(on_machines);
BENCHMARK_CAPTURE(simulate_kernel, chase, chase)->Apply(on_machines);

}  // namespace
