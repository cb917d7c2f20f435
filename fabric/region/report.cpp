// The end of a region: its counters, and whatever was left unfinished.
#include <algorithm>

#include "fabric/region/runs.hpp"

namespace wafersim::fabric {

std::vector<Finding> Region::memory_findings() const {
  if (rules_.memory == 0 || cores_.empty()) return {};
  Finding worst;
  for (Id pe = 0; pe < cores_.size(); ++pe) {
    if (cores_[pe].most_memory < worst.amount) continue;
    const Mesh mesh = tiling_.mesh();
    if (cores_[pe].most_memory > worst.amount || mesh.index(sites_[pe].at) < mesh.index(worst.port.at)) {
      worst = {Finding::Kind::memory, {sites_[pe].at}, cores_[pe].most_memory};
    }
  }
  if (worst.amount <= rules_.memory) return {};
  return {worst};
}

void Region::find_waits(std::vector<Finding>& findings) {
  for (Id pe = 0; pe < cores_.size(); ++pe) {
    for (Id id = first_op_ + pe; id != no_id && cores_[pe].running != 0; id = movers_[id].next) {
      const Mover& mover = movers_[id];
      if (mover.left == 0) continue;
      const Op& op = op_of(mover);
      findings.push_back({mover.lacks_credit ? Finding::Kind::awaits_credit : Finding::Kind::awaits_word,
                          {sites_[pe].at, mover.lacks_credit ? op.send : op.recv},
                          mover.left});
    }
  }
}

/// Names the places where words have come to rest, but not those where they only queue up behind others.
void Region::find_leftovers(std::vector<Finding>& findings) {
  const auto look = [&](Finding::Kind kind, Id channel, const Port& port) {
    if (channels_[channel].words.ready != 0) findings.push_back({kind, port});
  };
  for (const auto& [channel, port] : dead_ends_) look(Finding::Kind::not_routed, channel, port);
  for (Id id = 0; id < first_op_; ++id) {
    const Mover& mover = movers_[id];
    const ColorRoute& route = routes_.route(mover.route);
    route.from.for_each([&](Side side) {
      const Id channel = channel_slot(id, side, true);
      if (mover.left != 0 && channel == mover.source) return;
      look(Finding::Kind::not_routed, channel, {sites_[mover.pe].at, route.color, side});
    });
  }
  for (Id pe = 0; pe < sites_.size(); ++pe) {
    for (const ColorRoute& route : routes_[sites_[pe].plan]) {
      if (!route.to.has(Side::core)) continue;
      const Id channel = eject_channel(pe, route.color);
      bool being_received = false;
      for (Id id = first_op_ + pe; id != no_id; id = movers_[id].next) {
        being_received = being_received || (movers_[id].left != 0 && movers_[id].source == channel);
      }
      if (!being_received) look(Finding::Kind::not_received, channel, {sites_[pe].at, route.color});
    }
  }
}

RegionReport Region::report() {
  now_ = never;
  for (Id id = 0; id < first_op_; ++id) {
    if (movers_[id].announced != 0) settle(movers_[id], wires_of(movers_[id]));
  }
  bool words_left = false;
  for (Channel& channel : channels_) {
    channel.words.catch_up(now_, runs_);
    words_left = words_left || channel.words.ready != 0;
  }
  report_.findings = memory_findings();
  if (helpers_) helpers_->retire(report_.findings);
  if (finished_cores_ != std::ssize(cores_)) find_waits(report_.findings);
  if (words_left) find_leftovers(report_.findings);

  // Make room for the counters.
  movers_ = decltype(movers_)();
  ops_ = decltype(ops_)();
  bursts_ = BurstLog(0, 0);
  buffers_ = decltype(buffers_)();
  engine::LargeVector<std::int64_t> link_words(4 * sites_.size());
  for (const auto& [link, channel] : link_channels_) link_words[link] += channels_[channel].carried * rules_.width;
  if (details_) report_.pes.reserve(sites_.size());
  for (Id pe = 0; pe < sites_.size(); ++pe) {
    const CoreRecord& core = cores_[pe];
    PeCounters counters{.finish = core.counted,
                        .active = core.active,
                        .backpressure = core.backpressure,
                        .starved = core.counted - core.active - core.backpressure,
                        .memory = core.most_memory,
                        .ramp_words = core.ramp_words,
                        .alu_cycles = core.alu_cycles,
                        .memory_words = core.memory_words,
                        .dram_words = helpers_ ? helpers_->dram_words(pe) : 0};
    std::copy_n(link_words.begin() + 4 * std::ptrdiff_t{pe}, 4, counters.link_words.begin());
    report_.totals.add(tiling_.mesh().index(sites_[pe].at), counters);
    if (details_) report_.pes.push_back(counters);
  }
  return std::move(report_);
}

}  // namespace wafersim::fabric
