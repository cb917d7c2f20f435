#include "kernels/sptrsv/choice.hpp"

#include <algorithm>
#include <cmath>

#include "engine/error.hpp"
#include "kernels/spmv/fitting.hpp"
#include "kernels/sptrsv/layout.hpp"
#include "mapping/sparse/wavefront.hpp"

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Mesh;

/// The choices that `name` allows, the sparse one first.
std::vector<Choice> open_choices(std::vector<Choice> choices, std::string_view what, std::string_view name) {
  if (what == "broadcast" && name == "none") refuse("--broadcast none is for products; a solve must send its x");
  std::erase_if(choices, [](const Choice& choice) { return choice.is_none(); });
  std::stable_partition(choices.begin(), choices.end(), [](const Choice& choice) { return choice.is_sparse(); });
  return allowed_choices(std::move(choices), what, name);
}

void require_known_mapping(std::string_view name) {
  std::vector<std::string_view> known{"auto", "wavefront"};
  for (const sparse::MappingPolicy& policy : sparse::mapping_policies()) known.push_back(policy.name);
  if (!std::ranges::contains(known, name)) refuse_unknown("mapping", name, known);
}

sparse::SolveCosts solve_costs(const Problem& problem) {
  const fabric::Rules& rules = problem.rules;
  const Costs& costs = problem.costs;
  const Cycle message = costs.moves(1) + rules.op_start + rules.inject.latency + rules.eject.latency +
                        rules.flits(problem.format.words()) + costs.loop_start() + costs.scatters(1);
  return {.multiply = static_cast<double>(costs.nonzeros(1)),
          .solve = static_cast<double>(problem.solves(1)),
          .message = static_cast<double>(message),
          .hop = static_cast<double>(rules.link.latency),
          .number_bytes = 4 * problem.format.words(),
          .memory = rules.memory};
}

class Chooser {
 public:
  Chooser(const Problem& problem, const ProductRequest& request)
      : problem_(problem),
        matrix_(problem.triangle),
        request_(request),
        costs_(solve_costs(problem)),
        broadcasts_(open_choices(broadcast_choices(), "broadcast", request.broadcast)),
        reduces_(open_choices(reduce_choices(), "reduce", request.reduce)) {}

  Chosen best_on(Mesh mesh) {
    best_.reset();
    if (request_.own_mapping) {
      require_host_room(request_.own_mapping->mesh);
      consider(*request_.own_mapping, request_.mapping);
    } else if (request_.mapping == "wavefront") {
      search_wavefront(mesh);
    } else if (request_.mapping != "auto") {
      consider_policy(request_.mapping, mesh);
    } else {
      search_mappings(mesh);
    }
    if (request_.effort > 1 && problem_.rules.colors >= most_colors) {
      search_collective(reduces_, &Collectives::reduce);
      search_collective(broadcasts_, &Collectives::broadcast);
    }
    best_->mesh = mesh;
    return std::move(*best_);
  }

  bool fits(const Plan& plan) const { return costs_.memory == 0 || plan.most_bytes <= costs_.memory; }

  /// PEs past which the longer hops of every level cost more than the shared work gains, or that memory needs.
  double useful_pes() const {
    const auto entries = static_cast<double>(matrix_.nnz());
    const double work = entries * (costs_.multiply + costs_.message);
    const double side = 3 * std::cbrt(work / (std::max(problem_.levels.count(), 1) * costs_.hop));
    const double bytes = entries * (2.0 * costs_.number_bytes + 16);
    return std::max({1.0, std::min(side * side, entries), costs_.memory == 0 ? 0 : 4 * bytes / costs_.memory});
  }

 private:
  Mesh useful_part(Mesh mesh) const {
    const double pes = useful_pes();
    const auto within = [](double wanted, std::int32_t side) {
      return static_cast<std::int32_t>(std::min<double>(std::ceil(wanted), side));
    };
    const std::int32_t width = within(std::max(std::sqrt(pes), pes / mesh.height), mesh.width);
    return {width, within(pes / width, mesh.height)};
  }

  bool is_dense() const { return !broadcasts_.front().is_sparse() || !reduces_.front().is_sparse(); }

