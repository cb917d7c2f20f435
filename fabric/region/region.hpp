// The PEs of one thread. docs/engine.md explains the method; in short:
//
// A mover announces its moves as a run, for as far as it can see or hope, and sleeps until the first one that the
// tokens announced to it do not cover. If it then cannot move, it retracts the rest, which its neighbours learn one
// latency later: in time for them to do the same. Moves that need only tokens already in hand, and no shared port,
// are certain and made at once, even ahead of the clock. So a train costs a few events a router however long it is,
// and a single word costs one.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "engine/calendar.hpp"
#include "engine/run.hpp"
#include "fabric/region/burst_log.hpp"
#include "fabric/region/findings.hpp"
#include "fabric/region/helpers.hpp"
#include "fabric/region/shallow.hpp"
#include "fabric/region/state.hpp"
#include "fabric/region/tiling.hpp"
#include "fabric/region/timeline_log.hpp"
#include "fabric/region/wires.hpp"
#include "fabric/result.hpp"

namespace wafersim::fabric {

/// What a region measured. Its PEs are in the tiling's order.
struct RegionReport {
  Totals totals;
  std::vector<Phase> phases;
  Activity activity;
  std::vector<Output> outputs;
  engine::LargeVector<PeCounters> pes;
  std::vector<Finding> findings;
};

class Region final : public engine::Part {
 public:
  /// Sets up the part's PEs and connects them.
  Region(const Program& program, const Rules& rules, const Tiling& tiling, int part, bool details);

  std::vector<int> neighbours() const override { return neighbours_; }
  Cycle next_event() const override { return started_ ? calendar_.next() : 0; }
  void receive(std::span<const std::byte> mail, engine::Outbox& outbox) override;
  void advance(Cycle until, engine::Outbox& outbox) override;
  double finished() const override {
    return static_cast<double>(finished_cores_) / std::max<double>(1, tiling_.size(part_));
  }

  const RouteTable& routes() const { return routes_; }
  std::span<const Site> sites() const { return sites_; }
  std::span<const CoreRecord> cores() const { return std::span(cores_).first(tiling_.size(part_)); }
  /// A detailed run calls this before it starts, and may read the logs once it has ended.
  void start_history(const HistoryOptions& options);
  const BurstLog& bursts() const { return bursts_; }
  const TimelineLog& timeline() const { return *timeline_; }
  /// The PE that has held the most memory, if that is more than the machine has.
  std::vector<Finding> memory_findings() const;
  /// Ends the region, once the run is over.
  RegionReport report();

 private:
  friend class Pe;
  friend class Setup;
  friend class Core;
  friend class Helpers;
  friend class Prefetcher;

  /// The stride that a mover can keep up, if a slower neighbour or a shallow sink sets it, and for how many moves that
  /// is known.
  struct Rhythm {
    Stride stride;
    std::int64_t moves = Run::longest;
    bool set_by_source = false;
    bool set_by_depth = false;
  };

  struct Sharer {
    Mover* mover;
    Cycle next = never;  ///< when it needs attention; the present if it could move
  };

  /// Where a channel crosses into another region.
  struct Border {
    std::uint64_t key;
    std::size_t neighbour;
  };

  enum class News : std::uint64_t { words, credits, fewer_words, fewer_credits, values };

  struct Letter {
    std::uint64_t key;
    Run run;
    News news;
  };

  // wiring.cpp
  void set_up_pes();
  void create_movers();
  void connect(Id pe);
  Id trace_channel(Id pe, Color color, Side side, ChannelRule rule);
  ChannelRule long_link(Id pe, Color color, Side link) const;
  void attach_reader(Id channel, Id pe, Color color, Side side);
  Id new_channel(ChannelRule rule);
  Id inject_channel(Id pe, Color color);
  Id eject_channel(Id pe, Color color) const;
  const ColorRoute* find_route(Id pe, Color color) const;
  Id& channel_slot(Id mover, Side side, bool input);

  // serve.cpp
  void serve_all(std::span<const Id> units);
  void serve(Id unit);
  Cycle drive_alone(Mover& mover);
  Cycle drive_core(Id unit);

  // moves.hpp
  void wake(Id unit, Cycle at);
  void alert(Id watcher, Cycle at);
  void announce(Tokens& tokens, Run run, News news);
  template <class Wires>
  void announce_moves(Wires wires, Run run);
  void count_until(CoreRecord& core, CoreState state, Cycle until);
  void record_moves(Mover& mover, Run moves);
  template <class Wires>
  void commit(Mover& mover, Wires wires, std::int64_t count);
  template <class Wires>
  Tokens* lacking(const Mover& mover, Wires wires, std::int64_t& in_hand);

  // runs.hpp
  void take_back(Tokens& tokens, Run run, News news);
  template <class Wires>
  void start_run(Mover& mover, Wires wires, Run run);
  template <class Wires>
  void end_run(Mover& mover, Wires wires);
  template <class Wires>
  void settle(Mover& mover, Wires wires);
  template <class Wires>
  void retract(Mover& mover, Wires wires);
  template <class Wires>
  Cycle between_moves(Mover& mover, Wires wires);
  template <class Wires>
  Rhythm rhythm_of(const Mover& mover, Wires wires);
  template <class Wires>
  Cycle next_check(Mover& mover, Wires wires, const Rhythm& rhythm);
  template <class Wires>
  Cycle flow(Mover& mover, Wires wires, std::int64_t in_hand, bool alone);
  template <class Wires>
  Cycle await(Mover& mover, Wires wires, Tokens& tokens);
  template <class Wires>
  Cycle drive_task(Mover& mover, Wires wires);
  Cycle check_run(Mover& mover);
  Cycle drive(Mover& mover);

