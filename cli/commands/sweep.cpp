// wafersim sweep
#include <unistd.h>

#include <array>

#include "cli/job.hpp"
#include "cli/sweep/scheduler.hpp"
#include "cli/sweep/tabulate.hpp"
#include "cli/terminal.hpp"
#include "engine/memory.hpp"

namespace wafersim::cli {
namespace {

constexpr std::array<Option, 9> sweep_options{{
    {"out", "DIR", "the study's folder; a sweep resumes what it finds there"},
    {"weak", "", "grow the generated matrix or the stencil with the mesh"},
    {"traces", "", "keep each point's trace, in DIR/traces"},
    {"threads", "N", "points at once on each rank; by default, one a core"},
    {"host-memory", "MIB", "for the points of each rank; by default, its share of what is available"},
    {"time-limit", "SECONDS", "give up a point that takes longer"},
    {"list", "", "print the points, and run none"},
    {"json", "", "print the counts of points as one line of JSON"},
    {"progress", "", "show progress even if stderr is no terminal, as under mpirun"},
}};

io::Study chosen_study(const Arguments& arguments) {
  const std::string& first = arguments.inputs.front();
  if (first.find_first_of("./") == std::string::npos) return study_from(arguments, sweep_options);
  if (arguments.inputs.size() > 1) refuse("a study file comes alone, but '{}' follows it", arguments.inputs[1]);
  if (arguments.has("weak")) refuse("for a study file, write weak = true in it");
  return io::load_study(first);
}

Budget chosen_budget(const Arguments& arguments, const engine::Host& host) {
  Budget budget{host.cores(), engine::available_memory() / 10 * 9 / host.ranks.on_node()};
  if (arguments.has("threads") && !arguments.text("threads").contains(',')) {
    budget.threads = static_cast<int>(arguments.whole("threads", 1, 1024));
  }
  if (arguments.has("host-memory")) budget.bytes = arguments.whole("host-memory", 1, 1 << 30) << 20;
  if (arguments.has("time-limit")) budget.seconds = arguments.number("time-limit", 0.001, 1e9);
  budget.shows_progress = host.ranks.is_root() && (isatty(STDERR_FILENO) != 0 || arguments.has("progress"));
  return budget;
}

void list_points(const SweepPlan& plan) {
  io::Table table;
  for (std::size_t row = 0; row < plan.points.size(); ++row) {
    for (const auto& [column, cell] : plan.points[row].cells) table.set(column, row, cell);
  }
  print(io::to_aligned_text(table));
}

void print_outcome(const io::StudyResults& results, std::int64_t reused, std::int64_t ran, const Arguments& arguments) {
  constexpr std::size_t most_causes = 5, most_means = 40;
  const io::Table& points = results.points;
  std::vector<std::string> causes;
  for (std::size_t row = 0; row < points.rows; ++row) {
    const std::string status = io::to_text(points.at("status", row));
    if (status != "ok") causes.push_back(io::printable(io::to_text(points.at("name", row)) + ": " + status));
  }
  const std::string csv = std::filesystem::path(arguments.text("out")) / "results.csv";
  const std::size_t ok = points.rows - causes.size();
  if (arguments.has("json")) {
    print(fmt::format("{}\n", to_line({{"points", points.rows},
                                       {"ok", ok},
                                       {"failed", causes.size()},
                                       {"reused", reused},
                                       {"ran", ran},
                                       {"results", csv}})));
  } else {
    if (ok != 0 && results.means.rows <= most_means)
      print(fmt::format("Geometric means:\n{}\n", io::to_aligned_text(results.means)));
    for (std::size_t i = 0; ok != 0 && i < std::min(most_causes, causes.size()); ++i)
      print(fmt::format("failed: {:.200}\n", causes[i]));
    print(fmt::format("{} points: {} ok, {} failed; {} kept from an earlier run. The results are in {}.\n", points.rows,
                      ok, causes.size(), reused, csv));
  }
  if (ok == 0) refuse("no point succeeded; the first was {}", causes.front());
}

void sweep(const Arguments& arguments, const engine::Host& host) {
  const std::string folder = arguments.has("list") ? "" : arguments.text("out");
  const Budget budget = chosen_budget(arguments, host);
  const SweepPlan plan = plan_study(chosen_study(arguments), folder, arguments.has("traces"));
  if (arguments.has("list")) return host.ranks.is_root() ? list_points(plan) : void();
  if (folder.empty()) refuse("--out needs the name of a folder");

  const io::PointStore store(folder);
  io::StudyResults results;
  const auto save = [&] {
    // One process at a time, so that an older table never replaces a newer one.
    constexpr std::uint64_t results_key = 0;
    if (!host.ranks.is_root()) return;
    store.claim(results_key, true);
    results = tabulate(plan, store);
    io::write_results(folder, results);
    store.release(results_key);
  };
  const std::int64_t reused = host.ranks.is_root() ? prepare_store(plan.points, store) : 0;
  host.ranks.meet();
  std::int64_t ran = run_points(plan.points, store, budget, save);
  host.ranks.sum({&ran, 1});
  save();
  if (host.ranks.is_root()) print_outcome(results, reused, ran, arguments);
}

}  // namespace

Command sweep_command() {
  return {.name = "sweep",
          .help = "Run a command over many inputs and comma lists of its options, or run a study file",
          .input = "COMMAND INPUT...|STUDY.toml",
          .many_inputs = true,
          .options = {sweep_options.begin(), sweep_options.end()},
          .perform = sweep};
}

}  // namespace wafersim::cli
