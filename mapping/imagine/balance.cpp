// Hill climbing on the sum, over the register files, of the square of the cycles for which each holds values.
#include <algorithm>
#include <span>
#include <utility>

#include "mapping/imagine/schedule.hpp"

namespace wafersim::imagine {
namespace {

constexpr int most_sweeps = 8;

class Balancer {
 public:
  Balancer(const Loop& loop, Schedule& schedule, const Architecture& architecture)
      : schedule_(schedule),
        architecture_(architecture),
        occupants_(schedule.interval * architecture.units(), -1),
        loads_(architecture.units() * fabric::imagine::unit_inputs),
        values_(loop.size()) {
    const auto uses = find_uses(loop);
    for (OpId id = 0; id < std::ssize(loop); ++id) {
      values_[id].first_occupant = schedule.slot(schedule.ops[id].time) * architecture.units();
      occupant(id, schedule.ops[id].unit) = id;
      const int ready = schedule.ops[id].time + architecture.latency(loop[id].action);
      for (const Use use : uses[id]) {
        const ir::Opcode opcode = loop[use.op].operation.opcode;
        // A select swaps by inverting its condition.
        const bool swaps = ir::info(opcode).commutative || opcode == ir::Opcode::select;
        values_[id].stays.push_back({use.op, loop[use.op].kind, swaps, swapped(input_of(use, loop, schedule), use.op),
                                     time_of(use, loop, schedule) - ready + 1});
        values_[use.op].operands.push_back(id);
      }
      recount(id);
    }
  }

  /// Tries each value in each file that could serve it. False if nothing improved.
  bool sweep() {
    const std::int64_t before = cost_;
    for (OpId value = 0; value < std::ssize(values_); ++value) {
      for (const UnitKind kind : {UnitKind::adder, UnitKind::multiplier, UnitKind::communicator}) {
        if (!std::ranges::contains(values_[value].stays, kind, &Stay::kind)) continue;
        for (int i = 0; i < 2 * architecture_.count(kind); ++i)
          try_gathering(value, architecture_.first(kind) + i / 2, i % 2);
      }
    }
    return cost_ < before;
  }

 private:
  struct Share {
    int file, cycles;
  };
  /// A use of a value, with all of it that no move changes.
  struct Stay {
    OpId user;
    UnitKind kind;
    bool swaps;
    int input;   ///< unless the user is swapped
    int cycles;  ///< from the value's arrival
  };

  /// Of an op.
  struct Value {
    std::vector<Stay> stays;
    std::vector<Share> shares;  ///< what it adds to the loads
    std::vector<Share> shares_before;
    std::vector<OpId> operands;
    int first_occupant = 0;      ///< of its slot
    std::int64_t recounted = 0;  ///< in this trial
  };

  int swapped(int input, OpId user) const { return schedule_.ops[user].swapped && input < 2 ? 1 - input : input; }

  /// The op on `unit` in the slot of op `id`; -1 if none.
  OpId& occupant(OpId id, int unit) { return occupants_[values_[id].first_occupant + unit]; }

  void charge(std::span<const Share> shares, int sign) {
    for (const auto [file, cycles] : shares) {
      cost_ -= loads_[file] * loads_[file];
      loads_[file] += sign * cycles;
      cost_ += loads_[file] * loads_[file];
    }
  }

  void recount(OpId id) {
    Value& value = values_[id];
    charge(value.shares, -1);
    value.shares.swap(value.shares_before);
    value.shares.clear();
    for (const Stay& stay : value.stays) {
      const int file = schedule_.ops[stay.user].unit * fabric::imagine::unit_inputs + swapped(stay.input, stay.user);
      auto share = std::ranges::find(value.shares, file, &Share::file);
      if (share == value.shares.end()) {
        value.shares.push_back({file, stay.cycles});
      } else {
        share->cycles = std::max(share->cycles, stay.cycles);
      }
    }
    charge(value.shares, 1);
  }

  /// Whatever was on the unit takes the op's place.
  void move(OpId id, int unit) {
    const int from = schedule_.ops[id].unit;
    std::swap(occupant(id, from), occupant(id, unit));
    if (const OpId other = occupant(id, from); other >= 0) schedule_.ops[other].unit = from;
    schedule_.ops[id].unit = unit;
  }

  /// Brings the value's uses to one input of one unit, as far as they can be, and undoes this unless it pays.
  void try_gathering(OpId value, int unit, int input) {
    const std::int64_t before = cost_;
    const UnitKind kind = architecture_.kind_of(unit);
    log_.clear();
    for (const Stay& stay : values_[value].stays) {
      const bool swaps = stay.swaps && swapped(stay.input, stay.user) == 1 - input;
      if (stay.kind != kind || (!swaps && schedule_.ops[stay.user].unit == unit)) continue;
      if (const OpId other = occupant(stay.user, unit); other >= 0) log_.emplace_back(other, schedule_.ops[other]);
      log_.emplace_back(stay.user, schedule_.ops[stay.user]);
      move(stay.user, unit);
      schedule_.ops[stay.user].swapped ^= swaps;
    }
    changed_.clear();
    ++trial_;
    for (const auto& [id, placement] : log_) {
      for (const OpId operand : values_[id].operands) {
        if (std::exchange(values_[operand].recounted, trial_) != trial_) recount(changed_.emplace_back(operand));
      }
    }
    if (cost_ >= before) undo();
  }

  void undo() {
    for (auto entry = log_.rbegin(); entry != log_.rend(); ++entry) {
      move(entry->first, entry->second.unit);
      schedule_.ops[entry->first] = entry->second;
    }
    for (const OpId id : changed_) {
      Value& value = values_[id];
      charge(value.shares, -1);
      value.shares.swap(value.shares_before);
      charge(value.shares, 1);
    }
  }

  Schedule& schedule_;
  const Architecture& architecture_;
  std::vector<OpId> occupants_;
  std::vector<std::int64_t> loads_;  ///< by file
  std::vector<Value> values_;
  std::int64_t cost_ = 0;
  std::int64_t trial_ = 0;
  std::vector<std::pair<OpId, Placement>> log_;  ///< of this trial
  std::vector<OpId> changed_;
};

}  // namespace

void balance_files(const Loop& loop, Schedule& schedule, const Architecture& architecture) {
  Balancer balancer(loop, schedule, architecture);
  for (int sweep = 0; sweep < most_sweeps && balancer.sweep();) ++sweep;
}

}  // namespace wafersim::imagine
