// Movers that share ports: the colours of a router with links in common, or the ops of a group.
//
// A mover that finds its ports free announces a run like any other, and retracts it when a rival turns up. Rivals go a
// cycle at a time, longest-waiting first. When that makes them take turns and fill every cycle, it stays so for as long
// as each has its tokens by its turn, however early they come; so all announce runs whose stride is their number.
#include "fabric/region/runs.hpp"

namespace wafersim::fabric {

/// Returns `now_` if the mover could move now, given its ports.
template <class Wires>
[[gnu::always_inline]] inline Cycle Region::examine(Mover& mover, Wires wires) {
  if (mover.left == 0) return never;
  std::int64_t in_hand = 0;
  if (Tokens* tokens = lacking(mover, wires, in_hand)) return await(mover, wires, *tokens);
  return std::max(now_, mover.start);
}

Cycle Region::examine(Mover& mover) {
  return with_wires(channels_.data(), mover,
                    [&](auto wires) __attribute__((always_inline)) { return examine(mover, wires); });
}

/// Moves a mover that has been granted its ports for this cycle.
template <class Wires>
[[gnu::always_inline]] inline Cycle Region::move_granted(Mover& mover, Wires wires, bool uncontested, bool alone) {
  const auto more_is_coming = [&] {
    return !wires.has_source() || wires.source().words.ready > 1 || wires.source().words.next(runs_).count != 0;
  };
  if (uncontested && mover.pace == 1 && mover.left > 1 && more_is_coming()) {
    const Cycle next = flow(mover, wires, 1, alone && !mover.is_op());
    return next != now_ ? next : examine(mover);
  }
  if (mover.announced != 0) retract(mover, wires);
  commit(mover, wires, 1);
  return examine(mover);
}

/// When the announced tokens stop covering a mover that takes turns, or it has had its last.
Cycle Region::next_turn_check(Mover& mover) {
  std::int64_t covered = mover.announced;
  for_each_input(wires_of(mover), [&](Tokens& tokens) {
    tokens.watcher = watcher_of(mover) | watch::retracted;
    covered = std::min(covered, tokens.in_time(mover.start, mover.stride, runs_));
  });
  return mover.start +
         (covered < mover.announced ? mover.stride.offset(covered) : mover.stride.offset(covered - 1) + 1);
}

/// Looks after runs with gaps, which last only while nothing else happens. Returns whether turns go on as announced.
bool Region::keep_gaps() {
  int taking_turns = 0, resting = 0, contenders = 0;
  const Mover* moving = nullptr;
  for (const auto& [mover, next] : sharers_) {
    taking_turns += mover->takes_turns ? 1 : 0;
    resting += mover->announced != 0 && mover->start > now_ ? 1 : 0;
    contenders += next == now_ ? 1 : 0;
    if (next == now_) moving = mover;
  }
  if (contenders == 1 && moving->takes_turns && moving->stride == taking_turns) {
    for (auto& [mover, next] : sharers_) next = mover->takes_turns ? next_turn_check(*mover) : next;
    return true;
  }
  for (auto& [mover, next] : sharers_) {
    if (mover->announced == 0 || (mover->start == now_ && !mover->takes_turns)) continue;
    if (taking_turns == 0 && resting == 1 && contenders == 0) {
      next = between_moves(*mover, wires_of(*mover));
      if (next != now_) continue;
    } else {
      retract(*mover, wires_of(*mover));
    }
    next = examine(*mover);
  }
  return false;
}

/// If those that want to move have just gone round once on one port and can again, they announce their turns.
bool Region::start_turns() {
  const auto turns = static_cast<std::int32_t>(
      std::ranges::count_if(sharers_, [&](const Sharer& sharer) { return sharer.next < now_ + std::ssize(sharers_); }));
  if (turns < 2 || turns > 64) return false;
  std::uint64_t taken = 0;
  unsigned common_ports = ~0U;
  for (const auto& [mover, next] : sharers_) {
    if (next >= now_ + std::ssize(sharers_)) continue;
    const Cycle turn = mover->last + turns;
    bool can = turn >= now_ && next <= turn && mover->pace == 1 && mover->left > 2 && can_keep(*mover, turns);
    common_ports &= mover->ports;
    if (!can || common_ports == 0 || (taken >> (turn - now_) & 1) != 0) return false;
    taken |= std::uint64_t{1} << (turn - now_);
    if (mover->source != no_id) can = channels_[mover->source].words.in_time(turn, turns, runs_) > 1;
    for (const Id sink : mover->sinks()) can = can && channels_[sink].credits.in_time(turn, turns, runs_) > 0;
    if (!can) return false;
  }
  for (auto& [mover, next] : sharers_) {
    if (next >= now_ + std::ssize(sharers_)) continue;
    if (mover->announced != 0) retract(*mover, wires_of(*mover));
    start_run(
        *mover, wires_of(*mover),
        {mover->last + turns, static_cast<std::int32_t>(std::min<std::int64_t>(mover->left, Run::longest)), turns});
    mover->takes_turns = true;
    next = next_turn_check(*mover);
  }
  return true;
}

/// Lets those that could move now do so, longest-waiting first.
void Region::arbitrate() {
  unsigned wanted = 0;
  unsigned contested = 0;
  int contenders = 0;
  for (const auto& [mover, next] : sharers_) {
    if (next != now_) continue;
    ++contenders;
    contested |= wanted & mover->ports;
    wanted |= mover->ports;
  }
  if (contenders == 0 || (sharers_.size() > 1 && start_turns())) return;
  // An insertion sort: stable, which breaks ties by colour or place in the group, and quick for so few.
  for (std::size_t i = 1; i < sharers_.size() && contested != 0; ++i) {
    for (std::size_t j = i; j > 0 && sharers_[j].mover->last < sharers_[j - 1].mover->last; --j) {
      std::swap(sharers_[j], sharers_[j - 1]);
    }
  }
  unsigned claimed = 0;
  for (auto& [mover, next] : sharers_) {
    if (next != now_) continue;
    if ((mover->ports & claimed) != 0) {
      if (mover->announced != 0) retract(*mover, wires_of(*mover));
      next = now_ + 1;
    } else {
      claimed |= mover->ports;
      Mover& granted = *mover;
      next = with_wires(channels_.data(), granted, [&](auto wires) {
        return move_granted(granted, wires, (granted.ports & contested) == 0, contenders == 1);
      });
    }
  }
}

/// Drives the `sharers_`, whose past moves are settled.
Cycle Region::drive_sharers() {
  bool has_gaps = false;
  for (auto& [mover, next] : sharers_) {
    has_gaps = has_gaps || (mover->announced != 0 && mover->stride != 1);
    next = mover->announced != 0 && mover->start > now_ ? mover->start : examine(*mover);
  }
  if (!has_gaps || !keep_gaps()) arbitrate();
  Cycle earliest = never;
  for (const Sharer& sharer : sharers_) earliest = std::min(earliest, sharer.next);
  return earliest;
}

/// Drives a colour whose rivals are all asleep, and whose run, if it has one, leaves no gaps.
[[gnu::always_inline]] inline Cycle Region::drive_sole_color(Mover& mover) {
  if (mover.announced != 0) {
    if (const Cycle next = check_run(mover); next > now_) return next;
  }
  return with_wires(channels_.data(), mover, [&](auto wires) __attribute__((always_inline)) {
    const Cycle next = examine(mover, wires);
    return next == now_ ? move_granted(mover, wires, true, true) : next;
  });
}

/// A router may tie many colours together, so it looks only at those that have asked for attention.
Cycle Region::drive_colors(Id unit) {
  std::uint32_t& attention = movers_[unit].attention;
  if (attention != 0 && (attention & (attention - 1)) == 0) {
    Mover& mover = movers_[unit + std::countr_zero(attention)];
    if (mover.announced == 0 || mover.stride == 1) {
      const Cycle next = drive_sole_color(mover);
      if (next == never && mover.announced == 0) attention = 0;
      return next;
    }
  }
  sharers_.clear();
  const auto add = [&](Mover& mover) {
    if (mover.announced != 0) with_wires(channels_.data(), mover, [&](auto wires) { settle(mover, wires); });
    sharers_.push_back({&mover});
  };
  if (attention == all_attention) {
    for (Id id = unit; id != no_id; id = movers_[id].next) add(movers_[id]);
  } else {
    for (std::uint32_t rest = attention; rest != 0; rest &= rest - 1) add(movers_[unit + std::countr_zero(rest)]);
  }
  attention = 0;
  const Cycle earliest = drive_sharers();
  for (const auto& [mover, next] : sharers_) {
    if (next != never || mover->announced != 0) attention |= attention_bit(id_of(*mover) - unit);
  }
  return earliest;
}

Cycle Region::drive_group(Id unit) {
  sharers_.clear();
  Cycle earliest = never;
  for (Id id = unit; id != no_id; id = movers_[id].next) {
    if (movers_[id].left == 0) continue;
    if (movers_[id].ports == 0) {
      earliest = std::min(earliest, drive(movers_[id]));
    } else {
      sharers_.push_back({&movers_[id]});
    }
  }
  return sharers_.empty() ? earliest : std::min(earliest, drive_sharers());
}

}  // namespace wafersim::fabric
