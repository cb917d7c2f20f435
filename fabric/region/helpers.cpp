#include "fabric/region/helpers.hpp"

#include <algorithm>
#include <array>

#include "fabric/region/moves.hpp"
#include "fabric/region/networks.hpp"

namespace wafersim::fabric {

Helpers::Helpers(Region& region) : region_(region), rules_(region.rules_), pes_(static_cast<Id>(region.sites_.size())) {
  for (Id pe = 0; pe < pes_ && rules_.transfer.start != 0; ++pe) {
    for (int network = 0; network < rules_.networks; ++network) {
      add_core(region_.sites_[pe].at);
      senders_.push_back({region_.new_channel({rules_.transfer.start, rules_.transfer.queue})});
    }
  }
  first_dram_ = static_cast<Id>(region_.cores_.size());
  for (Id pe = 0; pe < pes_ && rules_.spills(); ++pe) {
    if (const Coord at = region_.sites_[pe].at; at.x % rules_.dram.span == 0) {
      add_core(at);
      drams_.emplace_back(rules_.dram);
    }
    clients_.push_back({static_cast<Id>(drams_.size() - 1), region_.new_channel({1, 0})});
  }
}

/// A core that has been counted up to `never` adds nothing to any counter.
void Helpers::add_core(Coord at) {
  const auto core = static_cast<Id>(region_.cores_.size());
  region_.sites_.push_back({at});
  region_.cores_.push_back({.counted = never});
  region_.movers_.push_back({.unit = unit_of(core), .lone = false, .pe = core});
  region_.ops_.emplace_back();
}

Id Helpers::unit_of(Id core) const { return region_.first_op_ + core; }

/// Adds a mover to a unit, after its last.
Id Helpers::append_mover(Id last) {
  const Id id = region_.new_op_mover();
  Mover& before = region_.movers_[last];
  before.next = id;
  region_.movers_[id] = {.unit = before.unit, .lone = false, .pe = before.pe};
  return id;
}

/// Starts an op that has no channels, ports or values yet.
Mover& Helpers::start_mover(Id id, const Op& op, Cycle start) {
  Mover& mover = region_.movers_[id];
  mover = {.wake = mover.wake,
           .start = start,
           .unit = mover.unit,
           .lone = false,
           .left = rules_.flits(op.words) * op.passes,
           .next = mover.next,
           .pe = mover.pe};
  region_.ops_[id - region_.first_op_] = op;
  ++region_.cores_[mover.pe].running;
  return mover;
}

int Helpers::network_of(Id pe, Color color, int (*choose)(const ColorRoute&)) const {
  const ColorRoute* route = region_.find_route(pe, color);
  return rules_.networks == 1 || route == nullptr ? 0 : choose(*route);
}

bool Helpers::is_command(const Mover& mover) const {
  if (senders_.empty() || mover.sink_count == 0) return false;
  const auto own = std::span(senders_).subspan(mover.pe * rules_.networks, rules_.networks);
  return std::ranges::contains(own, mover.sink_ids[0], &Sender::commands);
}

Id Helpers::sink_for(Id inject) {
  if (senders_.empty()) return inject;
  const auto [entry, is_new] = staging_.try_emplace(inject);
  if (is_new) entry->second = region_.new_channel({rules_.transfer.start, 2 * rules_.transfer.start});
  return entry->second;
}

unsigned Helpers::extend_group(Id pe) {
  std::array<Color, 2> sent{Color::none, Color::none};
  unsigned wanted = 0;
  unsigned shared = 0;
  Id last = no_id;
  for (Id id = unit_of(pe); id != no_id; last = std::exchange(id, region_.movers_[id].next)) {
    Mover& mover = region_.movers_[id];
    const Op& op = region_.op_of(mover);
    const int out = network_of(pe, op.send, sending_network);
    const int in = network_of(pe, op.recv, receiving_network);
    mover.ports = (mover.ports & port::alu) | (mover.ports & port::send) << (out * port::count) |
                  (mover.ports & port::receive) << (in * port::count);
    if (op.send != Color::none && !senders_.empty()) {
      post(mover, sender_of(pe, out));
      sent[out] = op.send;
    }
    shared |= wanted & mover.ports;
    wanted |= mover.ports;
  }
  for (int network = 0; network < rules_.networks; ++network) {
    if (sent[network] == Color::none) continue;
    Sender& sender = sender_of(pe, network);
    transfers_.back(sender.transfers).ends_command = true;
    last = append_mover(last);
    Mover& command =
        start_mover(last, {.words = 1, .send = sent[network]}, region_.cores_[pe].counted + rules_.op_start);
    command.sink_ids[command.sink_count++] = sender.commands;
  }
  if (!clients_.empty()) request_spilled(pe, last);
  return shared;
}

/// The op's values go to the sender in any case. Of a posted op, a single move is left to the main core.
void Helpers::post(Mover& mover, Sender& sender) {
  const Op& op = region_.op_of(mover);
  const bool posted = op.recv == Color::none && op.store == Buffer::none && op.pace == 1;
  const Op forward{.words = op.words, .recv = op.send, .send = op.send, .passes = op.passes};
  transfers_.push(sender.transfers) = {forward, region_.inject_channel(mover.pe, op.send), posted};
  if (!posted) return;
  mover.left = 1;
  mover.sink_count = 0;
  mover.ports = 0;
}

Cycle Helpers::way_to_dram(Id pe) const {
  return (region_.sites_[pe].at.x % rules_.dram.span + 1) * rules_.link.latency;
}

void Helpers::request_spilled(Id pe, Id last) {
  const CoreRecord& core = region_.cores_[pe];
  Client& client = clients_[pe];
  const std::int64_t accessed = core.memory_words - std::exchange(client.memory_words, core.memory_words);
  const std::int64_t words = spilled_words(accessed, core.most_memory, rules_);
  if (words == 0) return;
  client.dram_words += words;
  DramTile& tile = drams_[client.tile];
  tile.request(pe, words, core.counted + way_to_dram(pe));
  region_.wake(unit_of(first_dram_ + client.tile), tile.next_page());
  start_mover(append_mover(last), {.words = 1}, core.counted).source = client.replies;
}

bool Helpers::resume(Id core) {
  if (core >= first_dram_) {
    serve_dram(core);
    return false;
  }
  Sender& sender = senders_[core - pes_];
  sender.awaits_command = !sender.awaits_command;
  sender.awaits_command ? await_command(core, sender) : start_transfers(core, sender);
  return true;
}

void Helpers::await_command(Id core, Sender& sender) {
  for (Id id = unit_of(core); id != no_id; id = region_.movers_[id].next) {
    sender.next_command = std::max(sender.next_command, region_.movers_[id].last + 1);
  }
  region_.release_movers(unit_of(core));
  start_mover(unit_of(core), {.words = 1}, sender.next_command).source = sender.commands;
}

void Helpers::start_transfers(Id core, Sender& sender) {
  sender.next_command = region_.movers_[unit_of(core)].last;
  for (Id id = unit_of(core);; id = append_mover(id)) {
    const Transfer transfer = transfers_.pop(sender.transfers);
    start_transfer(id, transfer, sender.next_command + rules_.transfer.header);
    sender.next_command += rules_.transfer.start;
    if (id != unit_of(core) || !transfer.ends_command) region_.movers_[id].ports = port::send;
    if (transfer.ends_command) return;
  }
}

void Helpers::start_transfer(Id id, const Transfer& transfer, Cycle start) {
  Mover& mover = start_mover(id, transfer.op, start);
  mover.sink_ids[mover.sink_count++] = transfer.inject;
  mover.source = staging_.at(transfer.inject);
  mover.values_left = mover.left * rules_.width;
  if (!transfer.posted) return;
  region_.pull_values(mover);
  mover.source = no_id;
}

void Helpers::serve_dram(Id core) {
  DramTile& tile = drams_[core - first_dram_];
  if (tile.next_page() == region_.now_) {
    if (const auto reply = tile.serve_page()) {
      const Cycle arrival = reply->done + rules_.dram.latency + way_to_dram(reply->client);
      region_.announce(region_.channels_[clients_[reply->client].replies].words, {arrival, 1}, Region::News::words);
    }
  }
  region_.wake(unit_of(core), tile.next_page());
}

void Helpers::retire(std::vector<Finding>& findings) {
  for (Id core = pes_; core < first_dram_; ++core) {
    for (Id id = unit_of(core); id != no_id; id = region_.movers_[id].next) {
      const Mover& mover = region_.movers_[id];
      // One that lacks a word only waits for its main core, which tells the rest.
      if (mover.left == 0 || !mover.lacks_credit) continue;
      findings.push_back(
          {Finding::Kind::awaits_credit, {region_.sites_[core].at, region_.op_of(mover).send}, mover.left});
    }
  }
  region_.sites_.resize(pes_);
  region_.cores_.resize(pes_);
}

}  // namespace wafersim::fabric
