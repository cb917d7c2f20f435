// What a region does only in a detailed run: it feeds the activity over time, the timeline and the log of bursts.
#include "fabric/region/moves.hpp"

namespace wafersim::fabric {

void Region::start_history(const HistoryOptions& options) {
  timeline_.emplace(options.timeline, tiling_.mesh());
  bursts_ = BurstLog(cores_.size(), options.most_bursts);
  for (Id pe = 0; pe < cores_.size(); ++pe) cores_[pe].watched = timeline_->watches(sites_[pe].at);
}

void Region::log_state(const CoreRecord& core, CoreState state, Cycle until) {
  report_.activity.add(state, core.counted, until);
  if (core.watched) timeline_->add({sites_[&core - cores_.data()].at, core.counted, until, state, core.phase});
}

void Region::log_beats(const CoreRecord& core, std::int64_t count, Stride stride, Cycle pace) {
  report_.activity.add_beats(core.counted, count, stride, pace, core.stall);
  if (!core.watched) return;
  timeline_->add_beats(
      {sites_[&core - cores_.data()].at, core.counted, core.counted + pace, CoreState::active, core.phase}, count,
      stride.gap(), core.stall);
}

/// Books a core's unevenly spaced moves as the timeline and the log of bursts take them, a burst at a time.
void Region::record_in_bursts(Mover& mover, Run moves) {
  CoreRecord& core = cores_[mover.pe];
  while (moves.count != 0) {
    const Run burst{moves.first, std::min(moves.count, std::countr_one(moves.stride.marks()))};
    count_until(core, core.stall, burst.first);
    record_moves(mover, burst);
    moves.pass(mover.last);
  }
}

/// Called before the moves are booked. No wait of the core is counted between the first of them and now.
void Region::log_moves(const Mover& mover, Cycle first, std::int64_t count, Cycle stride) {
  if (helpers_ && (helpers_->is_helper(mover.pe) || helpers_->is_command(mover))) return;
  const Op& op = op_of(mover);
  const Color recv = op.recv == Color::none && mover.source != no_id ? BurstLog::dram_replies : op.recv;
  if (recv == Color::none && op.send == Color::none) return;
  if (op.send != Color::none && mover.sink_count == 0) {
    // A posted op hands over all its flits in its one move.
    count = rules_.flits(op.words) * op.passes;
    stride = 0;
  }
  if (count > INT32_MAX || first + count * stride > INT32_MAX) {
    bursts_ = BurstLog(0, 0);
    return;
  }
  const CoreRecord& core = cores_[mover.pe];
  const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
  // The gaps of an op that takes turns are filled by others.
  const Cycle gap = mover.lone ? std::max<Cycle>(0, stride - mover.pace) : 0;
  bursts_.add(mover.pe, id_of(mover) - first_op_, mover.last == -never,
              {narrow(first), narrow(core.counted - core.active - core.backpressure), narrow(core.backpressure),
               narrow(count), narrow(stride), narrow(core.stall == CoreState::starved ? gap : -gap), recv, op.send});
}

}  // namespace wafersim::fabric
