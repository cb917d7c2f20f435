// The arrays of a mesh, running calls of a kernel one after another. The first array runs all code outside forks, on
// the root rank. At a fork every array gets an even run of the threads, and every rank an even run of the arrays.
#pragma once

#include <deque>

#include "fabric/cgra/tiling.hpp"
#include "fabric/simulate.hpp"
#include "kernels/step/core.hpp"
#include "kernels/step/mesh_counters.hpp"
#include "mapping/step/inspection.hpp"

namespace wafersim::step {

struct Call {
  std::size_t program = 0;  ///< as numbered by `add`
  std::span<const Bits> parameters;
  const Inspection& inspection;
  ir::Memory& memory;
};

class ArrayMesh {
 public:
  /// Without a mesh there is one array. Every rank makes one; the root then adds programs and runs calls, while the
  /// others `serve`.
  ArrayMesh(const Array& array, std::optional<fabric::Mesh> mesh, std::uint64_t seed, fabric::RunOptions options = {});
  ArrayMesh(const ArrayMesh&) = delete;
  ArrayMesh& operator=(const ArrayMesh&) = delete;

  /// The program must be well-formed. Programs are numbered from 0.
  void add(Program program);
  Bits run(const Call& call);
  /// Ends the run, and lets the other ranks go.
  fabric::Result finish();

  /// Takes this rank's share of each fork until the root finishes.
  void serve();

  const Array& array() const { return array_; }
  std::int64_t arrays() const { return tiling_.grid.size(); }
  /// Whether calls must come with the pages that they touch.
  bool ships_pages() const { return options_.host.ranks.size() > 1 && arrays() > 1; }
  Cycle cycles() const { return now_; }
  std::int64_t most_threads() const { return most_threads_; }
  /// The first array's, by program; empty without details.
  const std::deque<Timeline>& timelines() const { return timelines_; }

 private:
  /// A fork, as every rank needs to know it.
  struct Task {
    std::size_t program = 0;
    std::uint64_t serial = 0;
    Cycle start = 0;
    std::int64_t budget = 0;
    std::int64_t work = 0;  ///< a guess at the operations to simulate
  };

  void share_out(const Task& task, const Threads& threads, const Call& call, Core& first);
  Cycle take_share(const Task& task, const Threads& threads, const std::vector<Bits>& shared, const Call* call,
                   Core* first);
  engine::Bytes deal_pages(const Threads& threads, fabric::cgra::Crew crew, const Call* call) const;
  void collect();

  Array array_;
  fabric::cgra::Tiling tiling_;
  std::uint64_t seed_;
  fabric::RunOptions options_;
  std::deque<Executable> programs_;
  std::size_t programs_sent_ = 0;
  Cycle now_ = 0;
  std::uint64_t serial_ = 0;  ///< of calls and forks, for their streams of jitter
  std::int64_t most_threads_ = 1;
  MeshCounters counters_{tiling_};
  std::deque<Timeline> timelines_;
  fabric::Result result_;
};

}  // namespace wafersim::step
