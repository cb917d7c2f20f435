// Channels whose depth is less than twice their latency. No credit is back sooner than two latencies after it was
// spent, so a mover that has spent all within that time can do no better than to repeat those moves for ever.
#pragma once

#include <optional>

#include "fabric/region/state.hpp"

namespace wafersim::fabric {

class ShallowChannels {
 public:
  /// Whether a machine has any.
  static bool occur(const Rules& rules) {
    return !(rules.link.keeps_pace() && rules.inject.keeps_pace() && rules.eject.keeps_pace());
  }

  /// Call it for every channel, in order.
  void add(ChannelRule rule) { rules_.push_back(rule); }

  /// Notes moves of a mover, before they are booked.
  void remember(Id id, const Mover& mover, Run moves);

  /// The stride from `now` on, if the mover's last moves have set it.
  std::optional<Stride> stride_of(Id id, const Mover& mover, Cycle now) const;

  /// Whether the mover's sinks could take more than this stride.
  bool outpace(const Mover& mover, Stride stride) const;

 private:
  engine::LargeVector<ChannelRule> rules_;
  /// For each mover, a bit for each of the 32 cycles that end with its last move, if it moved in this step or op.
  engine::LargeVector<std::uint32_t> moved_;
};

}  // namespace wafersim::fabric
