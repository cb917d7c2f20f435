// The dense collectives that a solve's waves stand for.
#pragma once

#include <optional>

#include "kernels/sptrsv/layout.hpp"

namespace wafersim::kernels::sptrsv {

class Waves {
 public:
  Waves(const Arithmetic& arithmetic, const Tables& tables)
      : arithmetic_(arithmetic), tables_(tables), is_chain_(tables.collectives.broadcast.name == "chain") {}

  bool involve(fabric::Coord at) const { return !of(at, Axis::row).empty() || !of(at, Axis::column).empty(); }
  void route(fabric::Setup& pe) const;

  /// The axis of the PE's next wave, if that has a serial below `limit`.
  std::optional<Axis> next(fabric::Coord at, const Cursor& cursor, std::int32_t limit) const;

  /// Words from one number of a packet to the next.
  std::int64_t spacing(Axis axis) const {
    return axis == Axis::column && is_chain_ ? arithmetic_.stride() : arithmetic_.format.words();
  }

  /// Queues the ops of the next wave along `axis`. The PE brings `packet`, and zeros after it.
  void run(fabric::Core& core, Cursor& cursor, Axis axis, fabric::Words packet) const;

 private:
  const std::vector<Wave>& of(fabric::Coord at, Axis axis) const {
    return axis == Axis::row ? tables_.reduces[at.y] : tables_.broadcasts[at.x];
  }
  Collective dense(Axis axis, const Wave& wave) const;
  void run_chain(fabric::Core& core, const Wave& wave) const;

  const Arithmetic& arithmetic_;
  const Tables& tables_;
  bool is_chain_;
};

}  // namespace wafersim::kernels::sptrsv