  /// About the least that a mapping with no locality takes: two messages a level, each half way across.
  double scattered_cycles(Mesh mesh) const {
    const double level =
        2 * costs_.message + costs_.hop * (mesh.width + mesh.height) / 2 + costs_.multiply + costs_.solve;
    return (problem_.levels.count() - 1) * level;
  }

  void search_wavefront(Mesh mesh) {
    const Mesh part = useful_part(mesh);
    consider_wavefront(part, 0);
    if (!fits(best_->plan) && part != mesh) consider_wavefront(mesh, 0);
  }

  void search_mappings(Mesh mesh) {
    const Mesh part = useful_part(mesh);
    search_wavefront(mesh);
    const bool may_gain = scattered_cycles(part) < static_cast<double>(best_->plan.predicted_cycles);
    if (request_.effort > 0 && (may_gain || is_dense())) consider_policy("level-cyclic", part);
    if (request_.effort > 0 && is_dense()) consider_policy("level-set", part);
    if (!fits(best_->plan)) consider_policy("random", mesh);
    if (request_.effort < 2) return;
    for (const sparse::MappingPolicy& policy : sparse::mapping_policies()) consider_policy(policy.name, mesh);
    for (int attempt = 1; attempt < 2 * request_.effort; ++attempt) {
      consider_wavefront(attempt % 2 == 0 ? part : mesh, attempt);
    }
  }

  /// A dense collective seldom wins, since it makes a whole line of PEs wait for its latest one.
  void search_collective(std::span<const Choice> choices, Choice Collectives::* which) {
    for (const Choice& choice : choices.subspan(1)) {
      Collectives collectives = best_->plan.collectives;
      collectives.*which = choice;
      Plan plan = make_plan(problem_, best_->mapping, collectives);
      if (beats_best(plan)) best_->plan = std::move(plan);
    }
  }

  void consider_wavefront(Mesh mesh, int attempt) {
    require_host_room(mesh);
    consider(sparse::map_wavefront(matrix_, problem_.levels, mesh, costs_, request_.seed + attempt), "wavefront");
  }

  void consider_policy(std::string_view name, Mesh mesh) {
    require_host_room(mesh);
    consider(sparse::make_mapping(name, matrix_, mesh, request_.seed), name);
  }

  void consider(sparse::Mapping mapping, std::string_view name) {
    Plan plan = make_plan(problem_, mapping, {broadcasts_.front(), reduces_.front()});
    if (best_ && !beats_best(plan)) return;
    mapping.x_owner = mapping.row_to_y;
    mapping.y_owner = mapping.col_to_x;
    best_ = Chosen{{}, std::move(mapping), std::string(name), std::move(plan)};
  }

  bool beats_best(const Plan& plan) const {
    const Plan& best = best_->plan;
    if (fits(plan) != fits(best)) return fits(plan);
    return fits(plan) ? plan.predicted_cycles < best.predicted_cycles : plan.most_bytes < best.most_bytes;
  }

  void require_host_room(Mesh mesh) const {
    engine::require_memory(120.0 * static_cast<double>(mesh.size()) + 32.0 * static_cast<double>(matrix_.nnz()),
                           fmt::format("planning this solve on {}x{} PEs", mesh.width, mesh.height));
  }

  const Problem& problem_;
  const sparse::Matrix& matrix_;
  const ProductRequest& request_;
  sparse::SolveCosts costs_;
  std::vector<Choice> broadcasts_;
  std::vector<Choice> reduces_;
  std::optional<Chosen> best_;
};

}  // namespace

Chosen choose(const Problem& problem, const ProductRequest& request, const fabric::Machine& machine) {
  if (!request.own_mapping) require_known_mapping(request.mapping);
  Chooser chooser(problem, request);
  const Mesh usual = square_within(static_cast<std::int64_t>(std::ceil(std::sqrt(chooser.useful_pes()))), machine);
  Chosen chosen;
  plan_to_fit(request, usual, machine, [&](Mesh mesh) {
    chosen = chooser.best_on(mesh);
    return Fullest{chosen.plan.fullest, chosen.plan.most_bytes};
  });
  return chosen;
}

}  // namespace wafersim::kernels::sptrsv
