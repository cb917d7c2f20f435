// What the words hold. A mover takes the values of its current step or op, as far as they are known, whenever it
// announces moves, and is called for the rest while its run lasts. So values usually ride with the head of a train,
// and are always there when their word is.
#include <algorithm>

#include "fabric/region/region.hpp"

namespace wafersim::fabric {

[[gnu::always_inline]] inline void Region::queue_values(Channel& channel, Words&& words) {
  if (channel.first_values.empty()) return channel.first_values.swap(words);
  values_.push(channel.more_values) = std::move(words);
}

[[gnu::always_inline]] inline void Region::put_values(Id id, Words&& words) {
  Channel& channel = channels_[id];
  if (channel.reader != no_id || (channel.words.watcher & watch::remote) != 0)
    return put_values_slowly(id, std::move(words));
  queue_values(channel, std::move(words));
}

void Region::put_values_slowly(Id id, Words&& words) {
  if (channels_[id].is_skipped()) {
    Id end = id;
    while (channels_[end].is_skipped()) end = channels_[end].reader - Channel::skips;
    while (id != end) id = std::exchange(channels_[id].reader, end + Channel::skips) - Channel::skips;
  }
  Channel& channel = channels_[id];
  if ((channel.words.watcher & watch::remote) != 0) return words.pack(post(channel.words, News::values, {now_}));
  queue_values(channel, std::move(words));
  if (channel.reader != no_id) awaiting_values_.push_back(channel.reader);
}

/// Joins the first values to those after them, until they make a granule.
void Region::join_values(Channel& channel, std::int64_t granule) {
  Words& first = channel.first_values;
  while (first.size() < granule && !channel.more_values.empty()) {
    const Words more = values_.pop(channel.more_values);
    const std::int64_t size = first.size();
    first.resize(size + more.size());
    first.write(size, more);
  }
}

/// Up to `most` words in whole granules, or none if no granule is complete.
[[gnu::always_inline]] inline Words Region::take_values(Channel& channel, std::int64_t most, std::int64_t granule) {
  Words& first = channel.first_values;
  if (first.size() < granule) join_values(channel, granule);
  std::int64_t count = std::min(most, first.size());
  if (granule > 1) count -= count % granule;
  if (count == first.size()) {
    Words all;
    all.swap(first);
    if (!channel.more_values.empty()) first = values_.pop(channel.more_values);
    return all;
  }
  Words taken = first.slice(0, count);
  first = first.slice(count, first.size() - count);
  return taken;
}

void Region::relay_values(Mover& mover) {
  if (mover.junction != no_id) return switch_values(mover);
  Channel& source = channels_[mover.source];
  while (mover.values_left != 0 && !source.first_values.empty()) {
    Words words = take_values(source, mover.values_left, 1);
    mover.values_left -= words.size();
    if (mover.sink_count == 0) continue;
    for (const Id sink : mover.sinks().first(mover.sink_count - 1)) put_values(sink, Words(words));
    put_values(mover.sinks().back(), std::move(words));
  }
  if (mover.values_left == 0) mover.values_ahead = 1;
  // All that comes will go the one way, so it need not stop here again.
  if (mover.left > most_moves && mover.sink_count == 1) source.reader = mover.sink_ids[0] + Channel::skips;
}

/// For a route of several steps. Its values run up to a round ahead of its words, so that a slice which spans steps
/// goes on whole to a target that they share, and filters do not cut a stream into ever more pieces.
void Region::switch_values(Mover& mover) {
  const ColorRoute& route = routes_.route(mover.route);
  const Junction& junction = junctions_[mover.junction];
  const std::span<const Step> steps = routes_.steps(route);
  const auto step_for_values = [&]() -> const Step* {
    const std::size_t number = mover.step - route.first_step + mover.values_ahead;
    if (number < steps.size()) return &steps[number];
    return route.ring && mover.values_ahead < steps.size() ? &steps[number - steps.size()] : nullptr;
  };
  for (const Step* step = step_for_values(); step != nullptr;) {
    const Side from = step->from;
    Channel& source = channels_[junction.in[index(from)]];
    if (source.first_values.empty()) {
      if (step->words == endless && step->to.size() == 1 && junction.in[index(from)] != 0) {
        source.reader = junction.out[index(step->to.first())] + Channel::skips;
      }
      return;
    }
    const Words words = source.first_values;
    std::array<std::int64_t, 5> since{};
    std::int64_t taken = 0;
    Sides open;
    const auto switch_to = [&](Sides targets) {
      (open | targets).for_each([&](Side side) {
        std::int64_t& first = since[index(side)];
        if (!open.has(side)) first = taken;
        if (!targets.has(side)) put_values(junction.out[index(side)], words.slice(first, taken - first));
      });
      open = targets;
    };
    while (taken < words.size() && step != nullptr && step->from == from) {
      if (mover.values_left == 0) mover.values_left = words_of(*step);
      switch_to(step->to);
      const std::int64_t count = std::min(mover.values_left, words.size() - taken);
      taken += count;
      mover.values_left -= count;
      if (mover.values_left != 0) break;
      ++mover.values_ahead;
      step = step_for_values();
    }
    take_values(source, taken, 1);
    switch_to({});
  }
}

void Region::receive_values(Mover& mover) {
  const Op& op = op_of(mover);
  Channel& source = channels_[mover.source];
  const std::int64_t pass = rules_.padded(op.words);
  const bool whole_numbers = op.load != Buffer::none && op.sum != Sum::f32;
  const std::int64_t granule = !whole_numbers ? 1 : op.sum == Sum::f64 ? 2 : op.words;
  while (mover.values_left != 0 && !source.first_values.empty()) {
    const std::int64_t position =
        pass == 1 ? 0 : pass - (op.passes == 1 ? mover.values_left : (mover.values_left - 1) % pass + 1);
    const bool padding = position >= op.words;
    Words words = take_values(source, (padding ? pass : op.words) - position, padding ? 1 : granule);
    if (words.empty()) return;
    mover.values_left -= words.size();
    if (!padding) {
      apply_op(mover, position, std::move(words));
    } else if (mover.sink_count != 0) {
      put_values(mover.sink_ids[0], Words::zeros(words.size()));
    }
  }
}

/// For an op that receives nothing, all of whose values are known when it starts.
void Region::produce_values(Mover& mover) {
  const Op& op = op_of(mover);
  if (op.send == Color::none && op.store == Buffer::none) return;
  const std::int64_t padding = rules_.padded(op.words) - op.words;
  for (std::int32_t pass = 0; pass < op.passes; ++pass) {
    for (std::int64_t position = 0; position < op.words; position += Words::most) {
      apply_op(mover, position, Words::zeros(std::min(Words::most, op.words - position)));
    }
    if (padding != 0 && mover.sink_count != 0) put_values(mover.sink_ids[0], Words::zeros(padding));
  }
}

/// Loads, adds, stores and sends for the received `words`, which start `position` words into a pass.
[[gnu::always_inline]] inline void Region::apply_op(const Mover& mover, std::int64_t position, Words&& words) {
  const Op& op = op_of(mover);
  Words* buffers = buffers_.data() + cores_[mover.pe].first_buffer;
  if (op.load != Buffer::none) {
    Words& held = buffers[static_cast<int>(op.load)];
    // Words that are about to be overwritten are given up, so that they can be added to in place.
    const bool replaced = op.load == op.store && held.size() == words.size();
    Words loaded =
        replaced ? std::exchange(held, Words::zeros(words.size())) : held.slice(op.load_at + position, words.size());
    if (op.recv == Color::none) {
      words = std::move(loaded);
    } else if (op.sum != Sum::custom) {
      words.add(std::move(loaded), op.sum);
    } else if (words = program_.combine(words, loaded); words.size() != loaded.size()) {
      refuse("Program::combine turned {} words into {}", loaded.size(), words.size());
    }
  }
  if (op.store != Buffer::none) buffers[static_cast<int>(op.store)].write(op.store_at + position, words);
  if (mover.sink_count != 0) put_values(mover.sink_ids[0], std::move(words));
}

void Region::deliver_values() {
  while (!awaiting_values_.empty()) {
    Mover& mover = movers_[awaiting_values_.back()];
    awaiting_values_.pop_back();
    if (mover.announced != 0 && mover.source != no_id) pull_values(mover);
  }
}

}  // namespace wafersim::fabric
