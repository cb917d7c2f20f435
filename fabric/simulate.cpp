#include "fabric/simulate.hpp"

#include <cmath>
#include <memory>

#include "fabric/region/collect.hpp"
#include "fabric/region/critical_path.hpp"
#include "fabric/region/loops.hpp"

namespace wafersim::fabric {
namespace {

/// A thread needs enough to do between two barriers, which grow dearer with every thread that joins them. Where the
/// hops are known, two threads pay off from 8 a cycle. Otherwise the work of a window is taken to be a front across the
/// mesh, of which a thread takes 24 PEs, or else a share of all PEs.
int threads_for(Mesh mesh, const engine::Host& host, std::optional<Busy> busy) {
  if (busy) return host.threads_for(static_cast<std::int64_t>(std::sqrt(busy->hops_per_cycle / 2)));
  return host.threads_for(std::max<std::int64_t>(std::min(mesh.width, mesh.height) / 24, mesh.size() >> 15));
}

std::optional<Mesh> corner_of(std::optional<Busy> busy) { return busy ? std::optional(busy->corner) : std::nullopt; }

History collect_history(std::span<const std::unique_ptr<Region>> regions, const Tiling& tiling, const Rules& rules,
                        const RunOptions& options) {
  History history{find_critical_path(regions, tiling, rules, options.history.most_bursts, options.host.ranks)};
  std::vector<const TimelineLog*> logs;
  for (const auto& region : regions) logs.push_back(&region->timeline());
  TimelineLog::collect(logs, options.host.ranks, history);
  return history;
}

}  // namespace

void require_room(Mesh mesh, const engine::Host& host) {
  if (mesh.width < 1 || mesh.height < 1 || mesh.size() > Mesh::most_pes) {
    refuse("a mesh has from 1 to {} PEs, not {}x{}", Mesh::most_pes, mesh.width, mesh.height);
  }
  // A PE with one router mover and three channels, as in a multicast and a chain.
  constexpr double bytes_a_pe =
      sizeof(Site) + sizeof(CoreRecord) + sizeof(Op) + 2 * sizeof(Mover) + 3 * sizeof(Channel);
  const double share = static_cast<double>(host.ranks.on_node()) / host.ranks.size();
  engine::require_memory(bytes_a_pe * static_cast<double>(mesh.size()) * share,
                         fmt::format("a mesh of {}x{}", mesh.width, mesh.height));
}

std::vector<bool> local_pes(Mesh mesh, const Machine& machine, const engine::Host& host, std::optional<Busy> busy) {
  require_room(mesh, host);
  std::vector<bool> local(mesh.size(), host.ranks.size() == 1);
  if (host.ranks.size() == 1) return local;
  const int threads = threads_for(mesh, host, busy);
  const Tiling tiling(mesh, false, threads * host.ranks.size(), Rules(machine).spills(), corner_of(busy));
  for (int thread = 0; thread < threads; ++thread) {
    tiling.for_each(host.ranks.rank() * threads + thread, [&](Coord at) { local[mesh.index(at)] = true; });
  }
  return local;
}

Result simulate(const Program& program, Mesh mesh, const Machine& machine, const RunOptions& options) {
  const engine::Host& host = options.host;
  require_room(mesh, host);
  const Rules rules(machine);
  const int threads = threads_for(mesh, host, options.busy);
  const Tiling tiling(mesh, rules.torus, threads * host.ranks.size(), rules.spills(), corner_of(options.busy));

  std::vector<std::unique_ptr<Region>> regions(threads);
  std::vector<engine::Part*> parts(threads);
  std::vector<std::vector<Finding>> findings(threads);
  const auto raise = [&] {
    std::vector<Finding> all;
    for (const auto& some : findings) all.insert(all.end(), some.begin(), some.end());
    raise_findings(std::move(all), rules, host.ranks);
  };
  engine::on_each_thread(threads, [&](int thread) {
    const int part = host.ranks.rank() * threads + thread;
    regions[thread] = std::make_unique<Region>(program, rules, tiling, part, options.details);
    if (options.details) regions[thread]->start_history(options.history);
    parts[thread] = regions[thread].get();
    findings[thread] = regions[thread]->memory_findings();
  });
  raise();
  refuse_endless_loops(regions, tiling, rules, host.ranks);

  const engine::RunCost cost = engine::run(parts, rules.link.latency, host);

  History history = options.details ? collect_history(regions, tiling, rules, options) : History{};
  std::vector<RegionReport> reports(threads);
  engine::on_each_thread(threads, [&](int thread) {
    reports[thread] = regions[thread]->report();
    regions[thread].reset();
    findings[thread] = std::move(reports[thread].findings);
  });
  raise();
  Result result = collect(std::move(reports), tiling, host.ranks, options.details, options.gather_outputs);
  result.cost = cost;
  result.history = std::move(history);
  return result;
}

}  // namespace wafersim::fabric
