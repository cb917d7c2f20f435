// The records that a region keeps in flat arrays. Their sizes make up the memory of a PE.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "fabric/activity.hpp"
#include "fabric/program.hpp"
#include "fabric/region/route_table.hpp"
#include "fabric/region/tokens.hpp"

namespace wafersim::fabric {

/// An index into one of a region's arrays.
using Id = std::uint32_t;
inline constexpr Id no_id = UINT32_MAX;

/// Tokens::watcher holds these flags below the id of a mover, or of a border if the consumer is in another region.
namespace watch {
inline constexpr Id added = 1;
inline constexpr Id retracted = 2;
inline constexpr Id remote = 4;
inline constexpr int shift = 3;
}  // namespace watch

/// The bits of a core's Mover::ports. Those of a second network lie `count` bits higher.
namespace port {
inline constexpr std::uint8_t receive = 1;
inline constexpr std::uint8_t send = 2;
inline constexpr std::uint8_t alu = 4;
inline constexpr int count = 3;
}  // namespace port

/// One colour's way from a mover to the next, over any routers between that only pass words on.
struct Channel {
  Tokens words;
  Tokens credits;
  Cycle latency = 0;
  std::int64_t carried = 0;  ///< flits announced
  /// Values do not depend on timing, so they travel on their own, as early as is convenient and never too late.
  Words first_values;
  engine::QueuePool<Words>::Queue more_values;
  /// The mover to call when values arrive, if it is in mid-run; or, with `skips`, the channel that they go on to.
  Id reader = no_id;

  static constexpr Id skips = Id{1} << 31;
  bool is_skipped() const { return reader != no_id && reader >= skips; }
};

/// A bit for each mover of a router's unit, by its distance from the first. Those too far share all bits.
inline constexpr std::uint32_t all_attention = UINT32_MAX;
constexpr std::uint32_t attention_bit(Id distance) {
  return distance < 31 ? std::uint32_t{1} << distance : all_attention;
}

/// A colour of a router, or an op of a core. A move takes a word from the source and a credit from each sink, and
/// gives back the opposite tokens. Movers that are served together form a unit, which goes by the id of its first.
struct Mover {
  Cycle wake = never;  ///< of the unit that this mover heads
  /// The first announced move that is not yet settled; with none, the earliest cycle for the next move.
  Cycle start = 0;
  std::int32_t announced = 0;
  Id unit = 0;
  std::uint32_t attention = all_attention;  ///< of a unit that this mover heads: the movers that are not asleep
  bool lone = true;  ///< the only mover of its unit. A neighbour that wakes it reads no further than here
  std::uint8_t sink_count = 0;
  std::uint8_t ports = 0;         ///< that a move claims, and another mover of the unit may want
  bool lacks_credit : 1 = false;  ///< whether a credit, rather than a word, is what it waits for
  bool takes_turns : 1 = false;   ///< its run interleaves with those of others on one port
  bool paces_itself : 1 = false;  ///< its run is as fast as a shallow sink allows, whatever its neighbours do
  Cycle last = -never;
  std::int64_t left = 0;  ///< moves of the current step or op, the announced included
  Stride stride = 1;      ///< of the announced moves
  std::int32_t pace = 1;  ///< the least stride
  Id next = no_id;        ///< in the unit
  Id source = no_id;
  std::array<Id, 5> sink_ids{};
  Id pe = 0;
  std::int64_t values_left = 0;  ///< words
  Id route = no_id;              ///< the rest is for routers
  Id step = 0;
  Id junction = no_id;
  std::uint32_t values_ahead = 0;  ///< steps whose values have all gone on; `values_left` is of the next

  bool is_op() const { return route == no_id; }
  std::span<const Id> sinks() const { return {sink_ids.data(), sink_count}; }
};

/// The channels on each side of a colour that has several steps.
struct Junction {
  std::array<Id, 5> in{};
  std::array<Id, 5> out{};
};

struct QueuedOp {
  Op op;
  std::uint8_t phase = 0;
  bool ends_group = true;
};

struct CoreRecord {
  Cycle counted = 0;  ///< every cycle before this is in a counter
  Cycle active = 0;
  Cycle backpressure = 0;
  std::int64_t stage = 0;
  std::int64_t memory = 0;
  std::int64_t most_memory = 0;
  std::int64_t ramp_words = 0;
  Cycle alu_cycles = 0;
  std::int64_t memory_words = 0;
  engine::QueuePool<QueuedOp>::Queue queue;
  Id first_buffer = 0;
  std::int32_t buffers = 0;
  std::int32_t running = 0;  ///< unfinished ops of the current group
  CoreState stall = CoreState::starved;
  std::uint8_t phase = 0;
  std::uint8_t queueing_phase = 0;
  bool resumable = true;
  bool finished = false;
  bool watched = false;  ///< by the timeline
};

struct Site {
  Coord at;
  RouteTable::Plan plan;
  Id first_mover = 0;
  Id first_ramp = 0;
  Sides foreign;  ///< links to other regions

  /// Whether the route vanishes into a longer channel, rather than having a mover.
  bool fuses(const ColorRoute& route) const { return route.passes && ((route.from | route.to) & foreign).empty(); }
};

/// One colour on one side of one router.
struct Port {
  Coord at;
  Color color = Color::none;
  Side side = Side::core;
};

}  // namespace wafersim::fabric
