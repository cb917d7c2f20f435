// One array at work: its program counter, its register file and the threads that stream through its configurations.
// It shares nothing with other arrays between a fork and its join, so it runs ahead on a clock of its own.
#pragma once

#include "fabric/cgra/control.hpp"
#include "kernels/step/ledger.hpp"
#include "kernels/step/threads.hpp"
#include "mapping/ir/memory.hpp"
#include "mapping/sparse/random.hpp"

namespace wafersim::step {

class Core {
 public:
  /// `jitter` draws the loads' latencies. A run of more than `budget` threads through configurations has gone astray,
  /// as only a corrupted program can, and fails.
  Core(const Executable& executable, const Array& array, Ledger& ledger, sparse::Random jitter, std::int64_t budget);

  /// Makes it another array, whose configuration buffers are empty.
  void restart(sparse::Random jitter, std::int64_t budget);

  /// Makes an exit's writes, from `sources` to the shared registers, and returns its target.
  Target follow(const Exit& exit, std::span<const Bits> sources);

  /// Runs the one thread outside forks, until it reaches a fork or the end.
  Target run_alone(Target target, ir::Memory& memory);

  Threads count_threads(std::uint32_t fork) const;

  /// Runs threads `first` to before `last` to their ends, in even batches that the register file holds.
  void run_threads(const Threads& threads, std::int64_t first, std::int64_t last, ir::Memory& memory);

  Cycle now = 0;  ///< the first cycle in which the array is free
  std::vector<Bits> shared;

 private:
  void start_threads(const Threads& threads, std::int64_t first, std::uint32_t count);
  void spend(std::int64_t passes);
  void fill_frame(const Image& image, Bits* frame) const;
  /// Runs one operation, and returns the latency of the load that it makes, or 0.
  Cycle execute(const Step& step, std::size_t op, Bits* frame, Ledger::Entry& entry, ir::Memory& memory);
  /// Streams threads through a configuration, and tells `leave` of the branch that each takes.
  template <class Leave>
  void stream(std::uint32_t configuration, std::span<const std::uint32_t> threads, ir::Memory& memory, Leave leave);
  Target run_modulo(std::uint32_t configuration, ir::Memory& memory);

  const Executable& executable_;
  const Array& array_;
  Ledger& ledger_;
  sparse::Random jitter_;
  std::int64_t budget_;
  fabric::cgra::ConfigurationBuffers buffers_;
  fabric::cgra::Stream stream_;
  fabric::cgra::Lockstep lockstep_;
  std::vector<Bits> own_;     ///< the threads' registers
  std::vector<Cycle> ready_;  ///< by thread: when its loads have all returned
  std::vector<Bits> frames_;
  std::vector<std::vector<std::uint32_t>> queues_;
  std::vector<std::uint32_t> waiting_;  ///< the queues that hold threads
  std::vector<std::uint32_t> passing_;
  Indices at_;
};

}  // namespace wafersim::step
