#include "fabric/region/shallow.hpp"

#include <algorithm>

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
  for (const Id sink : mover.sinks()) {
    const Cycle period = 2 * rules_[sink].latency;
    if (rules_[sink].keeps_pace() || period > Stride::longest_period || now - mover.last > period) continue;
    const std::uint32_t marks = moved_[id] >> (31 - period + (now - mover.last));
    if (marks % 2 == 1 && std::popcount(marks) == rules_[sink].depth) {
      return Stride::repeating(marks, static_cast<int>(period));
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
