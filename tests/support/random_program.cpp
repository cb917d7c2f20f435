#include "tests/support/random_program.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "fabric/rules.hpp"

namespace wafersim::testing {
namespace {

using namespace fabric;

/// Builds a program message by message. Every PE handles messages in the one order in which they were made, which
/// cannot deadlock unless a message comes back to a PE that it has already been through.
class Generator {
 public:
  Generator(unsigned seed, bool extended) : random_(seed), extended_(extended), machine_(random_machine()) {}

  RandomCase generate() {
    mesh_ = chance(4) ? Mesh{pick(4, 12), 1} : Mesh{pick(1, 5), pick(1, 4)};
    pes_.resize(mesh_.size());
    routes_.resize(mesh_.size());
    colors_ = chance(2) ? 24 : pick(2, 5);
    longest_ = std::array{1, 3, 20, 150}[pick(0, 3)];
    grouping_ = chance(2);
    for (int messages = pick(1, 10); messages > 0; --messages) add_message();
    for (std::int64_t pe = 0; pe < mesh_.size(); ++pe) {
      pes_[pe].at = mesh_.at(pe);
      for (auto& [color, route] : routes_[pe]) pes_[pe].routes.emplace_back(color, finish(std::move(route)));
    }
    return {machine_, {mesh_, pes_}};
  }

 private:
  int pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  bool chance(int one_in) { return pick(1, one_in) == 1; }

  Machine random_machine() {
    Machine machine;
    const bool shallow = chance(3);
    for (const std::string kind : {"link", "inject", "eject"}) {
      if (chance(3)) continue;
      const int latency = pick(1, shallow && chance(4) ? 24 : 5);
      machine.set(kind + ".latency", latency);
      machine.set(kind + ".depth", shallow ? pick(1, 2 * latency) : 2 * latency + (chance(2) ? pick(0, 5) : 0));
    }
    if (chance(3)) machine.set("core.op_start", pick(1, 9));
    if (extended_ && chance(4)) machine.set("link.width", pick(2, 4));
    if (extended_ && chance(4)) machine.set("mesh.torus", 1);
    if (extended_) machine.set("router.rewrite", pick(0, 7));
    if (extended_ && chance(2)) add_tile_rules(machine);
    return machine;
  }

  /// Some of the rules that Wormhole needs, in any combination.
  void add_tile_rules(Machine& machine) {
    machine.set("router.networks", pick(1, 2));
    if (chance(2)) machine.set("mesh.torus", 1).set("mesh.ring_width", pick(0, 8)).set("mesh.ring_height", pick(0, 6));
    if (!chance(3)) {
      machine.set("transfer.start", pick(1, 9)).set("transfer.header", pick(1, 4)).set("transfer.queue", pick(1, 3));
    }
    if (chance(2)) return;
    machine.set("core.memory", pick(1, 200)).set("dram.capacity", 1e9).set("dram.span", pick(1, 6));
    machine.set("dram.bandwidth", pick(4, 40) / 2.0).set("dram.page", pick(1, 30)).set("dram.latency", pick(0, 9));
  }

  /// Ends a route in one of the ways that leave its words going where they went.
  Route finish(Route route) {
    if (extended_ && chance(6)) {
      route.ring = true;
    } else if (!chance(4)) {
      route.steps.back().words = endless;
    }
    if (extended_ && chance(5)) route.pay_for_rewrites(2);
    return route;
  }

  Buffer new_buffer(Coord at, std::int64_t words) {
    auto& buffers = pes_[mesh_.index(at)].buffers;
    buffers.push_back({"b" + std::to_string(buffers.size()), {}});
    for (std::int64_t i = 0; i < words; ++i) {
      buffers.back().values.push_back(chance(8) ? -0.0F : static_cast<float>(pick(-999, 999)) / 7);
    }
    return Buffer{static_cast<int>(buffers.size()) - 1};
  }

  static bool clash(const Op& a, const Op& b) {
    const auto stores_into = [](const Op& one, const Op& other) {
      return one.store != Buffer::none && (one.store == other.store || one.store == other.load);
    };
    return (a.recv != Color::none && a.recv == b.recv) || (a.send != Color::none && a.send == b.send) ||
           stores_into(a, b) || stores_into(b, a);
  }

  void add_op(Coord at, const Op& op, bool together) {
    auto& groups = pes_[mesh_.index(at)].groups;
    if (groups.empty() || !together || std::ranges::any_of(groups.back(), [&](const Op& o) { return clash(op, o); })) {
      groups.emplace_back();
    }
    groups.back().push_back(op);
  }

  /// An existing buffer that is long enough, or a new one.
  Buffer some_buffer(Coord at, std::int64_t words) {
    const auto& buffers = pes_[mesh_.index(at)].buffers;
    const int old = pick(0, static_cast<int>(buffers.size()));
    if (old < std::ssize(buffers) && std::ssize(buffers[old].values) >= words) return Buffer{old};
    return new_buffer(at, words + pick(0, 2));
  }

