// The 2D layout of Boman, Devine and Rajamanickam (SC 2013). METIS cuts the graph into a part for each PE. A vertex's
// row goes to its part's mesh row and its column to its part's mesh column, so the entries within a part share a PE.
#include <metis.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <future>
#include <limits>
#include <mutex>

#include "engine/error.hpp"
#include "mapping/sparse/graph.hpp"
#include "mapping/sparse/policies.hpp"

namespace wafersim::sparse {
namespace {

/// METIS traps SIGTERM as a call starts, and jumps out of the call on it, from whichever thread got the signal. So the
/// call runs on a thread of its own, while this one puts the process's handler back.
template <class Call>
int call_metis(const Call& call) {
  static std::mutex one_at_a_time;  // METIS keeps its random state in globals
  const std::scoped_lock lock(one_at_a_time);
  struct sigaction own{};
  sigaction(SIGTERM, nullptr, &own);
  std::future<int> status = std::async(std::launch::async, call);
  for (bool done = false; !done; sigaction(SIGTERM, &own, nullptr)) {
    done = status.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready;
  }
  return status.get();
}

/// Parts of equal numbers of entries. Recursive bisection numbers them so that near numbers are near in the graph.
std::vector<idx_t> cut_graph(const Graph& graph, idx_t parts, std::uint64_t seed) {
  idx_t size = graph.size();
  std::vector<idx_t> part_of(size);
  if (parts < 2) return part_of;
  if (graph.edges.nnz() + size > std::numeric_limits<idx_t>::max() / 2) {
    refuse("--mapping partition: {} edges are too many for this build of METIS", graph.edges.nnz() / 2);
  }
  std::vector<idx_t> start(graph.edges.row_start.begin(), graph.edges.row_start.end());
  std::vector<idx_t> neighbors(graph.edges.col.begin(), graph.edges.col.end());
  // A vertex that outweighs a part would leave METIS an empty graph to bisect, which it complains of on stdout.
  const idx_t heaviest = std::max<idx_t>(1, (start.back() + size) / parts / 8);
  std::vector<idx_t> weights(size);
  for (idx_t v = 0; v < size; ++v) weights[v] = std::min(1 + start[v + 1] - start[v], heaviest);

  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = static_cast<idx_t>(seed % std::numeric_limits<std::int32_t>::max());
  idx_t constraints = 1;
  idx_t cut = 0;
  const int status = call_metis([&] {
    return METIS_PartGraphRecursive(&size, &constraints, start.data(), neighbors.data(), weights.data(), nullptr,
                                    nullptr, &parts, nullptr, nullptr, options.data(), &cut, part_of.data());
  });
  if (status != METIS_OK) fail(Failure::system, "METIS could not partition the matrix");
  return part_of;
}

}  // namespace

Mapping map_partition(const Matrix& matrix, fabric::Mesh mesh, std::uint64_t seed) {
  constexpr Index least_per_part = 4;
  const Graph graph(matrix);
  const auto parts = static_cast<idx_t>(std::clamp<std::int64_t>(graph.size() / least_per_part, 1, mesh.size()));
  const std::vector<idx_t> part_of = cut_graph(graph, parts, seed);

  // Where there are fewer parts than PEs, a part's vertices take turns on its share of them.
  std::vector<Index> dealt(parts);
  Mapping mapping = edge_owned(mesh, std::vector<std::int32_t>(matrix.rows), std::vector<std::int32_t>(matrix.cols));
  for (Index v = 0; v < graph.size(); ++v) {
    const std::int64_t first = part_of[v] * mesh.size() / parts;
    const std::int64_t share = (part_of[v] + 1) * mesh.size() / parts - first;
    const fabric::Coord at = mesh.at(first + dealt[part_of[v]]++ % share);
    if (v < matrix.rows) mapping.row_to_y[v] = at.y;
    if (v >= graph.first_column) mapping.col_to_x[v - graph.first_column] = at.x;
  }
  return mapping;
}

}  // namespace wafersim::sparse
