// Triangular solves from factor to solution, planning included.
#include <benchmark/benchmark.h>

#include "engine/memory.hpp"
#include "io/machine_file.hpp"
#include "kernels/sptrsv/sptrsv.hpp"
#include "mapping/sparse/generators.hpp"

namespace wafersim {
namespace {

enum class Choices { automatic, those_of_auto, level_set_chains };

/// `those_of_auto` is handed what auto would pick, so the difference between the two is the price of choosing.
void sptrsv(benchmark::State& state, const char* spec, std::int32_t side, Choices choices) {
  const fabric::Machine wse3 = io::load_machine("wse3");
  const sparse::Factor factor = make_factor("pattern", sparse::generate(spec, 1), false);
  const sparse::Values rhs = multiply(factor.matrix, sparse::default_vector(factor.matrix.cols));
  kernels::ProductRequest request{.mesh = fabric::Mesh{side, side}};
  if (choices == Choices::those_of_auto) request.own_mapping = kernels::Sptrsv(factor, request, wse3).chosen().mapping;
  if (choices == Choices::level_set_chains) request = {request.mesh, "level-set", {}, "chain", "chain"};
  for ([[maybe_unused]] auto iteration : state) {
    const fabric::Result result = kernels::Sptrsv(factor, request, wse3).run(rhs).run;
    state.counters["cycles"] = static_cast<double>(result.cycles());
    state.counters["word_hops"] = static_cast<double>(result.word_hops());
  }
  state.counters["peak_mib"] = static_cast<double>(engine::peak_memory() >> 20);
}

constexpr auto in_milliseconds = [](auto* run) {
  run->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime()->UseRealTime();
};

BENCHMARK_CAPTURE(sptrsv, grid_auto, "laplace3d:30", 64, Choices::automatic)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, grid_given, "laplace3d:30", 64, Choices::those_of_auto)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, grid_chains, "laplace3d:30", 64, Choices::level_set_chains)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, graph_auto, "rmat:14:8", 64, Choices::automatic)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, graph_given, "rmat:14:8", 64, Choices::those_of_auto)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, graph_chains, "rmat:14:8", 64, Choices::level_set_chains)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(sptrsv, million_pes, "laplace2d:1000", 1000, Choices::automatic)->Apply(in_milliseconds);

}  // namespace
}  // namespace wafersim
