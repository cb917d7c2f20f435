#include "kernels/step/mesh_counters.hpp"

#include <utility>

#include "engine/memory.hpp"

namespace wafersim::step {

using fabric::PeCounters;

void MeshCounters::reserve(std::int64_t arrays) {
  const std::int64_t more = arrays - std::ssize(arrays_);
  if (more <= 0) return;
  engine::require_memory(static_cast<double>(more * tiling_.shape.size()) * sizeof(PeCounters),
                         fmt::format("a fork over {} arrays", arrays));
  arrays_.resize(arrays);
}

std::span<PeCounters> MeshCounters::of(std::int64_t array) {
  arrays_[array].resize(tiling_.shape.size());
  return arrays_[array];
}

void MeshCounters::count_fork(std::int64_t arrays, std::int64_t words) {
  ++forks_[arrays].count;
  forks_[arrays].words += words;
}

void MeshCounters::gather(const engine::Ranks& ranks) {
  engine::Bytes mine;
  if (!ranks.is_root()) {
    for (std::int64_t array = 0; array < std::ssize(arrays_); ++array) {
      if (arrays_[array].empty()) continue;
      engine::pack(mine, array);
      engine::pack_all<PeCounters>(mine, std::exchange(arrays_[array], {}));
    }
  }
  for (const engine::Bytes& bytes : ranks.gather(std::move(mine))) {
    for (engine::Unpacker reader(bytes); !reader.done();) {
      for (PeCounters& pe : of(reader.read<std::int64_t>())) {
        fabric::Totals both;
        both.add(0, pe);
        both.add(0, reader.read<PeCounters>());
        pe = both.sum;
        pe.finish = both.cycles;
      }
    }
  }
}

/// Adds the words of the forks' start and end messages to the links between the arrays' north-west PEs.
void MeshCounters::count_messages() {
  std::int64_t words = 0;
  std::int64_t forks = 0;
  auto used = forks_.rbegin();
  for (std::int64_t array = forks_.empty() ? 0 : used->first - 1; array > 0; --array) {
    for (; used != forks_.rend() && used->first > array; ++used) {
      words += used->second.words;
      forks += used->second.count;
    }
    const fabric::Side side = tiling_.side(array);
    const std::span<PeCounters> parent = of(tiling_.parent(array));
    fabric::Coord at;
    for (int hop = 0; hop < tiling_.hops(array); ++hop) {
      parent[tiling_.shape.index(at)].link_words[index(side)] += words;
      at = beside(at, side);
      PeCounters& next = tiling_.shape.contains(at) ? parent[tiling_.shape.index(at)] : of(array).front();
      next.link_words[index(opposite(side))] += forks;
    }
  }
}

void MeshCounters::report(fabric::Result& result, bool details) {
  count_messages();
  if (details) result.pes.resize(tiling_.mesh.size());
  for (std::int64_t array = 0; array < std::ssize(arrays_); ++array) {
    for (std::int64_t i = 0; i < std::ssize(arrays_[array]); ++i) {
      PeCounters& pe = arrays_[array][i];
      pe.starved = pe.finish - pe.active - pe.backpressure;
      const std::int64_t index = tiling_.mesh.index(tiling_.locate(array, tiling_.shape.at(i)));
      result.totals.add(index, pe);
      if (!details) continue;
      result.pes[index] = pe;
      result.activity.add(fabric::CoreState::starved, 0, pe.finish);
    }
  }
}

}  // namespace wafersim::step
