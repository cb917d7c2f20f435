#include "fabric/region/shallow.hpp"

#include <algorithm>
#include <bit>

namespace wafersim::fabric {

void ShallowChannels::remember(Id id, const Mover& mover, Run moves) {
  if (id >= moved_.size()) moved_.resize(id + 1);
  std::uint32_t& moved = moved_[id];
  const Cycle last = moves.first + moves.stride.offset(moves.count - 1);
  moved = last - mover.last < 32 ? moved >> (last - mover.last) : 0;
  if (moves.count == mover.left) {
    moved = 0;
    return;
  }
  moves.pass(last - 32);
  moved |= moves.stride.marks() << (31 - (last - moves.first));
}

std::optional<Stride> ShallowChannels::stride_of(Id id, const Mover& mover, Cycle now) const {
  if (mover.paces_itself) return mover.stride;
  for (const Id sink : mover.sinks()) {
    const auto [latency, depth] = rules_[sink];
    const Cycle period = 2 * latency;
    const Cycle idle = now - mover.last;
    if (depth >= period || period > Stride::longest_period || idle > period) continue;
    if (period > Stride::longest_pattern) {
      if (std::countl_one(moved_[id]) == depth && depth - 1 + idle == period) return Stride::bursts(depth, period);
    } else if (const std::uint32_t marks = moved_[id] >> (31 - period + idle); marks % 2 == 1) {
      if (std::popcount(marks) == depth) return Stride::repeating(marks, period);
    }
  }
  return std::nullopt;
}

bool ShallowChannels::outpace(const Mover& mover, Stride stride) const {
  return std::ranges::all_of(mover.sinks(), [&](Id sink) {
    const ChannelRule& rule = rules_[sink];
    return rule.keeps_pace() || rule.depth * stride.period() > 2 * rule.latency * stride.beats();
  });
}

}  // namespace wafersim::fabric
