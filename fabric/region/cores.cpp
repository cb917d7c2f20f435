// The cores: queues their ops, checks them, and turns each group into movers when its time comes.
#include <algorithm>

#include "fabric/region/moves.hpp"
#include "fabric/region/refusal.hpp"

namespace wafersim::fabric {
namespace {

bool adds(const Op& op) { return op.recv != Color::none && op.load != Buffer::none; }

std::uint8_t ports_of(const Op& op) {
  return (op.recv != Color::none ? port::receive : 0) | (op.send != Color::none ? port::send : 0) |
         (op.is_compute || adds(op) ? port::alu : 0);
}

}  // namespace

Words& Region::buffer(Id pe, Buffer buffer) {
  const CoreRecord& core = cores_[pe];
  const auto number = static_cast<std::int32_t>(buffer);
  if (number < 0 || number >= core.buffers) {
    refuse_at(sites_[pe].at, "there is no buffer {}; the program has {} here", number, core.buffers);
  }
  return buffers_[core.first_buffer + number];
}

void Region::hold(CoreRecord& core, std::int64_t bytes) {
  core.memory += bytes;
  core.most_memory = std::max(core.most_memory, core.memory);
}

void Region::check_op(Id pe, const Op& op) const {
  const Coord at = sites_[pe].at;
  if (op.recv != Color::none) check_color(at, op.recv, rules_);
  if (op.send != Color::none) check_color(at, op.send, rules_);
  if (op.pace < 1 || op.pace > Stride::widest || op.passes < 1 || op.load_at < 0 || op.store_at < 0) {
    refuse_at(at, "an op's pace must be from 1 to {}, its passes from 1, and its offsets from 0", Stride::widest);
  }
  if (op.words < 1 || static_cast<double>(op.words) * op.passes * op.pace > most_moves) {
    refuse_at(at, "an op must take from 1 to {} words or cycles", most_moves);
  }
  if (op.is_compute && (ports_of(op) != port::alu || op.load != Buffer::none || op.store != Buffer::none)) {
    refuse_at(at, "a compute op uses no channel and no buffer");
  }
  if (op.sum == Sum::f64 && adds(op) && op.words % 2 != 0) refuse_at(at, "an fp64 sum needs an even number of words");
  if (op.load == op.store && op.load_at != op.store_at && std::abs(op.load_at - op.store_at) < op.words) {
    refuse_at(at, "an op stores over other words that it loads");
  }
}

void Region::check_group(Id pe, std::span<const Op> group) const {
  std::int64_t count = 0;
  for (const Op& op : group) {
    if (op.words == 0) continue;
    check_op(pe, op);
    ++count;
  }
  if (count <= 1) return;
  const Coord at = sites_[pe].at;
  if (rules_.group_size != 0 && count > rules_.group_size) {
    refuse_at(at, "a group of {} ops is larger than the {} of core.group_size", count, rules_.group_size);
  }
  for (const Op& op : group) {
    if (op.words == 0 || op.is_compute) continue;
    for (const Op& other : group) {
      if (&other == &op || other.words == 0) continue;
      if (op.recv != Color::none && op.recv == other.recv) {
        refuse_at(at, "two ops of a group receive on colour {}", index(op.recv));
      }
      if (op.send != Color::none && op.send == other.send) {
        refuse_at(at, "two ops of a group send on colour {}", index(op.send));
      }
      if (op.store != Buffer::none && (op.store == other.load || op.store == other.store)) {
        refuse_at(at, "an op of a group stores a buffer that another loads or stores");
      }
    }
  }
}

void Region::queue_group(Id pe, std::span<const Op> group) {
  check_group(pe, group);
  CoreRecord& core = cores_[pe];
  for (const Op& op : group) {
    if (op.words == 0) continue;
    QueuedOp& queued = queued_.push(core.queue);
    queued.op = op;
    queued.phase = core.queueing_phase;
    queued.ends_group = false;
  }
  if (!core.queue.empty()) queued_.back(core.queue).ends_group = true;
}

Id Region::new_op_mover() {
  if (spare_movers_ != no_id) return std::exchange(spare_movers_, movers_[spare_movers_].next);
  movers_.emplace_back();
  ops_.emplace_back();
  return static_cast<Id>(movers_.size() - 1);
}

/// Leaves a core's unit with only its first mover.
void Region::release_movers(Id unit) {
  while (movers_[unit].next != no_id) {
    const Id spare = movers_[unit].next;
    movers_[unit].next = std::exchange(movers_[spare].next, spare_movers_);
    spare_movers_ = spare;
  }
}

/// A phase's cycles are the cores' counters as they leave it, less those as they enter.
void Region::book_phase(const CoreRecord& core, int sign) {
  auto& cycles = report_.phases[core.phase].core_cycles;
  cycles[static_cast<int>(CoreState::active)] += sign * core.active;
  cycles[static_cast<int>(CoreState::backpressure)] += sign * core.backpressure;
  cycles[static_cast<int>(CoreState::starved)] += sign * (core.counted - core.active - core.backpressure);
}

void Region::leave_phase(const CoreRecord& core) {
  book_phase(core, 1);
  report_.phases[core.phase].end = std::max(report_.phases[core.phase].end, core.counted);
}

/// Starts the core's next group in the cycle after the last one ended. Returns false if there is none.
bool Region::start_group(Id pe) {
  CoreRecord& core = cores_[pe];
  const Id unit = first_op_ + pe;
  if (helpers_ && helpers_->is_helper(pe)) return helpers_->resume(pe);
  release_movers(unit);
  for (Core handle(*this, pe); core.queue.empty(); ++core.stage) {
    if (!core.resumable) {
      if (std::exchange(core.finished, true)) return false;
      ++finished_cores_;
      leave_phase(core);
      return false;
    }
    core.resumable = program_.resume(handle);
  }

  if (const std::uint8_t phase = queued_.front(core.queue).phase; phase != core.phase || core.counted == 0) {
    leave_phase(core);
    core.phase = phase;
    book_phase(core, -1);
    report_.phases[phase].start = std::min(report_.phases[phase].start, core.counted);
  }
  unsigned wanted = 0;
  unsigned shared = 0;
  Cycle under_way = core.counted;
  for (Id id = unit;;) {
    const QueuedOp queued = queued_.pop(core.queue);
    ++core.running;
    movers_[id].pe = pe;
    movers_[id].unit = unit;
    start_op(movers_[id], queued.op);
    shared |= wanted & movers_[id].ports;
    wanted |= movers_[id].ports;
    under_way = std::max(under_way, movers_[id].start);
    if (queued.ends_group) break;
    const Id next = new_op_mover();
    movers_[next].next = no_id;
    movers_[std::exchange(id, next)].next = next;
  }
  if (helpers_) shared = helpers_->extend_group(pe);
  for (Id id = unit; id != no_id; id = movers_[id].next) {
    movers_[id].ports &= shared;
    movers_[id].lone = core.running == 1;
  }
  count_until(core, CoreState::active, under_way);
  return true;
}

void Region::start_op(Mover& mover, const Op& op) {
  CoreRecord& core = cores_[mover.pe];
  ops_[id_of(mover) - first_op_] = op;
  mover.start = core.counted + (op.is_compute ? 0 : rules_.op_start);
  mover.last = -never;
  mover.left = (op.is_compute ? op.words : rules_.flits(op.words)) * op.passes;
  mover.pace = op.pace;
  mover.ports = ports_of(op);
  mover.lacks_credit = false;
  mover.source = no_id;
  mover.sink_count = 0;
  mover.values_left = 0;
  if ((mover.ports & port::alu) != 0) core.alu_cycles += mover.left * op.pace;
  if (op.is_compute) return;

  const std::int64_t words = op.words * op.passes;
  if (op.load != Buffer::none) {
    const std::int64_t size = buffer(mover.pe, op.load).size();
    if (op.load_at + op.words > size) {
      refuse_at(sites_[mover.pe].at, "an op loads {} words from word {} of buffer {}, which holds {}", op.words,
                op.load_at, static_cast<int>(op.load), size);
    }
    core.memory_words += words;
  }
  if (op.store != Buffer::none) {
    Words& stored = buffer(mover.pe, op.store);
    if (const std::int64_t more = op.store_at + op.words - stored.size(); more > 0) {
      hold(core, 4 * more);
      stored.resize(op.store_at + op.words);
    }
    core.memory_words += words;
  }
  if (op.send != Color::none) {
    const Id inject = inject_channel(mover.pe, op.send);
    mover.sink_ids[mover.sink_count++] = helpers_ ? helpers_->sink_for(inject) : inject;
    core.ramp_words += words;
  }
  if (op.recv == Color::none) return produce_values(mover);
  mover.source = eject_channel(mover.pe, op.recv);
  mover.values_left = mover.left * rules_.width;
  core.ramp_words += words;
}

/// Counts `count` moves with gaps between them, up to the end of the last.
void Region::count_beats(CoreRecord& core, std::int64_t count, Stride stride, Cycle pace) {
  const Cycle gaps = stride.offset(count - 1) - (count - 1) * pace;
  core.active += count * pace;
  if (core.stall == CoreState::backpressure) core.backpressure += gaps;
  if (details_) log_beats(core, count, stride, pace);
  core.counted += count * pace + gaps;
}

}  // namespace wafersim::fabric
