// Each starting tile has two colours, one for what it sends and one for the answers. Data lands in a tile's memory
// without its core, so routers drop it on arrival; only the last flit reaches a core, which acknowledges it or stops.
#include "kernels/validation/transfers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "fabric/listing.hpp"
#include "fabric/simulate.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::validation {
namespace {

using fabric::Color;
using fabric::Coord;
using fabric::Side;
using Peers = TransferPattern::Peers;

constexpr fabric::Mesh tiles{8, 10};
constexpr std::int64_t most_contending_flits = 1 << 17;
/// Reads that a tile starts before it answers the first of another's. On the hardware neither waits for the other.
constexpr std::int64_t reads_ahead = 16;

class TransferProgram {
 public:
  TransferProgram(const TransferTest& test, const fabric::Rules& rules)
      : test_(test), width_(rules.width), words_(rules.padded((test.bytes + 3) / 4)), routes_(tiles.size()) {
    for (std::int64_t pe = 0; pe < tiles.size(); ++pe) listing_.pes.push_back({tiles.at(pe)});
    place_tiles();
    turns_ = test.mechanism.multicast ? 1 : std::ssize(peers_);
    each_turn_ = std::max<std::int64_t>(1, test.transfers / turns_);
  }

  bool is_slow() const {
    return starters_.size() > 1 && std::ssize(starters_) * test_.transfers * words_ > most_contending_flits * width_;
  }

  fabric::Listing finish() {
    test_.pattern.reads ? add_reads() : add_writes();
    for (fabric::ListedPe& pe : listing_.pes) {
      for (auto& [color, route] : routes_[tiles.index(pe.at)]) pe.routes.emplace_back(color, std::move(route));
    }
    return std::move(listing_);
  }

 private:
  void place_tiles() {
    starters_ = {Coord{}};
    const Peers shape = test_.pattern.peers;
    if (shape == Peers::one) return peers_.push_back({test_.same_axis ? 0 : 1, 1});
    const auto side = static_cast<std::int32_t>(std::ceil(std::sqrt(std::max<std::int64_t>(1, test_.peers))));
    const fabric::Mesh area = shape == Peers::square ? fabric::Mesh{side, side}
                              : shape == Peers::row  ? fabric::Mesh{8, 1}
                                                     : fabric::Mesh{1, 8};
    const bool all_but_itself = area.size() == test_.peers + 1;
    for (std::int64_t i = all_but_itself ? 1 : 0; i < area.size(); ++i) peers_.push_back(area.at(i));
    if (test_.pattern.all_start) {
      starters_ = peers_;
      if (!test_.mechanism.multicast || test_.loopback) return;
      for (Coord& at : starters_) at = beside(at, shape == Peers::column ? Side::east : Side::south);
    } else if (!all_but_itself && !test_.loopback) {
      starters_ = {tiles.at(tiles.size() - 1)};
    }
  }

  /// Starters take the peers in turn, each beginning with another.
  std::span<const Coord> peers_of(std::size_t starter, std::int64_t turn) const {
    if (test_.mechanism.multicast) return peers_;
    return {&peers_[(starter + turn) % peers_.size()], 1};
  }

  static Color outward(std::size_t starter) { return static_cast<Color>(2 * starter); }
  static Color homeward(std::size_t starter) { return outward(starter) + 1; }
  auto& groups_at(Coord at) { return listing_.pes[tiles.index(at)].groups; }

  /// Dimension order: network 0 goes east and then south, network 1 north and then west.
  Side next_hop(Coord at, Coord target) const {
    if (test_.network == 0) return at.x != target.x ? Side::east : Side::south;
    return at.y != target.y ? Side::north : Side::west;
  }

  /// Routes the colour's next words. If `delivered`, they go to the last target's core.
  void route(Color color, Coord source, std::span<const Coord> targets, std::int64_t words, bool delivered) {
    if (words == 0) return;
    std::map<std::int64_t, fabric::Step> tree{{tiles.index(source), {Side::core}}};
    for (const Coord target : targets) {
      for (Coord at = source; at != target;) {
        const Side link = next_hop(at, target);
        fabric::Step& step = tree[tiles.index(at)];
        step.to = step.to | fabric::Sides{link};
        at = {(beside(at, link).x + tiles.width) % tiles.width, (beside(at, link).y + tiles.height) % tiles.height};
        tree[tiles.index(at)].from = opposite(link);
      }
    }
    fabric::Step& end = tree[tiles.index(targets.back())];
    if (delivered) end.to = end.to | fabric::Sides{Side::core};
    for (const auto& [pe, step] : tree) {
      auto& steps = routes_[pe][color].steps;
      const bool goes_on = !steps.empty() && steps.back().from == step.from && steps.back().to == step.to;
      if (!goes_on) steps.push_back({step.from, step.to, 0});
      steps.back().words += words;
    }
  }

