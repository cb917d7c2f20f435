// The steps of a move, which are inline because a single word is little else. Functions that drive a mover return the
// cycle in which it next needs attention, or `never` if it will be told.
#pragma once

#include <algorithm>

#include "fabric/region/region.hpp"

namespace wafersim::fabric {

[[gnu::always_inline]] inline void Region::wake(Id unit, Cycle at) {
  if (at >= movers_[unit].wake) return;
  movers_[unit].wake = at;
  calendar_.schedule(at, unit);
}

/// Has a watcher look at its tokens in cycle `at`, or as soon after as it may move.
[[gnu::always_inline]] inline void Region::alert(Id watcher, Cycle at) {
  const Mover& mover = movers_[watcher];
  if (mover.lone) return wake(watcher, mover.announced == 0 ? std::max(at, mover.start) : at);
  movers_[mover.unit].attention |= attention_bit(watcher - mover.unit);
  wake(mover.unit, at);
}

[[gnu::always_inline]] inline void Region::announce(Tokens& tokens, Run run, News news) {
  if ((tokens.watcher & watch::remote) != 0) {
    post(tokens, news, run);
    return;
  }
  tokens.add(run, now_, runs_);
  if ((tokens.watcher & watch::added) != 0) alert(tokens.watcher >> watch::shift, run.first);
}

template <class Wires>
[[gnu::always_inline]] inline void Region::announce_moves(Wires wires, Run run) {
  if (wires.has_source()) {
    announce(wires.source().credits, {run.first + wires.source().latency, run.count, run.stride}, News::credits);
  }
  for_each_sink(wires, [&](Channel& sink) __attribute__((always_inline)) {
    sink.carried += run.count;
    announce(sink.words, {run.first + sink.latency, run.count, run.stride}, News::words);
  });
}

[[gnu::always_inline]] inline void Region::count_until(CoreRecord& core, CoreState state, Cycle until) {
  const Cycle cycles = until - core.counted;
  if (cycles <= 0) return;
  if (state == CoreState::active) core.active += cycles;
  if (state == CoreState::backpressure) core.backpressure += cycles;
  if (details_) log_state(core, state, until);
  core.counted = until;
}

/// Books moves that have taken their tokens.
[[gnu::always_inline]] inline void Region::record_moves(Mover& mover, Run moves) {
  const auto [first, count, stride] = moves;
  if (bursts_.complete() && mover.is_op()) log_moves(mover, first, count, stride.gap());
  if (shallow_) shallow_->remember(id_of(mover), mover, moves);
  mover.left -= count;
  mover.last = first + stride.offset(count - 1);
  if (mover.announced == 0) mover.start = mover.last + mover.pace;
  if (mover.is_op()) {
    CoreRecord& core = cores_[mover.pe];
    if (stride != mover.pace && mover.lone) count_beats(core, count, stride, mover.pace);
    count_until(core, CoreState::active, mover.last + mover.pace);
    if (mover.left == 0) --core.running;
  }
  if (mover.left == 0) end_task(mover);
}

/// Makes moves that are certain, as soon as the mover may.
template <class Wires>
[[gnu::always_inline]] inline void Region::commit(Mover& mover, Wires wires, std::int64_t count) {
  const Run moves{std::max(now_, mover.start), static_cast<std::int32_t>(count), mover.pace};
  for_each_input(wires, [&](Tokens& tokens) { tokens.ready -= count; });
  announce_moves(wires, moves);
  if (wires.has_source() && !wires.source().first_values.empty()) pull_values(mover);
  record_moves(mover, moves);
}

/// The first input, words before credits, that has no token now. If there is none, `in_hand` is how many moves the
/// tokens allow in one run.
template <class Wires>
[[gnu::always_inline]] inline Tokens* Region::lacking(const Mover& mover, Wires wires, std::int64_t& in_hand) {
  in_hand = std::min<std::int64_t>(mover.left, Run::longest);
  Tokens* looked_at = nullptr;
  const auto has_token = [&](Tokens& tokens) __attribute__((always_inline)) {
    looked_at = &tokens;
    tokens.catch_up(now_, runs_);
    in_hand = std::min(in_hand, tokens.ready);
    tokens.watcher &= ~watch::added;
    return tokens.ready != 0;
  };
  if (wires.has_source() && !has_token(wires.source().words)) return looked_at;
  return wires.all_sinks([&](Channel& sink) __attribute__((always_inline)) { return has_token(sink.credits); })
             ? nullptr
             : looked_at;
}

}  // namespace wafersim::fabric
