#include "cli/sweep/tabulate.hpp"

#include <algorithm>
#include <array>

#include "cli/sweep/worker.hpp"

namespace wafersim::cli {
namespace {

/// Joins a summary key to the table. Where an option has its name and another value, as with --mapping auto or a
/// limit on --iterations, a choice becomes `chosen.KEY`, and a number pushes the option aside to `option.KEY`.
void add_summary_column(io::StudyResults& results, io::Column summary) {
  std::vector<io::Column>& columns = results.points.columns;
  const auto option = std::ranges::find(columns, summary.name, &io::Column::name);
  if (option == columns.end()) return columns.push_back(std::move(summary));
  bool agrees = true, is_figure = summary.name != "pes";
  for (std::size_t row = 0; row < summary.cells.size(); ++row) {
    const io::Cell &asked = option->cells[row], &found = summary.cells[row];
    if (io::is_empty(found)) continue;
    agrees = agrees && (io::is_empty(asked) || io::to_text(asked) == io::to_text(found));
    is_figure = is_figure && io::number_in(found);
  }
  if (agrees) {
    for (std::size_t row = 0; row < summary.cells.size(); ++row) {
      if (io::is_empty(option->cells[row])) option->cells[row] = summary.cells[row];
    }
    return;
  }
  if (is_figure) {
    option->name = "option." + summary.name;
    for (io::SweepRows& sweep : results.sweeps) {
      std::ranges::replace(sweep.axes, summary.name, option->name);
      if (sweep.scale == summary.name) sweep.scale = option->name;
    }
  } else {
    summary.name = "chosen." + summary.name;
  }
  columns.push_back(std::move(summary));
}

void add_files(io::Table& table, std::size_t row, const Point& point, const std::filesystem::path& folder) {
  auto files = point.outputs;
  files.emplace_back("log", log_path(point));
  for (const auto& [column, path] : files) {
    if (std::filesystem::exists(folder / path))
      table.set(column == "log" || column == "trace" ? column : "file." + column, row, path);
  }
}

}  // namespace

io::StudyResults tabulate(const SweepPlan& plan, const io::PointStore& store) {
  const std::size_t rows = plan.points.size();
  io::StudyResults results{plan.title, plan.sweeps, {rows}};
  io::Table& table = results.points;
  for (std::size_t row = 0; row < rows; ++row) {
    for (const auto& [column, cell] : plan.points[row].cells) table.set(column, row, cell);
  }
  io::Table summaries{rows};
  for (const char* column : {"cycles", "imbalance"}) summaries.set(column, 0, {});
  for (std::size_t row = 0; row < rows; ++row) {
    const auto record = store.read(plan.points[row].key);
    std::string status = record ? record->status : "pending";
    std::ranges::replace(status, '\n', ' ');
    table.set("status", row, status);
    if (!record) continue;
    for (const auto& [key, cell] : record->summary) summaries.set(key, row, cell);
    add_files(summaries, row, plan.points[row], store.folder());
  }
  const bool scales = std::ranges::any_of(plan.sweeps, [](const io::SweepRows& sweep) { return !sweep.scale.empty(); });
  std::stable_partition(summaries.columns.begin(), summaries.columns.end(),
                        [](const io::Column& column) { return !column.name.starts_with("host."); });
  for (io::Column& column : summaries.columns) {
    constexpr std::array derived{"speedup", "efficiency", "baseline_pes"};
    if (scales && std::ranges::contains(derived, column.name)) column.name = "summary." + column.name;
    const bool derived_follow = scales && column.name == "cycles";
    add_summary_column(results, std::move(column));
    for (const char* name : derived) {
      if (derived_follow) table.set(name, 0, {});
    }
  }
  io::derive_scaling(results);
  io::derive_means(results);
  return results;
}

}  // namespace wafersim::cli