  void route_data(Color color, Coord source, std::span<const Coord> targets, std::int64_t turn) {
    const std::int64_t last_flit = turn + 1 == turns_ ? width_ : 0;
    route(color, source, targets, each_turn_ * words_ - last_flit, false);
    route(color, source, targets, last_flit, true);
  }

  void add_writes() {
    std::map<std::int64_t, std::vector<fabric::Op>> last_groups;
    for (std::size_t i = 0; i < starters_.size(); ++i) {
      for (std::int64_t turn = 0; turn < turns_; ++turn) route_data(outward(i), starters_[i], peers_of(i, turn), turn);
      groups_at(starters_[i]).assign(turns_ * each_turn_, {{.words = words_, .send = outward(i)}});
      const Coord last = peers_of(i, turns_ - 1).back();
      route(homeward(i), last, {&starters_[i], 1}, width_, true);
      last_groups[tiles.index(last)].push_back({.words = 1, .recv = outward(i), .send = homeward(i)});
      last_groups[tiles.index(starters_[i])].push_back({.words = 1, .recv = homeward(i)});
    }
    for (const auto& [pe, group] : last_groups) listing_.pes[pe].groups.push_back(group);
  }

  void add_reads() {
    const std::int64_t count = turns_ * each_turn_;
    for (std::int64_t read = 0; read < count + reads_ahead; ++read) {
      for (std::size_t i = 0; i < starters_.size(); ++i) {
        if (read < count) groups_at(starters_[i]).push_back({{.words = 1, .send = outward(i)}});
        if (read < reads_ahead) continue;
        auto& answers = groups_at(peers_of(i, (read - reads_ahead) / each_turn_).back());
        answers.push_back({{.words = 1, .recv = outward(i)}});
        answers.push_back({{.words = words_, .send = homeward(i)}});
      }
    }
    for (std::size_t i = 0; i < starters_.size(); ++i) {
      for (std::int64_t turn = 0; turn < turns_; ++turn) {
        route(outward(i), starters_[i], peers_of(i, turn), each_turn_ * width_, true);
        route_data(homeward(i), peers_of(i, turn).back(), {&starters_[i], 1}, turn);
      }
      groups_at(starters_[i]).push_back({{.words = 1, .recv = homeward(i)}});
    }
  }

  const TransferTest& test_;
  std::int64_t width_;
  std::int64_t words_;
  std::vector<Coord> starters_;
  std::vector<Coord> peers_;
  std::int64_t turns_ = 1;
  std::int64_t each_turn_ = 1;  ///< transfers
  fabric::Listing listing_{tiles};
  std::vector<std::map<Color, fabric::Route>> routes_;
};

}  // namespace

std::span<const TransferPattern> transfer_patterns() {
  static constexpr std::array table{
      TransferPattern{"one_to_one", Peers::one},
      TransferPattern{"one_from_one", Peers::one, true},
      TransferPattern{"one_to_row", Peers::row},
      TransferPattern{"one_to_column", Peers::column},
      TransferPattern{"one_to_all", Peers::square},
      TransferPattern{"one_from_all", Peers::square, true},
      TransferPattern{"row_to_row", Peers::row, false, true},
      TransferPattern{"column_to_column", Peers::column, false, true},
      TransferPattern{"all_to_all", Peers::square, false, true},
      TransferPattern{"all_from_all", Peers::square, true, true},
  };
  return table;
}

std::span<const TransferMechanism> transfer_mechanisms() {
  static constexpr std::array table{TransferMechanism{"unicast"}, TransferMechanism{"multicast_linked", true},
                                    TransferMechanism{"multicast", true}};
  return table;
}

std::vector<std::optional<Cycle>> simulate_transfers(std::span<const TransferTest> tests,
                                                     const fabric::Machine& machine) {
  const auto key = [](const TransferTest& test) {
    return std::tuple(test.pattern.name, test.mechanism.multicast, test.same_axis, test.loopback, test.peers,
                      test.network, test.transfers, test.bytes);
  };
  // Tests that differ only in what the model leaves out share the run of the first.
  std::map<decltype(key(tests[0])), std::int64_t> first;
  for (std::int64_t i = 0; i < std::ssize(tests); ++i) first.try_emplace(key(tests[i]), i);
  std::vector<std::optional<Cycle>> cycles(tests.size());
  sparse::for_each_index(std::ssize(tests), 1, [&](std::int64_t i) {
    if (first.at(key(tests[i])) != i) return;
    TransferProgram program(tests[i], fabric::Rules(machine));
    if (program.is_slow()) return;
    const fabric::Listing listing = program.finish();
    cycles[i] = fabric::simulate(fabric::ListedProgram(listing), tiles, machine, {.host = {.threads = 1}}).cycles();
  });
  for (std::size_t i = 0; i < tests.size(); ++i) cycles[i] = cycles[first.at(key(tests[i]))];
  return cycles;
}

}  // namespace wafersim::validation
