// Chooses units: for every instruction under the `auto` assignment, and for the dups that resolve interferences under
// all. It prefers a queue that stays in the order of use, and among those the unit that would finish first.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/time.hpp"
#include "mapping/scad/queues.hpp"

namespace wafersim::scad {

/// An operation that is about to be issued. Times are estimates, from the start of the block.
struct Request {
  Variable result;
  Cycle ready;  ///< when its operands and opcode can be at the unit
  Cycle latency;
  std::span<const Operand> operands;  ///< those that will have left their queues by then
  UnitId avoided = no_unit;
};

class Placer {
 public:
  Placer(const Demand& demand, const Queues& queues);

  /// Forgets the estimates of time.
  void start_block();
  /// A join wants its parameter on this unit: what becomes that parameter had best be made there.
  void set_home(Variable parameter, UnitId unit) {
    homes_[parameter] = unit;
    note_use(unit);
  }
  /// The unit will get `result` after the dups that are placed next; none once it has.
  void expect(UnitId unit, Variable result) {
    expected_ = {unit, result};
    if (unit != no_unit) note_use(unit);
  }

  /// The best processing unit. It has room for the result if any has.
  UnitId choose(const Request& request) const;

  /// Notes that the unit runs the operation.
  void occupy(UnitId unit, const Request& request);
  Cycle ready(Variable variable) const { return ready_[variable]; }

 private:
  void note_use(UnitId unit) { end_ = std::clamp<int>(unit + 2, end_, queues_.end()); }
  UnitId home_of(Variable variable) const;
  Cycle finish(UnitId unit, const Request& request) const;
  /// In cycles, what the place at the end of the unit's queue will cost later.
  Cycle disorder(UnitId unit, const Request& request, int empty_queues) const;

  const Demand& demand_;
  const Queues& queues_;
  std::vector<UnitId> homes_;
  std::vector<Cycle> ready_;
  std::vector<Cycle> started_, finished_;  ///< each unit's last operation
  std::pair<UnitId, Variable> expected_{no_unit, none};
  UnitId end_ = fabric::scad::first_pu + 1;  ///< the units that were never used are alike, so one stands for them all
};

}  // namespace wafersim::scad
