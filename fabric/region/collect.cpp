#include "fabric/region/collect.hpp"

#include <algorithm>

namespace wafersim::fabric {
namespace {

std::vector<Phase> collect_phases(const std::vector<RegionReport>& reports, const engine::Ranks& ranks) {
  std::vector<Phase> phases;
  for (std::size_t i = 0; i < reports.front().phases.size(); ++i) {
    Phase& phase = phases.emplace_back(Phase{reports.front().phases[i].name});
    for (const RegionReport& report : reports) {
      const Phase& part = report.phases[i];
      phase.start = std::min(phase.start, part.start);
      phase.end = std::max(phase.end, part.end);
      for (int state = 0; state < core_states; ++state) phase.core_cycles[state] += part.core_cycles[state];
    }
    ranks.least({&phase.start, 1});
    ranks.greatest({&phase.end, 1});
    ranks.sum(phase.core_cycles);
  }
  return phases;
}

void digest_outputs(RegionReport& report) {
  Result part;
  for (const Output& output : report.outputs) {
    Words words = output.words;
    part.digest(std::as_bytes(words.view<std::uint32_t>()), output.key);
  }
  report.totals.digest += part.totals.digest;
}

std::vector<Output> collect_outputs(std::vector<RegionReport>& reports, const engine::Ranks& ranks, bool gather) {
  std::vector<Output> outputs;
  engine::Bytes bytes;
  for (RegionReport& report : reports) {
    for (Output& output : std::exchange(report.outputs, {})) {
      if (ranks.is_root() || !gather) {
        outputs.push_back(std::move(output));
      } else {
        engine::pack(bytes, output.key);
        output.words.pack(bytes);
      }
    }
  }
  if (!gather) return outputs;
  for (const engine::Bytes& received : ranks.gather(std::move(bytes))) {
    for (engine::Unpacker reader(received); !reader.done();) {
      const auto key = reader.read<std::int64_t>();
      outputs.push_back({key, Words::unpack(reader)});
    }
  }
  std::ranges::sort(outputs, {}, &Output::key);
  const auto twice = std::ranges::adjacent_find(outputs, {}, &Output::key);
  if (twice != outputs.end()) refuse("two outputs of the program have the key {}", twice->key);
  return outputs;
}

engine::LargeVector<PeCounters> collect_pes(std::vector<RegionReport>& reports, const Tiling& tiling,
                                            const engine::Ranks& ranks) {
  const int threads = static_cast<int>(reports.size());
  if (threads * ranks.size() == 1) return std::move(reports.front().pes);
  const Mesh mesh = tiling.mesh();
  engine::LargeVector<PeCounters> pes(ranks.is_root() ? mesh.size() : 0);
  const auto place = [&](int part, std::span<const std::byte> bytes) {
    engine::Unpacker reader(bytes);
    tiling.for_each(part, [&](Coord at) { pes[mesh.index(at)] = reader.read<PeCounters>(); });
  };
  for (int thread = 0; thread < threads; ++thread) {
    const auto own = std::exchange(reports[thread].pes, {});
    engine::Bytes bytes;
    if (!ranks.is_root()) engine::pack_all<PeCounters>(bytes, own);
    const std::vector<engine::Bytes> all = ranks.gather(std::move(bytes));
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      place(rank * threads + thread, rank == 0 ? std::as_bytes(std::span(own)) : std::span(all[rank]));
    }
  }
  return pes;
}

}  // namespace

Result collect(std::vector<RegionReport> reports, const Tiling& tiling, const engine::Ranks& ranks, bool details,
               bool gather_outputs) {
  engine::on_each_thread(static_cast<int>(reports.size()), [&](int thread) { digest_outputs(reports[thread]); });
  Result result{.mesh = tiling.mesh(), .has_outputs = ranks.is_root(), .threads = static_cast<int>(reports.size())};
  for (RegionReport& report : reports) {
    result.totals.add(report.totals);
    if (details) result.activity.add(std::move(report.activity));
  }
  result.totals.share(ranks);
  result.phases = collect_phases(reports, ranks);
  result.outputs = collect_outputs(reports, ranks, gather_outputs);
  if (details) {
    result.activity.close(result.cycles(), ranks);
    result.pes = collect_pes(reports, tiling, ranks);
  }
  return result;
}

}  // namespace wafersim::fabric
