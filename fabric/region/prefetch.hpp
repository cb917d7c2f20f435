// On a large mesh, an event finds its PE cold. The records that it will need are fetched while earlier events are
// served, in rounds, since each names the next: the unit, its other movers, their channels, and what those point to.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "engine/prefetch.hpp"
#include "fabric/region/region.hpp"

namespace wafersim::fabric {

class Prefetcher {
 public:
  /// For the units of the present cycle. It runs the rounds that their first events have no earlier ones for.
  Prefetcher(const Region& region, std::span<const Id> units) : region_(region), units_(units) {
    const auto first = [&](std::size_t rounds) { return std::min(rounds * lead, units.size()); };
    for (std::size_t event = 0; event < first(4); ++event) fetch_head(event);
    for (std::size_t event = 0; event < first(3); ++event) fetch_unit(event);
    for (std::size_t event = 0; event < first(2); ++event) fetch_channels(event);
    for (std::size_t event = 0; event < first(1); ++event) fetch_beyond(event);
  }

  /// Call it before each event is served.
  [[gnu::always_inline]] void before(std::size_t event) {
    const std::size_t left = units_.size() - event;
    if (left > 4 * lead) fetch_head(event + 4 * lead);
    if (left > 3 * lead) fetch_unit(event + 3 * lead);
    if (left > 2 * lead) fetch_channels(event + 2 * lead);
    if (left > lead) fetch_beyond(event + lead);
  }

 private:
  static constexpr std::size_t lead = 2;  ///< events between two rounds

  /// The first movers that an event will look at.
  struct Due {
    std::uint32_t count;
    std::array<Id, 3> movers;
  };

  Due& due_in(std::size_t event) { return due_[event % due_.size()]; }

  template <class Visit>
  [[gnu::always_inline]] void for_each(const Due& due, Visit visit) const {
    for (std::uint32_t i = 0; i < due.count; ++i) visit(region_.movers_[due.movers[i]]);
  }

  void fetch_head(std::size_t event) const { engine::prefetch(region_.movers_[units_[event]]); }
  [[gnu::always_inline]] void fetch_channels(std::size_t event) {
    for_each(due_in(event), [this](const Mover& mover) __attribute__((always_inline)) { fetch_channels(mover); });
  }
  [[gnu::always_inline]] void fetch_beyond(std::size_t event) {
    for_each(due_in(event), [this](const Mover& mover) __attribute__((always_inline)) { fetch_beyond(mover); });
  }

  [[gnu::always_inline]] void fetch_unit(std::size_t event) {
    const Id unit = units_[event];
    Due& due = due_in(event);
    const Mover& head = region_.movers_[unit];
    due = {head.wake == region_.now_ ? 1U : 0U, {unit}};
    if (due.count == 0) return;
    if (head.is_op()) {
      engine::prefetch(region_.cores_[head.pe]);
      engine::prefetch(region_.ops_[head.pe]);
      engine::prefetch(region_.sites_[head.pe]);
    }
    if (head.lone) return;
    if (head.is_op() || head.attention == all_attention) {
      if (head.next != no_id) due.movers[due.count++] = head.next;
    } else {
      due.count = 0;
      for (std::uint32_t rest = head.attention; rest != 0 && due.count < due.movers.size(); rest &= rest - 1) {
        due.movers[due.count++] = unit + std::countr_zero(rest);
      }
    }
    for_each(due, [](const Mover& mover) { engine::prefetch(mover); });
  }

  [[gnu::always_inline]] void fetch_channels(const Mover& mover) const {
    if (mover.source != no_id) engine::prefetch(region_.channels_[mover.source]);
    for (const Id sink : mover.sinks()) engine::prefetch(region_.channels_[sink]);
    if (mover.junction != no_id) {
      engine::prefetch(region_.junctions_[mover.junction]);
      engine::prefetch_line(&region_.routes_.route(mover.route));
      engine::prefetch_line(&region_.routes_.step(mover.step) + 1);
    }
    if (!mover.is_op()) return;
    const CoreRecord& core = region_.cores_[mover.pe];
    engine::prefetch_line(region_.buffers_.data() + core.first_buffer);
    engine::prefetch_line(region_.buffers_.data() + core.first_buffer + core.buffers - 1);
    engine::prefetch_line(region_.ramps_.data() + region_.sites_[mover.pe].first_ramp);
    engine::prefetch_line(region_.states_.data() + mover.pe * region_.state_words_);
    region_.queued_.prefetch(core.queue);
  }

  [[gnu::always_inline]] void fetch_beyond(const Mover& mover) const {
    const auto fetch_ends = [&](const Tokens& taken, const Tokens& given) __attribute__((always_inline)) {
      if (!taken.older.empty()) region_.runs_.prefetch(taken.older);
      if ((given.watcher & (watch::added | watch::retracted)) == 0) return;
      const Mover& watcher = region_.movers_[given.watcher >> watch::shift];
      engine::prefetch_line(&watcher.wake);
      engine::prefetch_line(&watcher.lone);
    };
    if (mover.source != no_id) {
      const Channel& source = region_.channels_[mover.source];
      fetch_ends(source.words, source.credits);
      source.first_values.prefetch();
    }
    for (const Id sink : mover.sinks()) fetch_ends(region_.channels_[sink].credits, region_.channels_[sink].words);
    if (!mover.is_op()) return;
    const Buffer loaded = region_.op_of(mover).load;
    if (loaded != Buffer::none)
      region_.buffers_[region_.cores_[mover.pe].first_buffer + static_cast<int>(loaded)].prefetch();
  }

  const Region& region_;
  std::span<const Id> units_;
  std::array<Due, 4 * lead> due_;
};

}  // namespace wafersim::fabric
