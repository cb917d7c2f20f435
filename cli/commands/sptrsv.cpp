// wafersim sptrsv
#include "kernels/sptrsv/sptrsv.hpp"

#include "cli/host_comparison.hpp"
#include "cli/sparse_input.hpp"

namespace wafersim::cli {
namespace {

sparse::Factor input_factor(Job& job) {
  const std::string& name = job.arguments.text("factor");
  sparse::Factor factor = sparse::make_factor(name, *input_matrix(job), job.arguments.has("unit-diagonal"));
  job.summary.update({{"factor", name}, {"factor_nnz", factor.matrix.nnz()}});
  if (factor.shift) job.summary["shift"] = *factor.shift;
  if (factor.shift > 0) job.warn(fmt::format("{} broke down, so it factors A + {} diag(A)", name, *factor.shift));
  return factor;
}

void describe_solve(Job& job, const sparse::Matrix& triangle, const kernels::Sptrsv& solve) {
  const auto& [mesh, mapping, mapping_name, plan] = solve.chosen();
  const sparse::Levels& levels = solve.levels();
  job.summary.update({{"levels", levels.count()},
                      {"mapping", mapping_name},
                      {"broadcast", plan.collectives.broadcast.name},
                      {"reduce", plan.collectives.reduce.name}});
  describe_mapping(job, triangle, mapping, sparse::nonzeros_per_pe(triangle, mapping), mesh);
  job.summary.update({{"predicted_cycles", plan.predicted_cycles}, {"lower_bound_cycles", solve.least_cycles()}});
  if (!job.tracing()) return;
  std::vector<std::int64_t> widths(levels.count());
  for (sparse::Index level = 0; level < levels.count(); ++level) widths[level] = std::ssize(levels.rows[level]);
  job.datasets.push_back({"/levels/width", "rows", {{"level", levels.count()}}, std::move(widths)});
}

/// What a rank keeps while the mesh runs.
struct Share {
  kernels::PlacedSolve solve;
  kernels::Equations equations;
};

Share prepare_solve(Job& job, HostComparison& host) {
  sparse::Factor factor = input_factor(job);
  const sparse::Matrix& triangle = factor.matrix;
  auto given = input_vector(job, "rhs", triangle.rows);
  sparse::Values rhs = given ? std::move(*given) : multiply(triangle, sparse::default_vector(triangle.cols));
  const kernels::NumberFormat format = input_format(job, triangle, rhs, "the right-hand side");
  const kernels::Sptrsv solve(factor, product_request(job, triangle, format), job.machine);
  describe_solve(job, triangle, solve);
  host.measure([&](int threads) { return kernels::time_sptrsv(triangle, solve.levels(), rhs, format, threads); });
  const engine::Ranks& ranks = job.options.host.ranks;
  return {job.timed([&] { return kernels::PlacedSolve(solve, rhs, job.options); }),
          {std::move(factor.matrix), std::move(rhs), format, ranks.rank(), ranks.size()}};
}

/// Each rank checks its equations against the root's x, and the root gets the verdict.
kernels::SolveCheck check_together(const kernels::Equations& equations, sparse::Values& x, const engine::Ranks& ranks) {
  x = {engine::all_of(ranks, std::move(x.real)), engine::all_of(ranks, std::move(x.imag))};
  const kernels::SolveCheck own = equations.check(x);
  engine::Bytes bytes;
  engine::pack(bytes, own.backward_error);
  if (own.fault) engine::pack_all<char>(bytes, *own.fault);
  kernels::SolveCheck all;
  for (const engine::Bytes& part : ranks.gather(std::move(bytes))) {
    engine::Unpacker reader(part);
    all.backward_error = std::max(all.backward_error, reader.read<double>());
    if (!all.fault && !reader.done()) reader.read_all<char>(all.fault.emplace(part.size() - sizeof(double), ' '));
  }
  return all;
}

void simulate_sptrsv(Job& job) {
  HostComparison host(job);
  const Share share = prepare_solve(job, host);
  kernels::SptrsvResult result = job.timed([&] { return share.solve.run(); });
  const kernels::SolveCheck check = check_together(share.equations, result.x, job.options.host.ranks);
  if (job.is_root()) {
    job.summary["backward_error"] = check.backward_error;
    output_vector(job, "norm2_x", result.x, !check.fault);
  }
  host.describe(result.run);
  job.finish(std::move(result.run), check.fault);
}

}  // namespace

Command sptrsv_command() {
  using Role = Option::Role;
  std::vector<Option> options{
      {"factor", "F", "the triangle to solve with: given, lower, ic0, ilu0 or pattern", "given"},
      {"unit-diagonal", "", "take the diagonal as ones, whatever is stored"},
      {"rhs", "FILE", "the right-hand side, as a Matrix Market array", "", Role::input_file},
      {"output", "FILE", "write x, as a Matrix Market array", "", Role::output_file},
  };
  for (Option option : product_options()) {
    if (option.name == "broadcast") option.help = "auto, multicast, chain or sparse-multicast";
    if (option.name == "mapping") {
      static const std::string mappings = std::string(option.help).insert(option.help.find(' '), " wavefront,");
      option.help = mappings;
    }
    options.push_back(option);
  }
  return {.name = "sptrsv",
          .help = "Solve with a sparse triangular matrix",
          .input = "MATRIX",
          .options = HostComparison::with_options(options),
          .simulate = simulate_sptrsv};
}

}  // namespace wafersim::cli
