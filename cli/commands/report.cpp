// wafersim report
#include "cli/job.hpp"
#include "cli/scope.hpp"
#include "cli/terminal.hpp"
#include "io/report/page.hpp"
#include "io/report/perfetto.hpp"

namespace wafersim::cli {

Command report_command();

namespace {

void report_study(const Arguments& arguments) {
  if (arguments.inputs.size() > 1) refuse("a study is reported alone, but '{}' follows it", arguments.inputs[1]);
  if (arguments.has("perfetto")) refuse("--perfetto needs a trace, and {} is a folder", arguments.inputs.front());
  const io::StudyResults results = io::read_results(arguments.inputs.front());
  if (arguments.has("output")) return io::write_file(arguments.text("output"), io::study_page(results));
  print(fmt::format("{}\n\nGeometric means:\n{}", io::printable(results.title), io::to_aligned_text(results.means)));
}

void report_traces(const Arguments& arguments) {
  const bool timeline = arguments.has("perfetto");
  if (arguments.inputs.size() > (timeline ? 1 : 2))
    refuse("a report compares two traces at most, and --perfetto takes one");
  const fabric::Scope scope = chosen_scope(arguments);
  std::vector<io::TraceData> traces;
  std::vector<io::Diagnosis> diagnoses;
  diagnoses.reserve(arguments.inputs.size());
  for (const std::string& path : arguments.inputs)
    diagnoses.push_back(io::diagnose(traces.emplace_back(path, timeline)));
  if (timeline) io::write_file(arguments.text("perfetto"), io::format_perfetto(traces.front(), scope));
  if (arguments.has("output")) io::write_file(arguments.text("output"), io::trace_page(traces, diagnoses));
  for (std::size_t i = 0; i < traces.size(); ++i) {
    print(fmt::format("{}{}", i == 0 ? "" : "\n", io::format_diagnosis(traces[i], diagnoses[i])));
  }
}

void report(const Arguments& given, const engine::Host& host) {
  if (!host.ranks.is_root()) return;
  if (!given.has("perfetto") && (given.has("timeline-pes") || given.has("timeline-cycles"))) {
    refuse("--timeline-pes and --timeline-cycles choose what --perfetto writes");
  }
  const std::filesystem::path first = given.inputs.front();
  const bool is_study = std::filesystem::is_directory(first);
  Arguments with_files = given;
  if (is_study) {
    for (const char* file : io::result_files) with_files.inputs.push_back(first / file);
  }
  check_outputs(report_command(), with_files);
  is_study ? report_study(given) : report_traces(given);
}

}  // namespace

Command report_command() {
  using Role = Option::Role;
  return {.name = "report",
          .help = "Say what limits a run, or draw a trace, two traces or a study as one HTML file",
          .input = "TRACE.h5...|DIR",
          .many_inputs = true,
          .options = {{"output", "FILE.html", "write the page", "", Role::output_file},
                      {"perfetto", "FILE.json", "write a timeline for ui.perfetto.dev", "", Role::output_file},
                      {"timeline-pes", "X,Y,WxH", "the timeline's PEs; by default, all that the trace has"},
                      {"timeline-cycles", "FROM:TO", "the timeline's cycles; by default, all that the trace has"}},
          .perform = report};
}

}  // namespace wafersim::cli
