// Host time to take a convolution from its body to an Imagine core's microcode.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "mapping/brook/kernel.hpp"
#include "mapping/imagine/compile.hpp"
#include "mapping/ir/front_end.hpp"

namespace wafersim::imagine {
namespace {

void compile_convolution(benchmark::State& state) {
  if (!ir::has_front_end()) return state.SkipWithError("built without LLVM");
  const std::string text = fmt::format(R"(kernel void convolve(float u[][], out float o<>) {{
    o = 0;
    for (int i = 0; i < {0} * {1}; i++) o += (i + 2) * u[indexof(o).y + i / {0}][indexof(o).x + i % {0}];
  }})",
                                       state.range(0), state.range(1));
  const stencil::Body body = brook::compile(text, "convolve.br", {}).body;
  const Architecture architecture{fabric::Machine()};
  for ([[maybe_unused]] auto round : state) {
    state.counters["iteration_cycles"] =
        compile(body, static_cast<Sums>(state.range(2)), {}, architecture).kernel.allocation.schedule.interval;
  }
}

BENCHMARK(compile_convolution)
    ->ArgNames({"width", "height", "sums"})
    ->Args({7, 7, 0})
    ->Args({25, 4, 0})
    ->Args({16, 9, 2})
    ->Args({25, 16, 0})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace wafersim::imagine
