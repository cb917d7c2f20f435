#include "fabric/cgra/tiling.hpp"

#include <algorithm>
#include <array>

#include "engine/calendar.hpp"

namespace wafersim::fabric::cgra {
namespace {

/// A run of arrays. An event is an array that passes the message on.
class Relay final : public engine::Part {
 public:
  Relay(const Tiling& tiling, Crew crew, Flow flow, int part, std::span<Cycle> times)
      : tiling_(tiling),
        crew_(crew),
        flow_(flow),
        part_(part),
        first_(crew.first(part)),
        times_(times),
        awaited_(times.size()) {
    for (std::int64_t array = first_; array < first_ + std::ssize(times); ++array) {
      for (const Flow way : {Flow::outward, Flow::inward}) {
        for_each_next(array, way, [&](std::int64_t other) {
          awaited_[array - first_] += way == flow ? 0 : 1;
          if (crew.part_of(other) != part && place_of(other) == peers_.size()) peers_.push_back(crew.part_of(other));
        });
      }
      if (awaited_[array - first_] == 0) calendar_.schedule(times[array - first_], array);
    }
  }

  std::vector<int> neighbours() const override { return peers_; }
  Cycle next_event() const override { return calendar_.next(); }

  void receive(std::span<const std::byte> mail, engine::Outbox& /*outbox*/) override {
    for (engine::Unpacker reader(mail); !reader.done();) arrive(reader.read<Message>());
  }

  void advance(Cycle until, engine::Outbox& outbox) override {
    for (Cycle now = calendar_.next(); now < until; now = calendar_.next()) {
      for (const std::int64_t array : calendar_.take(now)) {
        for_each_next(array, flow_, [&](std::int64_t other) {
          const Message message{other, now + tiling_.hops(std::max(array, other)) * tiling_.link_latency};
          if (crew_.part_of(other) == part_) return arrive(message);
          engine::pack(outbox.to(place_of(other), message.time), message);
        });
      }
    }
  }

 private:
  struct Message {
    std::int64_t array;
    Cycle time;
  };

  template <class Visit>
  void for_each_next(std::int64_t array, Flow way, Visit visit) const {
    if (way == Flow::inward) {
      if (array != 0) visit(tiling_.parent(array));
      return;
    }
    const std::int64_t width = tiling_.grid.width;
    if ((array + 1) % width != 0 && array + 1 < crew_.arrays) visit(array + 1);
    if (array % width == 0 && array + width < crew_.arrays) visit(array + width);
  }

  std::size_t place_of(std::int64_t array) const {
    return std::ranges::find(peers_, crew_.part_of(array)) - peers_.begin();
  }

  void arrive(Message message) {
    Cycle& time = times_[message.array - first_];
    time = std::max(time, message.time);
    if (--awaited_[message.array - first_] == 0) calendar_.schedule(time, message.array);
  }

  const Tiling& tiling_;
  Crew crew_;
  Flow flow_;
  int part_;
  std::int64_t first_;
  std::span<Cycle> times_;
  std::vector<int> awaited_;
  std::vector<int> peers_;
  engine::Calendar calendar_;
};

}  // namespace

Tiling::Tiling(Mesh whole, const Array& array)
    : mesh(whole),
      shape(array.shape),
      grid{whole.width / shape.width, whole.height / shape.height},
      link_latency(array.link_latency),
      link_depth(array.link_depth) {
  if (grid.size() == 0) {
    refuse("a {}x{} mesh does not hold one {}x{} array", mesh.width, mesh.height, shape.width, shape.height);
  }
}

Coord Tiling::locate(std::int64_t array, Coord pe) const {
  const Coord tile = grid.at(array);
  return {tile.x * shape.width + pe.x, tile.y * shape.height + pe.y};
}

Cycle Tiling::train_cycles(std::int64_t flits) const {
  return (flits - 1) / link_depth * std::max(link_depth, 2 * link_latency) + (flits - 1) % link_depth;
}

engine::RunCost relay(const Tiling& tiling, std::int64_t arrays, Flow flow, std::span<Cycle> times,
                      const engine::Ranks& ranks) {
  Relay part(tiling, {arrays, ranks.size()}, flow, ranks.rank(), times);
  const Cycle lookahead = std::min(tiling.shape.width, tiling.shape.height) * tiling.link_latency;
  return engine::run(std::array<engine::Part*, 1>{&part}, lookahead, {ranks});
}

}  // namespace wafersim::fabric::cgra
