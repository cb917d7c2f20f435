// The cost model: a clock for each core and router, which knows latencies, op starts and route rewrites, but not
// backpressure. It also adds up the size of each PE's tables.
#include <algorithm>
#include <tuple>
#include <utility>

#include "kernels/sptrsv/algorithm.hpp"

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Coord;

/// A PE's tables name a cell, a count or a route step in 16 bits.
constexpr std::int64_t index_bytes = 2;

class Forecast final : public Listener {
 public:
  Forecast(const Arithmetic& arithmetic, fabric::Mesh mesh, Collectives collectives)
      : arithmetic_(arithmetic),
        rules_(arithmetic.rules),
        flits_(rules_.flits(arithmetic.format.words())),
        plan_{mesh, collectives, engine::LargeVector<PePlan>(mesh.size())},
        cores_(mesh.size()),
        free_(fabric::links.size() * mesh.size()),
        ends_(std::max(mesh.width, mesh.height)),
        reduces_(mesh.height),
        broadcasts_(mesh.width) {
    const Costs& costs = arithmetic.costs;
    const std::int64_t words = arithmetic.format.words();
    price(Action::multiply) = {costs.nonzeros(1), 2 * index_bytes + 4 * words, words};
    price(Action::solve) = {arithmetic.solves(1), index_bytes + 8 * words,
                            arithmetic.unit_diagonal ? words : 2 * words};
    price(Action::add) = {costs.scatters(1), 2 * index_bytes};
    price(Action::send) = {costs.moves(1), index_bytes};
    price(Action::receive) = {costs.scatters(1), index_bytes};
  }

  void work(Coord at, Instruction instruction, std::int64_t /*entry*/, sparse::Index /*row*/) override {
    const Price& cost = price(instruction.action);
    count_instruction(at, cost.bytes, cost.operand_words);
    CoreState& state = core(at);
    state.clock += cost.cycles + (std::exchange(state.in_loop, true) ? 0 : arithmetic_.costs.loop_start());
  }

  void catch_up(Coord at, std::int32_t /*serial*/) override { count_instruction(at, index_bytes, 1); }

  void route(Coord at, fabric::Side side, Switch /*step*/, bool is_new) override {
    if (!is_new) return;
    PePlan& pe = plan_.pes[plan_.mesh.index(at)];
    const std::uint32_t before = pe.switches[index(side)]++;
    if (rules_.positions == 0 || before < rules_.positions) return;
    pe.table_bytes += index_bytes;
    if (before % rules_.positions == 0) free_[port_index(plan_.mesh, at, side)] += rules_.rewrite;
  }

  void carry(Lane lane, std::span<const Delivery> word, std::int32_t earlier) override {
    const Way way = word.front().way();
    Cycle* const line = &free_[port_index(plan_.mesh, lane.at(0), side_of(lane.axis, way))];
    const std::int32_t step = way == high ? 1 : -1;
    std::int32_t position = word.front().from;
    plan_.hops += std::abs(word.back().to - position);
    Cycle time = core(lane.at(position)).clock + rules_.op_start + flits_ * earlier;
    ends_[position] = std::max(ends_[position], time + flits_);
    time += rules_.inject.latency;
    const Cycle hop = rules_.link.latency;
    const Cycle flits = flits_;
    for (const Delivery& delivery : word) {
      for (const std::int32_t past = delivery.to + step; position != past; position += step) {
        time = std::max(time, line[position]);
        line[position] = time + flits;
        time += hop;
      }
      ends_[delivery.to] = std::max(ends_[delivery.to], time - hop + rules_.eject.latency) + flits;
    }
  }

  void exchange(Lane lane, std::int32_t position, Party party) override {
    const Coord at = lane.at(position);
    const std::int32_t received = party.received[low] + party.received[high];
    count_instruction(at, 2 * index_bytes, 0);
    CoreState& state = core(at);
    state.clock = std::max(std::exchange(ends_[position], 0), start_op(at) + flits_ * received);
    state.most_exchanged = std::max(state.most_exchanged, party.sent + received);
  }

  void wave(Lane lane, Wave wave, std::span<const std::int32_t> sources) override {
    ++(lane.axis == Axis::row ? reduces_ : broadcasts_)[lane.number];
    plan_.hops += (lane.axis == Axis::row ? plan_.mesh.width : plan_.mesh.height) - 1;
    largest_wave_ = std::max(largest_wave_, wave.numbers);
    if (lane.axis == Axis::row) return reduce(lane.number, wave.numbers);
    if (sources.empty()) return multicast(lane.number, wave.numbers);
    chain_broadcast({lane.number, sources.back()}, wave);
  }

