#include "io/report/diagnosis.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/matrix/text_source.hpp"

namespace wafersim::io {
namespace {

using Counts = std::span<const std::int64_t>;

/// A link or a core that is busy for this share of the run is its limit.
constexpr double saturated_link = 0.75;
constexpr double saturated_core = 0.5;
/// From this max/mean on, work counts as unevenly spread.
constexpr double uneven = 1.5;

double total(Counts counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0,
                         [](double sum, std::int64_t count) { return sum + static_cast<double>(count); });
}

double share(double part, double whole) { return whole == 0 ? 0 : part / whole; }

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, (share > 0 && share < 0.0995) || (share > 0.995 && share < 1) ? 1 : 0);
}

std::string grouped(double number) {
  std::string text = fmt::format("{:.0f}", number);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string pe_name(fabric::Coord at) { return fmt::format("PE ({}, {})", at.x, at.y); }

/// The largest of some counts.
struct Peak {
  explicit Peak(Counts counts)
      : place(std::ranges::max_element(counts) - counts.begin()),
        value(static_cast<double>(counts[place])),
        mean(total(counts) / static_cast<double>(counts.size())),
        ties(std::ranges::count(counts, counts[place]) - 1) {}

  double ratio() const { return mean == 0 ? 1 : value / mean; }
  std::string others() const {
    return ties == 0 ? "" : fmt::format(" (tied with {} more)", grouped(static_cast<double>(ties)));
  }

  std::int64_t place;
  double value;
  double mean;
  std::int64_t ties;
};

/// Where the critical path's cycles go.
struct PathCycles {
  explicit PathCycles(const TraceData& trace) {
    if (!trace.has("/path/start")) return;
    const Counts start = trace.wholes("/path/start");
    const auto field = [&](const char* name) { return trace.wholes(std::string("/path/") + name, std::ssize(start)); };
    const Counts end = field("end"), x = field("pe_x"), y = field("pe_y"), blocked = field("backpressure");
    if (start.empty()) return;
    std::map<std::pair<std::int64_t, std::int64_t>, double> by_pe;
    for (std::size_t i = 0; i < start.size(); ++i) {
      by_pe[{x[i], y[i]}] += static_cast<double>(end[i]) - static_cast<double>(start[i]);
    }
    const auto longest = std::ranges::max_element(by_pe, {}, [](const auto& entry) { return entry.second; });
    main_pe = {static_cast<std::int32_t>(longest->first.first), static_cast<std::int32_t>(longest->first.second)};
    on_main_pe = longest->second;
    pes = by_pe.size();
    length = static_cast<double>(end.back()) - static_cast<double>(start.front());
    backpressure = total(blocked);
    dram = total(field("dram"));
    active = total(end) - total(start) - backpressure - dram;
    latency = total(field("latency").subspan(1));
    held_up = length - active - backpressure - dram - latency;
  }

  std::string part(double cycles) const { return percent(share(cycles, length)); }

  std::size_t pes = 0;
  fabric::Coord main_pe;
  double on_main_pe = 0, length = 0, active = 0, backpressure = 0, dram = 0, latency = 0, held_up = 0;
};

class Examination {
 public:
  explicit Examination(const TraceData& trace)
      : trace_(trace),
        mesh_(trace.mesh),
        cycles_(static_cast<double>(trace.cycles)),
        active_(trace.per_pe("active")),
        core_(active_),
        link_(trace.wholes("/link/words")),
        link_share_(share(link_.value / trace.setting("link.width", 1), cycles_)),
        path_(trace) {}

  std::string finding() const {
    if (core_.value == 0) return "No PE did any work.";
    if (link_share_ >= saturated_link) return fmt::format("Link bandwidth limits this run: {}.", busiest_link());
    if (core_.value >= saturated_core * cycles_) {
      return fmt::format("{} limits this run: {}.", core_.ratio() >= uneven ? "Load imbalance" : "The cores' own work",
                         busiest_pe());
    }
    if (path_.pes == 0)
      return fmt::format("Waiting limits this run: even the busiest core mostly waits. {}.", busiest_pe());
    if (path_.dram > std::max({path_.active, path_.latency, path_.held_up + path_.backpressure})) {
      return fmt::format(
          "DRAM limits this run: waiting for it takes {} of the critical path, which stays longest on {}.",
          path_.part(path_.dram), pe_name(path_.main_pe));
    }
    const double contention = path_.held_up + path_.backpressure;
    if (contention > std::max(path_.active, path_.latency)) {
      return fmt::format(
          "Contention limits this run: words that queue or lack credits take {} of the critical path, and {}.",
          path_.part(contention), busiest_link());
    }
    if (path_.latency > path_.active) {
      return fmt::format("Latency limits this run: ramps and hops take {} of the critical path, which ends on {}.",
                         path_.part(path_.latency), pe_name(last_pe()));
    }
    return fmt::format(
        "A chain of dependent work limits this run: {} PEs, working in turn, take {} of the critical path, which stays "
        "longest on {}.",
        grouped(static_cast<double>(path_.pes)), path_.part(path_.active), pe_name(path_.main_pe));
  }

  std::vector<std::string> evidence() const {
    std::vector<std::string> lines;
    if (const auto found = trace_.summary.find("verified"); found != trace_.summary.end() && *found == false) {
      lines.emplace_back("The result of this run was not verified.");
    }
    const double all = cycles_ * static_cast<double>(mesh_.size());
    const double active = total(active_), starved = total(trace_.per_pe("starved"));
    const double backpressure = total(trace_.per_pe("backpressure"));
    lines.push_back(fmt::format(
        "Over {} cycles, the mean PE is active for {}, starved for {}, under backpressure for {} and idle for {}.",
        grouped(cycles_), percent(share(active, all)), percent(share(starved, all)), percent(share(backpressure, all)),
        percent(share(all - active - starved - backpressure, all))));
    lines.push_back(describe_path());
    for (const auto& [kind, fact] : {std::pair("core", busiest_pe()), std::pair("link", busiest_link())}) {
      if (!fact.empty() && !finding().contains(fact)) {
        lines.push_back(fmt::format("Busiest {}: {}.", kind, fact));
      }
    }
    if (trace_.has("/pe/nonzeros")) {
      const Peak nonzeros(trace_.per_pe("nonzeros"));
      lines.push_back(fmt::format("{}{} holds the most nonzeros: {}, {:.2f} times the mean.",
                                  pe_name(mesh_.at(nonzeros.place)), nonzeros.others(), grouped(nonzeros.value),
                                  nonzeros.ratio()));
    }
    std::erase(lines, "");
    return lines;
  }

  Table balance() const {
    const Counts starved = trace_.per_pe("starved"), backpressure = trace_.per_pe("backpressure");
    Table table;
    std::vector<std::int64_t> rows(mesh_.height), columns(mesh_.width), row_ends(rows), column_ends(columns);
    std::int64_t first_end = INT64_MAX;
    for (std::int64_t y = 0, pe = 0; y < mesh_.height; ++y) {
      for (std::int64_t x = 0; x < mesh_.width; ++x, ++pe) {
        const std::int64_t finish = active_[pe] + starved[pe] + backpressure[pe];
        rows[y] += active_[pe];
        columns[x] += active_[pe];
        row_ends[y] += finish;
        column_ends[x] += finish;
        first_end = std::min(first_end, finish);
      }
    }
    const double idle = 1 - share(total(row_ends), cycles_ * static_cast<double>(mesh_.size()));
    const auto add = [&](const std::string& unit, Counts active, std::int64_t least_end) {
      const Peak peak(active);
      const auto count = static_cast<double>(active.size());
      double squares = 0;
      for (const std::int64_t value : active) squares += std::pow(static_cast<double>(value) - peak.mean, 2);
      const std::size_t row = table.rows;
      table.set("by", row, unit);
      table.set("busiest", row, unit == "PE" ? pe_name(mesh_.at(peak.place)) : fmt::format("{} {}", unit, peak.place));
      table.set("max", row, active[peak.place]);
      table.set("mean", row, peak.mean);
      table.set("min", row, std::ranges::min(active));
      table.set("max/mean", row, peak.ratio());
      table.set("spread", row, share(std::sqrt(squares / count), peak.mean));
      table.set("idle share", row, idle);
      table.set("of the idlest", row,
                1 - share(static_cast<double>(least_end) * count, cycles_ * static_cast<double>(mesh_.size())));
      table.set("never active", row, static_cast<std::int64_t>(std::ranges::count(active, 0)));
    };
    add("PE", active_, first_end);
    add("row", rows, std::ranges::min(row_ends));
    add("column", columns, std::ranges::min(column_ends));
    return table;
  }

 private:
  fabric::Coord last_pe() const {
    return {static_cast<std::int32_t>(trace_.wholes("/path/pe_x").back()),
            static_cast<std::int32_t>(trace_.wholes("/path/pe_y").back())};
  }

  std::string busiest_pe() const {
    return fmt::format("{}{} is active for {} of the run, {:.2f} times the mean", pe_name(mesh_.at(core_.place)),
                       core_.others(), percent(share(core_.value, cycles_)), core_.ratio());
  }

  std::string busiest_link() const {
    if (link_.value == 0) return path_.pes == 0 ? "" : "no link carries a word";
    return fmt::format("the link {} of {}{} is busy for {} of the run, with {} words",
                       fabric::side_names[link_.place / mesh_.size()], pe_name(mesh_.at(link_.place % mesh_.size())),
                       link_.others(), percent(link_share_), grouped(link_.value));
  }

  std::string describe_path() const {
    if (path_.pes == 0 && !trace_.has("/bound")) return "";
    if (path_.pes == 0) return "The trace has no critical path: the run was past its --path-limit, or 2^31 cycles.";
    std::vector<std::string> parts;
    for (const auto& [name, cycles] : {std::pair("work", path_.active),
                                       {"latency", path_.latency},
                                       {"words held up on their way", path_.held_up},
                                       {"backpressure", path_.backpressure},
                                       {"waiting for DRAM", path_.dram}}) {
      if (cycles != 0) parts.push_back(path_.part(cycles) + ' ' + name);
    }
    return fmt::format("The critical path{} is {}. It {} {}.",
                       path_.length < cycles_ ? fmt::format(", in its last {} cycles,", grouped(path_.length)) : "",
                       fmt::join(parts, ", "),
                       path_.pes == 1
                           ? "never leaves"
                           : fmt::format("visits {} PEs, and spends {} on", grouped(static_cast<double>(path_.pes)),
                                         path_.part(path_.on_main_pe)),
                       pe_name(path_.main_pe));
  }

  const TraceData& trace_;
  const fabric::Mesh mesh_;
  const double cycles_;
  const Counts active_;
  const Peak core_;
  const Peak link_;
  const double link_share_;
  const PathCycles path_;
};

std::string wrapped(std::string_view text, std::string line) {
  constexpr std::size_t width = 100;
  const std::string indent(line.size(), ' ');
  std::string lines;
  for (std::string_view word; !(word = take_word(text)).empty();) {
    if (line.size() + word.size() >= width) lines += std::exchange(line, indent) + '\n';
    line.append(line.size() > indent.size() ? " " : "").append(word);
  }
  return lines + line + '\n';
}

}  // namespace

Diagnosis diagnose(const TraceData& trace) {
  const Examination examination(trace);
  return {examination.finding(), examination.evidence(), examination.balance()};
}

std::string format_diagnosis(const TraceData& trace, const Diagnosis& diagnosis) {
  std::string text = printable(trace.title()) + "\n\n" + wrapped(diagnosis.finding, "");
  for (const std::string& line : diagnosis.evidence) text += wrapped(line, "- ");
  return text + "\nActive cycles:\n" + to_aligned_text(diagnosis.balance);
}

}  // namespace wafersim::io
