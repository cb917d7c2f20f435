#include "kernels/validation/experiments.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/error.hpp"
#include "fabric/energy.hpp"
#include "kernels/cg/cg.hpp"
#include "kernels/collectives/exercise.hpp"
#include "kernels/spmv/planner.hpp"
#include "kernels/spmv/spmv.hpp"

namespace wafersim::validation {
namespace {

using fabric::Machine;
using fabric::Mesh;

struct PublishedProduct {
  std::string_view matrix;
  std::int64_t nnz;
  Mesh mesh;
  double cycles;  ///< of the PE that took longest
};

/// From hlrs-fcg/cerebras-spmv at 04f6378, © 2026 Daniel Renschler, HLRS, CC BY 4.0. The generators stand for uniformly
/// random matrices of the same size and density.
constexpr std::array published_products{
    PublishedProduct{"random:1000:10", 10'000, {4, 4}, 27492},
    PublishedProduct{"bcsstk01", 400, {4, 4}, 2479},
    PublishedProduct{"nos6", 3255, {4, 4}, 31836},
    PublishedProduct{"bcsstk01", 400, {256, 256}, 3783},
    PublishedProduct{"random:414000:414", 171'396'000, {742, 1155}, 21647},
    PublishedProduct{"parabolic_fem", 3'674'625, {742, 1155}, 62352},
};

double product_cycles(sparse::Matrix matrix, Mesh mesh, const Machine& machine, const fabric::RunOptions& options) {
  const kernels::ProductRequest request{.mesh = mesh, .mapping = "block", .broadcast = "none", .reduce = "chain"};
  const sparse::Values x = sparse::default_vector(matrix.cols);
  const kernels::ProductCheck check(matrix, x, request.format);
  const kernels::Spmv spmv(matrix, x, kernels::plan_product(matrix, request, machine), machine, options);
  matrix = {};
  const kernels::SpmvResult result = spmv.run();
  if (const auto fault = check.fault(result.y)) throw Error(Failure::unverified, *fault);
  return static_cast<double>(result.run.cycles());
}

Comparison compare_product(const PublishedProduct& product, const Machine& machine, const Inputs& inputs) {
  Comparison row{fmt::format("{} on {}x{}", product.matrix, product.mesh.width, product.mesh.height), product.cycles};
  if (inputs.quick && product.nnz > 1'000'000) {
    row.skipped = "too large for a quick run";
    return row;
  }
  auto matrix =
      sparse::is_generator(product.matrix) ? sparse::generate(product.matrix, 1) : inputs.matrix(product.matrix);
  if (!matrix) {
    row.skipped = "its file was not given";
  } else if (matrix->nnz() != product.nnz) {
    refuse("{} has {} entries, and the published matrix of that name {}", product.matrix, matrix->nnz(), product.nnz);
  } else {
    row.simulated = product_cycles(std::move(*matrix), product.mesh, machine, inputs.options);
  }
  return row;
}

std::vector<Table> cs3_spmv(const Machine& machine, const Inputs& inputs) {
  Table table{"SpMV on a CS-3", "cycles"};
  for (const auto& product : published_products) table.rows.push_back(compare_product(product, machine, inputs));
  return {table};
}

/// From pr0f3ss/SpMM_Cerebras at a962552.
std::vector<Table> wse2_reduce(const Machine& machine, const Inputs& inputs) {
  constexpr std::array<std::pair<int, double>, 5> by_group{{{0, 7218}, {2, 10055}, {8, 9117}, {32, 8973}, {128, 9297}}};
  Table table{"Reduce of 4096 words over 512 PEs on the vendor's WSE-2 simulator", "cycles"};
  for (const auto& [group, cycles] : by_group) {
    const kernels::CollectiveExercise exercise{
        .name = group == 0 ? "chain-reduce" : "two-phase-reduce", .words = 4096, .group = group};
    const auto result = kernels::run_collective(exercise, {512, 1}, machine, inputs.options);
    if (!result.verified) throw Error(Failure::unverified, "a reduce gave a wrong sum");
    table.rows.push_back(
        {group == 0 ? "chain" : fmt::format("two-phase, groups of {}", group), cycles, result.run.cycles()});
  }
  return {table};
}

/// Iterations of Jacobi-preconditioned 7-point CG, less what comes before the first.
struct Iterations {
  static constexpr int count = 2;

  Iterations(sparse::Grid grid, Mesh mesh, const Machine& machine, const fabric::RunOptions& options) {
    const auto laplacian = kernels::laplace_operator(grid, mesh, {}, machine);
    const std::vector<double> diagonal(grid.points(), 2 * grid.dimensions);
    const sparse::Values b = sparse::default_vector(grid.points());
    for (const auto& [iterations, sign] : {std::pair{count, 1}, std::pair{0, -1}}) {
      const auto result = run_cg(*laplacian, diagonal, b, {.tolerance = 0, .iterations = iterations}, machine, options);
      seconds += sign * static_cast<double>(result.run.cycles()) / (1e6 * machine.real(fabric::setting::clock));
      joules += sign * fabric::EnergyModel(machine).of_run(result.run).total();
    }
  }

  double seconds = 0;
  double joules = 0;
};

std::vector<Table> wse2_power(const Machine& machine, const Inputs& inputs) {
  constexpr Mesh mesh{16, 16};
  constexpr double wafers_per_mesh = 750.0 * 994 / mesh.size();
  const Iterations run({16, 16, 1024, 3}, mesh, machine, inputs.options);
  const double idle = 1e-3 * machine.real(fabric::setting::static_power) * mesh.size();
  return {{"Wall power of a CS-2",
           "watts",
           {{"idle", 16100, idle * wafers_per_mesh},
            {"under a stencil (here 7-point CG)", 22800, run.joules / run.seconds * wafers_per_mesh}}}};
}

/// From Taylor et al., arXiv 2603.23343, who put about half of the time in the device's kernels.
std::vector<Table> wormhole_cg(const Machine& machine, const Inputs& inputs) {
  const double microseconds =
      1e6 * Iterations({512, 112, 64, 3}, {8, 7}, machine, inputs.options).seconds / Iterations::count;
  return {{"An iteration of fp32 CG on 512x112x64 over 8x7 Wormhole tiles",
           "microseconds",
           {{"as the host sees it", 2450, microseconds}, {"about half of that, on the device", 1225, microseconds}}}};
}

/// From tenstorrent/tt-low-level-documentation at e223778, © 2025 Tenstorrent AI ULC, CC BY 4.0: the corners and the
/// middle of the grid of one-to-one writes that are not stateful.
std::vector<TransferTest> sample_transfers() {
  return {{.transfers = 1, .bytes = 32, .measured = 206},
          {.same_axis = false, .transfers = 1, .bytes = 32, .measured = 294},
          {.transfers = 1, .bytes = 65536, .measured = 2383},
          {.transfers = 16, .bytes = 2048, .measured = 1364},
          {.transfers = 256, .bytes = 32, .measured = 5818},
          {.transfers = 256, .bytes = 65536, .measured = 537336}};
}

Comparison compare_transfers(const TransferTest& test, std::optional<Cycle> cycles) {
  const bool single = test.pattern.peers == TransferPattern::Peers::one;
  const std::string where = single ? (test.same_axis ? "one axis" : "both axes") : fmt::format("{} peers", test.peers);

  return {fmt::format("{} x {} bytes, {}{}", test.transfers, test.bytes, where, test.loopback ? ", loopback" : ""),
          test.measured, cycles, cycles ? "" : "too many contending flits"};
}

std::vector<Table> wormhole_noc(const Machine& machine, const Inputs& inputs) {
  const std::vector<TransferTest> tests = inputs.transfers.empty() ? sample_transfers() : inputs.transfers;
  const std::vector<std::optional<Cycle>> cycles = simulate_transfers(tests, machine);
  std::vector<Table> tables;
  for (const TransferPattern& pattern : transfer_patterns()) {
    for (const TransferMechanism& mechanism : transfer_mechanisms()) {
      Table table{fmt::format("Wormhole transfers, {} {}", pattern.name, mechanism.name), "cycles"};
      for (std::size_t i = 0; i < tests.size(); ++i) {
        if (tests[i].pattern.name == pattern.name && tests[i].mechanism.name == mechanism.name)
          table.rows.push_back(compare_transfers(tests[i], cycles[i]));
      }
      if (!table.rows.empty()) tables.push_back(std::move(table));
    }
  }
  return tables;
}

}  // namespace

std::vector<double> Table::errors() const {
  std::vector<double> sizes;
  for (const Comparison& row : rows) {
    if (row.simulated) sizes.push_back(std::abs(row.error()));
  }
  std::ranges::sort(sizes);
  return sizes;
}

double median(std::span<const double> sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

std::span<const Experiment> experiments() {
  static constexpr std::array table{
      Experiment{"wse2-reduce", "wse2", wse2_reduce},
      Experiment{"wse2-power", "wse2", wse2_power},
      Experiment{"wormhole-noc", "wormhole", wormhole_noc},
      Experiment{"wormhole-cg", "wormhole", wormhole_cg},
      Experiment{"cs3-spmv", "wse3", cs3_spmv},
  };
  return table;
}

}  // namespace wafersim::validation
