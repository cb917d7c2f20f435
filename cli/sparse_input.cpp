#include "cli/sparse_input.hpp"

#include "engine/memory.hpp"
#include "io/matrix/mapping_file.hpp"
#include "io/matrix/matrix_file.hpp"
#include "mapping/sparse/generators.hpp"
#include "mapping/sparse/picture.hpp"

namespace wafersim::cli {

std::shared_ptr<const MatrixCache::Loaded> MatrixCache::load(const std::string& spec, std::uint64_t seed) {
  const auto read = [spec, seed] {
    auto loaded = std::make_shared<Loaded>();
    loaded->matrix = io::load_matrix(spec, seed, &loaded->warnings);
    return std::shared_ptr<const Loaded>(loaded);
  };
  const std::pair key{spec, sparse::is_generator(spec) ? seed : 0};
  return loaded_.try_emplace(key, std::async(std::launch::deferred, read)).first->second.get();
}

void MatrixCache::forget(const std::string& spec) {
  std::erase_if(loaded_, [&](const auto& entry) { return entry.first.first == spec; });
}

std::shared_ptr<const sparse::Matrix> input_matrix(Job& job) {
  if (job.mesh) fabric::require_room(*job.mesh, job.options.host);
  const std::string& spec = job.arguments.inputs.front();
  const auto loaded = job.matrices != nullptr ? job.matrices->load(spec, job.seed) : MatrixCache().load(spec, job.seed);
  for (const std::string& warning : loaded->warnings) job.warn(warning);
  const sparse::Matrix& matrix = loaded->matrix;
  // The least that any command adds: a vector and a mapping on every rank, and this rank's share of the nonzeros.
  const double own_nonzeros = static_cast<double>(matrix.nnz()) / job.options.host.ranks.size();
  engine::require_memory(16.0 * matrix.rows + 16.0 * matrix.cols + 8 * own_nonzeros, "mapping " + spec);
  job.summary.update({{"matrix", spec}, {"rows", matrix.rows}, {"cols", matrix.cols}, {"nnz", matrix.nnz()}});
  return {loaded, &matrix};
}

std::optional<sparse::Values> input_vector(Job& job, std::string_view option, sparse::Index size) {
  if (!job.arguments.has(option)) return std::nullopt;
  const std::string& path = job.arguments.text(option);
  io::Warnings warnings;
  sparse::Values vector = io::read_vector(path, &warnings);
  for (const std::string& warning : warnings) job.warn(warning);
  if (std::ssize(vector) != size)
    refuse("--{} {} has {} entries, and the matrix needs {}", option, path, vector.size(), size);
  return vector;
}

kernels::NumberFormat input_format(Job& job, const sparse::Matrix& matrix, const sparse::Values& vector,
                                   std::string_view vector_name) {
  const kernels::NumberFormat format{job.precision, matrix.values.is_complex() || vector.is_complex()};
  job.summary["precision"] = job.arguments.text("precision");
  const std::int64_t tiny = format.check_range(matrix.values, job.arguments.inputs.front());
  job.summary["tiny_values"] = tiny + format.check_range(vector, vector_name);
  return format;
}

std::vector<Option> product_options() {
  using Role = Option::Role;
  static const std::string mappings = [] {
    std::string names = "auto, ";
    for (const sparse::MappingPolicy& policy : sparse::mapping_policies()) names.append(policy.name).append(", ");
    return names + "or a file";
  }();
  return {
      {"mapping", "M", mappings, "auto", Role::input_file},
      {"save-mapping", "FILE", "write the mapping that was used", "", Role::output_file},
      {"broadcast", "B", "auto, multicast, chain, sparse-multicast, or none if x starts in place", "auto"},
      {"reduce", "R", "auto, chain, star, sparse-star, tree or two-phase", "auto"},
      {"effort", "N", "how hard auto tries: 0 refines nothing, 2 and more try every mapping and refine longer", "1"},
  };
}

kernels::ProductRequest product_request(Job& job, const sparse::Matrix& matrix, kernels::NumberFormat format) {
  const Arguments& arguments = job.arguments;
  kernels::ProductRequest request{.mesh = job.mesh,
                                  .mapping = arguments.text("mapping"),
                                  .broadcast = arguments.text("broadcast"),
                                  .reduce = arguments.text("reduce"),
                                  .format = format,
                                  .effort = static_cast<int>(arguments.whole("effort", 0, 100)),
                                  .seed = job.seed};
  if (io::is_mapping_file(request.mapping)) request.own_mapping = io::read_mapping(request.mapping, matrix);
  return request;
}

void describe_product(Job& job, const sparse::Matrix& matrix, const kernels::ProductPlan& plan) {
  job.summary.update(
      {{"mapping", plan.mapping_name}, {"broadcast", plan.broadcast.name}, {"reduce", plan.reduce.name}});
  describe_mapping(job, matrix, plan.mapping, plan.nonzeros, plan.mesh);
}

void describe_mapping(Job& job, const sparse::Matrix& matrix, const sparse::Mapping& mapping,
                      std::span<const std::int64_t> nonzeros, fabric::Mesh mesh) {
  if (!job.is_root()) return;
  const auto pes = static_cast<double>(mesh.size());
  const std::int64_t most = std::ranges::max(nonzeros);
  if (mapping.mesh != mesh) job.summary["mesh_used"] = fmt::format("{}x{}", mapping.mesh.width, mapping.mesh.height);
  job.summary["max_nonzeros"] = most;
  job.summary["nonzero_imbalance"] =
      most == 0 ? 1 : static_cast<double>(most) * pes / static_cast<double>(matrix.nnz());
  job.summary["empty_pe_share"] = 1 - static_cast<double>(std::ssize(nonzeros) - std::ranges::count(nonzeros, 0)) / pes;
  if (job.arguments.has("save-mapping"))
    io::write_file(job.arguments.text("save-mapping"), io::format_mapping(mapping));
  if (!job.tracing()) return;

  std::vector<std::int64_t> on_mesh(mesh.size());
  for (std::int32_t y = 0; y < mapping.mesh.height; ++y) {
    std::ranges::copy(nonzeros.subspan(mapping.mesh.index({0, y}), mapping.mesh.width), &on_mesh[mesh.index({0, y})]);
  }
  job.datasets.push_back(io::per_pe("nonzeros", "entries", mesh, std::move(on_mesh)));
  const sparse::Picture picture = sparse::picture_of(matrix, mapping);
  job.datasets.push_back(
      {"/matrix/density", "entries", {{"row_bin", picture.height}, {"col_bin", picture.width}}, picture.entries});
  job.datasets.push_back({"/matrix/row_cuts", "rows", {{"row_cut", std::ssize(picture.row_cuts)}}, picture.row_cuts});
  job.datasets.push_back(
      {"/matrix/col_cuts", "columns", {{"col_cut", std::ssize(picture.col_cuts)}}, picture.col_cuts});
}

void output_vector(Job& job, const char* key, const sparse::Values& vector, bool verified) {
  job.summary[key] = sparse::norm2(vector);
  if (verified && job.arguments.has("output")) io::write_vector(job.arguments.text("output"), vector);
}

}  // namespace wafersim::cli
