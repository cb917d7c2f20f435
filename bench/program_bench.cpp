// The built program from start to exit, alone and under mpirun. The counters come from its summary.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "bench/matrix_text.hpp"

namespace wafersim {
namespace {

constexpr std::string_view plain = "--mapping block --broadcast multicast --reduce chain";
constexpr std::string_view million = "spmv laplace2d:1000 --mesh 1000x1000";

void run_program(benchmark::State& state, const std::string& arguments, int ranks = 0) {
  const std::string launcher = ranks == 0 ? "" : fmt::format("'{}' -n {} ", MPIEXEC, ranks);
  const std::string command = fmt::format("{}'{}' {} --json", launcher, WAFERSIM_PROGRAM, arguments);
  while (state.KeepRunning()) {
    std::FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): our own command
    const auto summary = nlohmann::json::parse(output, nullptr, false);
    if (pclose(output) != 0) return state.SkipWithError("the program failed");
    const double pes = summary["mesh"][0].get<double>() * summary["mesh"][1].get<double>();
    state.counters["hops"] += summary["word_hops"].get<double>();
    state.counters["simulate_seconds"] += summary["host"]["simulate_seconds"].get<double>();
    state.counters["bytes_per_pe"] = summary["host"]["peak_mib"].get<double>() * (1 << 20) / pes;
  }
  state.counters["hops"].flags = benchmark::Counter::kIsRate;
  state.counters["simulate_seconds"].flags = benchmark::Counter::kAvgIterations;
}

/// 0 threads are the default, and 0 ranks a plain process.
void million_pes(benchmark::State& state) {
  const std::string threads = state.range(1) == 0 ? "" : fmt::format("--threads {}", state.range(1));
  run_program(state, fmt::format("{} {} {}", million, plain, threads), static_cast<int>(state.range(0)));
}
BENCHMARK(million_pes)
    ->ArgNames({"ranks", "threads"})
    ->Args({0, 0})
    ->Args({0, 1})
    ->Args({1, 1})
    ->Args({2, 1})
    ->UseRealTime();

void from_file(benchmark::State& state, std::string_view options) {
  const auto path = write_random_matrix(6);
  run_program(state, fmt::format("spmv '{}' --mesh 64x64 {}", path.string(), options));
  std::filesystem::remove(path);
}
BENCHMARK_CAPTURE(from_file, plain, plain)->UseRealTime();
BENCHMARK_CAPTURE(from_file, automatic, "")->UseRealTime();

void generated(benchmark::State& state, std::string_view run, std::string_view options) {
  run_program(state, fmt::format("{} {}", run, options));
}
BENCHMARK_CAPTURE(generated, tiny, "spmv laplace2d:4", "")->UseRealTime();
BENCHMARK_CAPTURE(generated, small_plain, "spmv laplace2d:150 --mesh 64x64", plain)->UseRealTime();
BENCHMARK_CAPTURE(generated, small_automatic, "spmv laplace2d:150 --mesh 64x64", "")->UseRealTime();
BENCHMARK_CAPTURE(generated, million_automatic, million, "")->UseRealTime();

}  // namespace
}  // namespace wafersim