  /// Has a core handle `flits` in one op or a few.
  void add_stream(Coord at, std::int64_t flits, Color recv, Color send) {
    const std::int64_t width = machine_[setting::link_width];
    const int pieces = chance(8) ? 1 : 0;
    while (flits > 0) {
      if (chance(4)) add_op(at, Op::compute(pick(1, chance(3) ? 90 : 6)), grouping_ && chance(3));
      const int count = pieces != 0 ? pick(1, std::min<int>(2, flits)) : chance(4) ? pick(1, flits) : flits;
      Op op{.recv = recv, .send = send};
      if (extended_ && chance(3)) op.pace = pick(2, 5);
      if (extended_ && count % 2 == 0 && chance(4)) op.passes = 2;
      op.words = count / op.passes * width - pick(0, width - 1);
      if (!chance(4)) op.load = some_buffer(at, op.words + 1);
      if (send == Color::none || chance(2)) op.store = chance(2) ? some_buffer(at, op.words + 1) : new_buffer(at, 0);
      if (extended_ && chance(4)) op.load_at = op.store_at = 1;
      add_op(at, op, grouping_ && !chance(3));
      flits -= count;
    }
  }

  Coord neighbour(Coord at, Side side) const {
    const Coord next = beside(at, side);
    if (machine_[setting::torus] == 0) return next;
    return {(next.x + mesh_.width) % mesh_.width, (next.y + mesh_.height) % mesh_.height};
  }

  /// Routes words that reach `at` from a side onwards, as a random tree.
  void spread(Coord at, Side from, Color color, std::int64_t flits) {
    visited_[mesh_.index(at)] = true;
    Sides to;
    for (int tries = chance(7) ? 0 : 3; tries > 0 && (to.empty() || chance(4)); --tries) {
      const Side side = from != Side::core && chance(2) ? opposite(from) : links[pick(0, 3)];
      const Coord next = neighbour(at, side);
      if (!mesh_.contains(next) || visited_[mesh_.index(next)]) continue;
      visited_[mesh_.index(next)] = true;
      to = to | Sides{side};
    }
    const Sides onward = to;
    if (to.empty() || (from != Side::core && chance(4))) to = to | Sides{Side::core};
    const std::int64_t taken = add_step(at, color, {from, to}, flits);
    onward.for_each([&](Side side) { spread(neighbour(at, side), opposite(side), color, flits); });
    if (taken == 0) return;
    const Color relay{static_cast<std::int16_t>(pick(0, colors_ - 1))};
    const bool relays = from != Side::core && relay != color && relays_left_-- > 0 && chance(2);
    if (from == Side::core) grouping_ = true;
    add_stream(at, taken, color, relays ? relay : Color::none);
    if (relays) spread(at, Side::core, relay, taken);
  }

  /// Returns the flits that reach the core.
  std::int64_t add_step(Coord at, Color color, Step step, std::int64_t flits) {
    const std::int64_t width = machine_[setting::link_width];
    Route& route = routes_[mesh_.index(at)][color];
    std::int64_t position = 0;
    for (const Step& earlier : route.steps) position += earlier.words;
    step.words = flits * width;
    if (!route.steps.empty() && route.steps.back().from == step.from && route.steps.back().to == step.to && chance(2)) {
      route.steps.back().words += step.words;
    } else {
      route.steps.push_back(step);
    }
    if (!step.to.has(Side::core)) return 0;
    if (route.filter.empty() && !(extended_ && position == 0 && chance(5))) return flits;
    const int skipped = pick(0, flits - 1);
    const int taken = pick(1, flits - skipped);
    route.filter.push_back({position + skipped * width, taken * width});
    return taken;
  }

  void add_message() {
    const Coord from = mesh_.at(pick(0, mesh_.size() - 1));
    const Color color{static_cast<std::int16_t>(pick(0, colors_ - 1))};
    const int flits = pick(1, longest_);
    visited_.assign(mesh_.size(), false);
    relays_left_ = pick(0, 6);
    add_stream(from, flits, Color::none, color);
    spread(from, Side::core, color, flits);
  }

  std::mt19937 random_;
  bool extended_;
  Machine machine_;
  Mesh mesh_;
  std::vector<ListedPe> pes_;
  std::vector<std::map<Color, Route>> routes_;
  std::vector<bool> visited_;
  int colors_ = 0;
  int longest_ = 0;
  int relays_left_ = 0;
  bool grouping_ = false;
};

}  // namespace

RandomCase random_case(unsigned seed, bool extended) { return Generator(seed, extended).generate(); }

}  // namespace wafersim::testing
