// The life of a run: announcing it, checking it, and settling or retracting it.
#pragma once

#include <algorithm>

#include "fabric/region/moves.hpp"

namespace wafersim::fabric {

/// `run` gives the number of tokens, and the first cycle in which their absence can show.
inline void Region::take_back(Tokens& tokens, Run run, News news) {
  if ((tokens.watcher & watch::remote) != 0) {
    post(tokens, news, run);
    return;
  }
  tokens.retract(run.count);
  if ((tokens.watcher & watch::retracted) != 0) alert(tokens.watcher >> watch::shift, run.first);
}

template <class Wires>
[[gnu::always_inline]] inline void Region::start_run(Mover& mover, Wires wires, Run run) {
  mover.start = run.first;
  mover.announced = run.count;
  mover.stride = run.stride;
  announce_moves(wires, run);
  if (!wires.has_source()) return;
  if (!wires.source().first_values.empty()) pull_values(mover);
  if (Channel& source = wires.source(); !source.is_skipped()) source.reader = id_of(mover);
}

template <class Wires>
[[gnu::always_inline]] inline void Region::end_run(Mover& mover, Wires wires) {
  mover.announced = 0;
  mover.takes_turns = false;
  mover.paces_itself = false;
  for_each_input(wires, [](Tokens& tokens) { tokens.watcher = 0; });
  if (wires.has_source() && !wires.source().is_skipped()) wires.source().reader = no_id;
}

/// Books the announced moves that now lie in the past.
template <class Wires>
void Region::settle(Mover& mover, Wires wires) {
  Run run{mover.start, mover.announced, mover.stride};
  const Run moves{mover.start, run.pass(now_ - 1), mover.stride};
  if (moves.count == 0) return;
  for_each_input(wires, [&](Tokens& tokens) {
    tokens.catch_up(now_, runs_);
    tokens.ready -= moves.count;
  });
  mover.start = run.first;
  mover.announced = run.count;
  mover.stride = run.stride;
  if (run.count == 0) end_run(mover, wires);
  const auto is_logged = [&] { return mover.is_op() && (bursts_.complete() || cores_[mover.pe].watched); };
  if (!moves.stride.is_even() && is_logged()) return record_in_bursts(mover, moves);
  record_moves(mover, moves);
}

/// Takes back the announced moves, none of which lies in the past.
template <class Wires>
void Region::retract(Mover& mover, Wires wires) {
  if (wires.has_source()) {
    Channel& source = wires.source();
    take_back(source.credits, {now_ + source.latency, mover.announced}, News::fewer_credits);
  }
  for_each_sink(wires, [&](Channel& sink) {
    sink.carried -= mover.announced;
    take_back(sink.words, {now_ + sink.latency, mover.announced}, News::fewer_words);
  });
  end_run(mover, wires);
  mover.start = mover.last + mover.pace;
}

/// For a mover that is disturbed between two announced moves. Returns `now_` if it had to retract them.
template <class Wires>
Cycle Region::between_moves(Mover& mover, Wires wires) {
  if (mover.stride == mover.pace) return mover.start;
  Cycle possible = std::max(now_, mover.last + mover.pace);
  for_each_input(wires, [&](Tokens& tokens) {
    tokens.catch_up(now_, runs_);
    if (tokens.ready == 0) possible = std::max(possible, tokens.next_arrival(runs_));
  });
  if (possible != mover.start && !mover.paces_itself) {
    retract(mover, wires);
    return now_;
  }
  mover.lacks_credit = !wires.has_source() || wires.source().words.ready != 0;
  if (mover.lacks_credit || !mover.is_op()) return mover.start;
  // The core's wait changes its kind when the word comes.
  wires.source().words.watcher |= watch::added;
  return std::min(mover.start, wires.source().words.next_arrival(runs_));
}

template <class Wires>
[[gnu::always_inline]] inline Region::Rhythm Region::rhythm_of(const Mover& mover, Wires wires) {
  Rhythm rhythm{mover.pace};
  bool is_source = wires.has_source();
  for_each_input(wires, [&](const Tokens& tokens) __attribute__((always_inline)) {
    const Run& run = tokens.next(runs_);
    if (tokens.ready == 1 && run.count > 1 && run.stride != mover.pace && (run.stride.is_even() || mover.pace == 1)) {
      const Stride stride = run.stride.before();
      if (stride.slower_than(rhythm.stride) && run.first == now_ + stride.offset(1)) {
        rhythm = {stride, std::int64_t{run.count} + 1, is_source};
      }
    }
    is_source = false;
  });
  if (!shallow_ || mover.pace != 1) return rhythm;
  const std::optional<Stride> own = shallow_->stride_of(id_of(mover), mover, now_);
  if (!own) return rhythm;
  // If the words keep the same time, a core's gaps count as starved.
  if (!mover.is_op() || !rhythm.set_by_source || rhythm.stride != *own) rhythm = {*own};
  rhythm.set_by_depth = true;
  return rhythm;
}

/// When the announced tokens stop covering the mover's announced run.
template <class Wires>
Cycle Region::next_check(Mover& mover, Wires wires, const Rhythm& rhythm) {
  const Id watcher = watcher_of(mover) | watch::retracted;
  std::int64_t covered = std::min<std::int64_t>(mover.announced, rhythm.moves);
  for_each_sink(wires, [&](Channel& sink) {
    sink.credits.watcher = watcher;
    covered = std::min(covered, sink.credits.in_time(mover.start, mover.stride, runs_));
  });
  mover.lacks_credit = !rhythm.set_by_source;
  if (wires.has_source()) {
    Tokens& words = wires.source().words;
    words.watcher = watcher;
    // A core's gaps all count as backpressure only if each word is there before the gap begins.
    const bool early = mover.is_op() && mover.lacks_credit && mover.stride != mover.pace;
    const Stride need = early ? mover.stride.before() : mover.stride;
    covered = std::min(covered, words.in_time(mover.start - (early ? need.offset(1) - mover.pace : 0), need, runs_));
    const bool uses_all = words.older.empty() && words.ready + words.newest.count == covered;
    if (!mover.is_op() && covered == mover.announced && covered < mover.left && uses_all) {
      // Nothing follows the end of this run, so it can be settled when more words come.
      words.watcher |= watch::added;
      return never;
    }
  }
  return mover.start + mover.stride.offset(covered - 1) + mover.pace;
}

/// For a mover that moves now. Returns `now_` if it made certain moves, and should be driven again. Only one that is
/// `alone` in its unit may leave gaps: others might fill them, or a core's counters would not be linear in time.
template <class Wires>
Cycle Region::flow(Mover& mover, Wires wires, std::int64_t in_hand, bool alone) {
  const Rhythm rhythm = alone ? rhythm_of(mover, wires) : Rhythm{mover.pace};
  if (mover.announced != 0) {
    mover.paces_itself = rhythm.set_by_depth;
    if (rhythm.stride == mover.stride) return next_check(mover, wires, rhythm);
    retract(mover, wires);
  }
  if (!rhythm.set_by_depth && !can_keep(mover, rhythm.stride)) {
    commit(mover, wires, in_hand);
    return now_;
  }
  const std::int64_t most = std::min<std::int64_t>(mover.left, Run::longest);
  const std::int64_t words = !wires.has_source() ? most : wires.source().words.in_time(now_, rhythm.stride, runs_);
  // One that is already under way hopes for words that are not announced yet. Otherwise the end of a stall would
  // creep up a long train a buffer at a time.
  const bool under_way = now_ == mover.last + rhythm.stride.before().offset(1);
  const bool held_back = wires.has_source() && (wires.source().credits.watcher & watch::added) != 0;
  const std::int64_t count = (under_way || held_back) && words > 1 ? most : std::min({most, words, rhythm.moves});
  // Credits that come one by one would have each run retracted after its first move.
  const auto has_second = [&](const Channel& sink) { return sink.credits.in_time(now_, mover.pace, runs_) > 1; };
  if (rhythm.stride == mover.pace && (count <= in_hand || !(under_way || wires.all_sinks(has_second)))) {
    commit(mover, wires, in_hand);
    return now_;
  }
  start_run(mover, wires, {now_, static_cast<std::int32_t>(count), rhythm.stride});
  mover.paces_itself = rhythm.set_by_depth;
  return next_check(mover, wires, rhythm);
}

template <class Wires>
[[gnu::always_inline]] inline Cycle Region::await(Mover& mover, Wires wires, Tokens& tokens) {
  if (mover.announced != 0) retract(mover, wires);
  mover.lacks_credit = !wires.has_source() || &tokens != &wires.source().words;
  tokens.watcher = watcher_of(mover) | watch::added;
  return std::max(tokens.next_arrival(runs_), mover.start);
}

/// Drives a mover that has its ports to itself through one step or op. Returns `now_` if it should be driven again.
template <class Wires>
[[gnu::always_inline]] inline Cycle Region::drive_task(Mover& mover, Wires wires) {
  std::int64_t in_hand = 0;
  if (Tokens* tokens = lacking(mover, wires, in_hand)) return await(mover, wires, *tokens);
  const bool completes = in_hand == mover.left;
  const bool nothing_follows = wires.has_source() && wires.source().words.ready == in_hand &&
                               wires.source().words.next(runs_).count == 0 && (in_hand == 1 || now_ != mover.last + 1);
  if (mover.announced != 0 || !(completes || nothing_follows)) {
    return mover.start > now_ ? mover.start : flow(mover, wires, in_hand, mover.lone);
  }
  commit(mover, wires, in_hand);
  return nothing_follows && !completes ? await(mover, wires, wires.source().words) : now_;
}

/// Settles a run, unless it turns out to be covered by now, as most do. Returns `now_` if it was settled.
[[gnu::always_inline]] inline Cycle Region::check_run(Mover& mover) {
  return with_wires(channels_.data(), mover, [&](auto wires) __attribute__((always_inline)) {
    if (mover.stride == mover.pace && now_ < mover.start + Cycle{mover.announced} * mover.pace) {
      if (const Cycle next = next_check(mover, wires, {mover.pace}); next > now_) return next;
    }
    settle(mover, wires);
    return now_;
  });
}

[[gnu::always_inline]] inline Cycle Region::drive(Mover& mover) {
  Cycle next = mover.announced != 0 && mover.start > now_ ? between_moves(mover, wires_of(mover)) : now_;
  while (next == now_) {
    if (mover.left == 0) return never;
    next = with_wires(channels_.data(), mover,
                      [&](auto wires) __attribute__((always_inline)) { return drive_task(mover, wires); });
  }
  return next;
}

}  // namespace wafersim::fabric
