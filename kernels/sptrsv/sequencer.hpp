// Turns local work, sparse exchanges and dense waves into the instructions of each PE and the steps of each router.
#pragma once

#include "kernels/sptrsv/algorithm.hpp"

namespace wafersim::kernels::sptrsv {

class Sequencer {
 public:
  Sequencer(fabric::Mesh mesh, Listener& listener);

  void multiply(fabric::Coord at, Place sum, std::int64_t entry, Place x) {
    work(at, {Action::multiply, sum, x}, entry);
  }
  void solve(fabric::Coord at, Place sum, sparse::Index row, std::int64_t pivot) {
    work(at, {Action::solve, sum}, pivot, row);
  }
  void add(fabric::Coord at, Place target, Place source) { work(at, {Action::add, target, source}); }

  /// Makes all the deliveries, with one group of ops on each PE that sends or receives, and empties the list.
  void exchange(Lane lane, std::vector<Delivery>& deliveries);

  /// Sums the packets of a mesh row into that of its west end.
  void reduce(std::int32_t y, std::int32_t numbers) { add_wave({Axis::row, y}, numbers, high, {}); }
  /// Copies the packet of a mesh column's north end to all.
  void multicast(std::int32_t x, std::int32_t numbers) { add_wave({Axis::column, x}, numbers, high, {}); }
  /// Passes the k-th number of the packet of PE (x, sources[k]) from core to core, to the end of the column.
  void chain_broadcast(std::int32_t x, Way way, std::span<const std::int32_t> sources) {
    add_wave({Axis::column, x}, static_cast<std::int32_t>(sources.size()), way, sources);
  }

  /// Gives the routers their last steps.
  void finish();

 private:
  void work(fabric::Coord at, Instruction instruction, std::int64_t entry = 0, sparse::Index row = 0) {
    if (waves_ > 0) catch_up(at);
    listener_.work(at, instruction, entry, row);
  }
  void catch_up(fabric::Coord at);
  void add_wave(Lane lane, std::int32_t numbers, Way way, std::span<const std::int32_t> sources);

  Party& join(std::int32_t position);
  void carry(Lane lane, std::span<const Delivery> word);
  void end_passing(fabric::Coord at, fabric::Side side, std::uint32_t& port);
  void set_switch(fabric::Coord at, fabric::Side side, std::uint32_t& port, Switch::Kind kind);

  fabric::Mesh mesh_;
  Listener& listener_;

  /// By `port_index`: the kind of the last step in the low bits, below the numbers that have passed over since.
  engine::LargeVector<std::uint32_t> ports_;
  std::vector<Party> parties_;  ///< of the exchange at hand, by position
  std::vector<std::int32_t> joined_;

  std::int32_t waves_ = 0;
  std::vector<std::int32_t> latest_reduce_;      ///< the serial, by y
  std::vector<std::int32_t> latest_broadcast_;   ///< by x
  engine::LargeVector<std::int32_t> caught_up_;  ///< by PE, once there are waves
};

}  // namespace wafersim::kernels::sptrsv