  Plan finish(std::span<const Cells> cells) {
    for (std::int64_t number = 0; number < plan_.mesh.size(); ++number) {
      const Coord at = plan_.mesh.at(number);
      PePlan& pe = plan_.pes[number];
      pe.cells = cells[number].all;
      pe.pivots = cells[number].pivots;
      pe.table_bytes += index_bytes * (reduces_[at.y] + broadcasts_[at.x]);
      const std::int64_t in_flight = cores_[number].most_exchanged + 2 * largest_wave_;
      const std::int64_t words = std::int64_t{pe.cells} * arithmetic_.format.words() + arithmetic_.stride() * in_flight;
      const std::int64_t bytes = pe.table_bytes + 4 * words;
      if (bytes > plan_.most_bytes) std::tie(plan_.most_bytes, plan_.fullest) = std::pair(bytes, at);
      plan_.predicted_cycles = std::max(plan_.predicted_cycles, cores_[number].clock);
    }
    return std::move(plan_);
  }

 private:
  /// Of an instruction for local work.
  struct Price {
    Cycle cycles = 0;
    std::int64_t bytes = 0;
    std::int64_t operand_words = 0;
  };
  struct CoreState {
    Cycle clock = 0;
    std::int32_t most_exchanged = 0;  ///< numbers at once
    bool in_loop = false;
  };

  Price& price(Action action) { return prices_[static_cast<int>(action)]; }
  CoreState& core(Coord at) { return cores_[plan_.mesh.index(at)]; }

  void count_instruction(Coord at, std::int64_t bytes, std::int64_t operand_words) {
    PePlan& pe = plan_.pes[plan_.mesh.index(at)];
    pe.table_bytes += bytes;
    pe.code_words += Instruction::words + operand_words;
  }

  /// Ends a core's local work, and gives the cycle in which a stream op could first move.
  Cycle start_op(Coord at) {
    core(at).in_loop = false;
    return core(at).clock + rules_.op_start;
  }

  void reduce(std::int32_t y, std::int32_t numbers) {
    const Collective collective{.line = Line::across(plan_.mesh, Axis::row, 0),
                                .words = numbers * arithmetic_.format.words()};
    const Cycle clearing = price(Action::send).cycles * numbers;
    const Cycle flits = rules_.flits(collective.words);
    std::vector<double> ready(plan_.mesh.width);
    for (std::int32_t x = 0; x < plan_.mesh.width; ++x) {
      CoreState& state = core({x, y});
      ready[x] = static_cast<double>(state.clock += clearing);
      state.clock = start_op({x, y}) + flits;
    }
    // The other PEs are done sooner, by the hops that their words have yet to make.
    const Algorithm& algorithm = *plan_.collectives.reduce.algorithm;
    const double end = algorithm.estimate(collective, rules_, ready);
    const double per_hop = algorithm.estimate(collective, rules_, {}) / plan_.mesh.width;
    double passed = 0;
    for (std::int32_t x = plan_.mesh.width - 1; x > 0; --x) {
      passed = std::max(std::min(passed + per_hop, end - per_hop * x), static_cast<double>(core({x, y}).clock));
      core({x, y}).clock = static_cast<Cycle>(passed);
    }
    core({0, y}).clock = std::max(core({0, y}).clock, static_cast<Cycle>(end));
  }

  void multicast(std::int32_t x, std::int32_t numbers) {
    const Cycle sent = start_op({x, 0});
    for (std::int32_t y = 0; y < plan_.mesh.height; ++y) {
      const Cycle way = y == 0 ? 0 : rules_.inject.latency + y * rules_.link.latency + rules_.eject.latency;
      core({x, y}).clock = std::max(start_op({x, y}), sent + way) + flits_ * numbers;
    }
  }

  void chain_broadcast(Coord at, Wave wave) {
    const Cycle through = rules_.inject.latency + rules_.link.latency + rules_.eject.latency;
    for (Cycle passed = 0; plan_.mesh.contains(at); at.y += wave.way == high ? 1 : -1) {
      passed = std::max(passed + through, start_op(at));
      core(at).clock = passed + flits_ * wave.numbers;
    }
  }

  const Arithmetic& arithmetic_;
  const fabric::Rules& rules_;
  const Cycle flits_;  ///< of one number
  std::array<Price, local_actions> prices_;

  Plan plan_;
  engine::LargeVector<CoreState> cores_;
  engine::LargeVector<Cycle> free_;       ///< when each port can take its next word, by `port_index`
  std::vector<Cycle> ends_;               ///< of the exchange at hand, by position
  std::vector<std::int64_t> reduces_;     ///< waves, by y
  std::vector<std::int64_t> broadcasts_;  ///< by x
  std::int32_t largest_wave_ = 0;
};

}  // namespace

Plan make_plan(const Problem& problem, const sparse::Mapping& mapping, Collectives collectives) {
  Forecast forecast(problem, mapping.mesh, collectives);
  return forecast.finish(go_through(problem, mapping, collectives, forecast));
}

}  // namespace wafersim::kernels::sptrsv