  // steps.cpp
  void load_step(Mover& mover);
  void end_task(Mover& mover);

  // sharing.cpp
  Cycle drive_colors(Id unit);
  Cycle drive_sole_color(Mover& mover);
  Cycle drive_group(Id unit);
  Cycle drive_sharers();
  template <class Wires>
  Cycle examine(Mover& mover, Wires wires);
  Cycle examine(Mover& mover);
  template <class Wires>
  Cycle move_granted(Mover& mover, Wires wires, bool uncontested, bool alone);
  void arbitrate();
  bool start_turns();
  bool keep_gaps();
  Cycle next_turn_check(Mover& mover);

  // cores.cpp
  void queue_group(Id pe, std::span<const Op> group);
  void check_op(Id pe, const Op& op) const;
  void check_group(Id pe, std::span<const Op> group) const;
  void book_phase(const CoreRecord& core, int sign);
  void leave_phase(const CoreRecord& core);
  bool start_group(Id pe);
  void start_op(Mover& mover, const Op& op);
  Id new_op_mover();
  void release_movers(Id unit);
  Words& buffer(Id pe, Buffer buffer);
  void count_beats(CoreRecord& core, std::int64_t count, Stride stride, Cycle pace);
  static void hold(CoreRecord& core, std::int64_t bytes);

  // values.cpp
  void put_values(Id channel, Words&& words);
  void queue_values(Channel& channel, Words&& words);
  void put_values_slowly(Id channel, Words&& words);
  void join_values(Channel& channel, std::int64_t granule);
  Words take_values(Channel& channel, std::int64_t most, std::int64_t granule);
  void pull_values(Mover& mover) { mover.is_op() ? receive_values(mover) : relay_values(mover); }
  void relay_values(Mover& mover);
  void switch_values(Mover& mover);
  void receive_values(Mover& mover);
  void produce_values(Mover& mover);
  void apply_op(const Mover& mover, std::int64_t position, Words&& words);
  void deliver_values();

  // border.cpp
  Id border_channel(Id pe, Color color, Side side, ChannelRule rule, bool outgoing);
  engine::Bytes& post(const Tokens& tokens, News news, Run run);
  Id find_border(std::uint64_t key);

  // history.cpp
  void log_state(const CoreRecord& core, CoreState state, Cycle until);
  void log_beats(const CoreRecord& core, std::int64_t count, Stride stride, Cycle pace);
  void record_in_bursts(Mover& mover, Run moves);
  void log_moves(const Mover& mover, Cycle first, std::int64_t count, Cycle stride);

  // report.cpp
  void find_waits(std::vector<Finding>& findings);
  void find_leftovers(std::vector<Finding>& findings);

  AnyWires wires_of(const Mover& mover) { return {channels_.data(), mover}; }
  /// Whether a run at this stride could last. A mover whose sinks are too shallow moves as its tokens come.
  bool can_keep(const Mover& mover, Stride stride) const { return !shallow_ || shallow_->outpace(mover, stride); }
  Id id_of(const Mover& mover) const { return static_cast<Id>(&mover - movers_.data()); }
  /// A colour is told of tokens itself, and an op through its unit.
  Id watcher_of(const Mover& mover) const { return (mover.is_op() ? mover.unit : id_of(mover)) << watch::shift; }
  std::int64_t words_of(const Step& step) const { return step.words == endless ? endless : rules_.padded(step.words); }
  const Op& op_of(const Mover& mover) const { return ops_[id_of(mover) - first_op_]; }

  const Program& program_;
  const Rules rules_;
  const Tiling& tiling_;
  const int part_;
  const bool details_;
  const std::size_t state_words_;

  RouteTable routes_{rules_};
  engine::LargeVector<Site> sites_;
  engine::LargeVector<CoreRecord> cores_;
  /// The routers' movers, then one for each core from `first_op_`, then more for groups of several ops.
  engine::LargeVector<Mover> movers_;
  Id first_op_ = 0;
  Id spare_movers_ = no_id;
  engine::LargeVector<Op> ops_;
  /// Channel 0 is the source of whatever nothing feeds.
  engine::LargeVector<Channel> channels_;
  engine::LargeVector<Junction> junctions_;
  engine::LargeVector<Id> ramps_;  ///< the channels between each core and its router
  engine::LargeVector<Words> buffers_;
  engine::LargeVector<std::uint64_t> states_;
  engine::LargeVector<std::pair<Id, Id>> link_channels_;  ///< 4 × PE + side, and a channel that crosses that link
  std::vector<std::pair<Id, Port>> dead_ends_;            ///< channels that nothing reads
  std::map<std::pair<Id, Color>, Id> unrouted_;           ///< those of them that a core sends on

  std::optional<Helpers> helpers_;
  std::optional<ShallowChannels> shallow_;

  std::vector<int> neighbours_;
  std::vector<Border> borders_;
  std::unordered_map<std::uint64_t, Id> border_channels_;
  engine::Outbox* outbox_ = nullptr;

  engine::Calendar calendar_;
  Cycle now_ = 0;
  bool started_ = false;
  RunPool runs_;
  engine::QueuePool<Words> values_;
  engine::QueuePool<QueuedOp> queued_;
  std::vector<Id> awaiting_values_;  ///< movers whose source has new values
  std::vector<Sharer> sharers_;      ///< of the unit that is being served

  std::int64_t finished_cores_ = 0;
  RegionReport report_;
  BurstLog bursts_{0, 0};
  std::optional<TimelineLog> timeline_;
};

}  // namespace wafersim::fabric
