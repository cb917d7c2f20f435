#include "kernels/sptrsv/sptrsv.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/error.hpp"
#include "kernels/sptrsv/program.hpp"

namespace wafersim::kernels {
namespace {

using sparse::Index;

sparse::Levels levels_if_solvable(const sparse::Matrix& matrix, NumberFormat format) {
  if (matrix.nnz() > sptrsv::most_entries) {
    refuse("a triangle of {} entries is past the limit of {}", matrix.nnz(), sptrsv::most_entries);
  }
  for (Index i = 0; i < matrix.rows && !format.is_f64(); ++i) {
    const double pivot = matrix.values.magnitude(find_entry(matrix, i, i));
    if (pivot >= std::numeric_limits<float>::min()) continue;
    refuse("the pivot of row {} is {:.3g}, too small for fp32; use --precision f64", i + 1, pivot);
  }
  return level_sets(matrix);
}

fabric::RunOptions with_busy_corner(fabric::RunOptions options, const sptrsv::Plan& plan) {
  options.busy = {plan.mesh, static_cast<double>(plan.hops) / static_cast<double>(plan.predicted_cycles + 1)};
  return options;
}

/// The rows in the order in which the PEs hand back their values.
std::vector<Index> rows_by_pe(const sparse::Mapping& mapping) {
  std::vector<std::int32_t> pe_of(mapping.row_to_y.size());
  for (std::size_t i = 0; i < pe_of.size(); ++i) {
    pe_of[i] = static_cast<std::int32_t>(mapping.mesh.index({mapping.col_to_x[i], mapping.row_to_y[i]}));
  }
  return sparse::group_by(pe_of, static_cast<std::int32_t>(mapping.mesh.size())).members;
}

}  // namespace

Sptrsv::Sptrsv(const sparse::Factor& factor, const ProductRequest& request, const fabric::Machine& machine)
    : machine_(machine),
      levels_(levels_if_solvable(factor.matrix, request.format)),
      problem_{{request.format, factor.unit_diagonal, fabric::Rules(machine), Costs(machine, request.format)},
               factor.matrix,
               levels_},
      chosen_(sptrsv::choose(problem_, request, machine)) {}

Cycle Sptrsv::least_cycles() const {
  const sparse::Matrix& matrix = problem_.triangle;
  if (matrix.rows == 0) return 0;
  const Cycle chain = problem_.solves(levels_.count()) + problem_.costs.nonzeros(levels_.count() - 1);
  const Cycle all = problem_.solves(matrix.rows) + problem_.costs.nonzeros(matrix.nnz() - matrix.rows);
  return problem_.costs.loop_start() + std::max(chain, all / chosen_.mesh.size());
}

SptrsvResult Sptrsv::run(const sparse::Values& rhs, const fabric::RunOptions& options) const {
  return PlacedSolve(*this, rhs, options).run();
}

PlacedSolve::PlacedSolve(const Sptrsv& solve, const sparse::Values& rhs, const fabric::RunOptions& options)
    : machine_(solve.machine_),
      mesh_(solve.chosen_.mesh),
      options_(with_busy_corner(options, solve.chosen_.plan)),
      arithmetic_(static_cast<const sptrsv::Arithmetic&>(solve.problem_)),
      rows_(rows_by_pe(solve.chosen_.mapping)),
      tables_(solve.problem_, solve.chosen_.mapping, solve.chosen_.plan, rhs, mesh_,
              fabric::local_pes(mesh_, machine_, options_.host, options_.busy)) {}

SptrsvResult PlacedSolve::run() const {
  SptrsvResult result{sptrsv::run_tables(arithmetic_, tables_, mesh_, machine_, options_)};
  if (!result.run.has_outputs) return result;
  const NumberFormat format = arithmetic_.format;
  result.x = format.zeros(rows_.size());
  std::span<const Index> rest = rows_;
  for (fabric::Output& output : std::exchange(result.run.outputs, {})) {
    const std::int64_t count = output.words.size() / format.words();
    format.decode(std::move(output.words), rest.first(count), result.x);
    rest = rest.subspan(count);
  }
  return result;
}

}  // namespace wafersim::kernels
