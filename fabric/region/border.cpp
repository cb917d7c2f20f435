// Links between regions. Each end keeps its own copy of the channel, and mails what it would tell the other end.
#include <algorithm>

#include "fabric/region/runs.hpp"

namespace wafersim::fabric {
namespace {

/// Both ends know a channel by the port at which its words arrive.
std::uint64_t key_of(Mesh mesh, const Port& port) {
  return (mesh.index(port.at) * 4 + index(port.side)) << 8 | index(port.color);
}

Port port_of(Mesh mesh, std::uint64_t key) {
  return {mesh.at(static_cast<std::int64_t>(key >> 10)), static_cast<Color>(key & 255),
          static_cast<Side>(key >> 8 & 3)};
}

}  // namespace

/// The channel that leaves or enters the region by a side of one of its PEs.
Id Region::border_channel(Id pe, Color color, Side side, ChannelRule rule, bool outgoing) {
  const Coord here = sites_[pe].at;
  const Coord there = *tiling_.neighbour(here, side);
  const std::uint64_t key =
      key_of(tiling_.mesh(), outgoing ? Port{there, color, opposite(side)} : Port{here, color, side});
  const Id id = new_channel(rule);
  Tokens& sent = outgoing ? channels_[id].words : channels_[id].credits;
  sent.watcher = static_cast<Id>(borders_.size()) << watch::shift | watch::remote;
  const std::size_t neighbour = std::ranges::find(neighbours_, tiling_.locate(there).part) - neighbours_.begin();
  borders_.push_back({key, neighbour});
  border_channels_.emplace(key, id);
  return id;
}

Id Region::find_border(std::uint64_t key) {
  if (const auto found = border_channels_.find(key); found != border_channels_.end()) return found->second;
  const Port port = port_of(tiling_.mesh(), key);
  const Id id = border_channel(tiling_.locate(port.at).index, port.color, port.side, rules_.link, false);
  dead_ends_.emplace_back(id, port);
  return id;
}

engine::Bytes& Region::post(const Tokens& tokens, News news, Run run) {
  const Border& border = borders_[tokens.watcher >> watch::shift];
  engine::Bytes& mail = outbox_->to(border.neighbour, run.first);
  engine::pack(mail, Letter{border.key, run, news});
  return mail;
}

void Region::receive(std::span<const std::byte> mail, engine::Outbox& outbox) {
  outbox_ = &outbox;
  for (engine::Unpacker reader(mail); !reader.done();) {
    auto letter = reader.read<Letter>();
    const Id id = find_border(letter.key);
    Channel& channel = channels_[id];
    // Only the sending end knows if the link is longer than others.
    letter.run.first += channel.latency - rules_.link.latency;
    switch (letter.news) {
      case News::words:
        announce(channel.words, letter.run, letter.news);
        break;
      case News::credits:
        announce(channel.credits, letter.run, letter.news);
        break;
      case News::fewer_words:
        take_back(channel.words, letter.run, letter.news);
        break;
      case News::fewer_credits:
        take_back(channel.credits, letter.run, letter.news);
        break;
      case News::values:
        put_values_slowly(id, Words::unpack(reader));
        break;
    }
  }
  deliver_values();
}

}  // namespace wafersim::fabric
