// The channels of a mover's current step or op. The code that drives movers is written once over this interface, and
// compiled again for each of the commonest shapes, where the compiler sees through its loops and tests.
#pragma once

#include "fabric/region/state.hpp"

namespace wafersim::fabric {

class AnyWires {
 public:
  AnyWires(Channel* channels, const Mover& mover) : channels_(channels), mover_(mover) {}

  bool has_source() const { return mover_.source != no_id; }
  Channel& source() const { return channels_[mover_.source]; }
  /// Visits the sinks until `test` fails, and returns whether it never did.
  template <class Test>
  [[gnu::always_inline]] bool all_sinks(Test test) const {
    for (const Id sink : mover_.sinks()) {
      if (!test(channels_[sink])) return false;
    }
    return true;
  }

 private:
  Channel* channels_;
  const Mover& mover_;
};

/// A source, and one sink or none.
template <bool has_sink>
class LineWires {
 public:
  LineWires(Channel* channels, const Mover& mover)
      : source_(&channels[mover.source]), sink_(has_sink ? &channels[mover.sink_ids[0]] : nullptr) {}

  static constexpr bool has_source() { return true; }
  Channel& source() const { return *source_; }
  template <class Test>
  [[gnu::always_inline]] bool all_sinks(Test test) const {
    return !has_sink || test(*sink_);
  }

 private:
  Channel* source_;
  Channel* sink_;
};

/// Calls `visit` with the mover's wires, which last until its step or op ends.
template <class Visit>
[[gnu::always_inline]] inline auto with_wires(Channel* channels, const Mover& mover, Visit visit) {
  if (mover.source != no_id && mover.sink_count == 1) return visit(LineWires<true>(channels, mover));
  if (mover.source != no_id && mover.sink_count == 0) return visit(LineWires<false>(channels, mover));
  return visit(AnyWires(channels, mover));
}

template <class Wires, class Visit>
[[gnu::always_inline]] inline void for_each_sink(const Wires& wires, Visit visit) {
  wires.all_sinks([&](Channel& sink) __attribute__((always_inline)) {
    visit(sink);
    return true;
  });
}

/// Visits the words of the source, and then the credits of each sink.
template <class Wires, class Visit>
[[gnu::always_inline]] inline void for_each_input(const Wires& wires, Visit visit) {
  if (wires.has_source()) visit(wires.source().words);
  for_each_sink(wires, [&](Channel& sink) __attribute__((always_inline)) { visit(sink.credits); });
}

}  // namespace wafersim::fabric
