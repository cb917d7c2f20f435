#include "kernels/stencil/exchange.hpp"

#include <algorithm>

namespace wafersim::stencil {
namespace {

using fabric::Op;

/// About the cycles that a round takes beyond its words. It only shapes how computing is shared among rounds.
constexpr std::int64_t round_start = 8;

/// The part of `overlap` that runs beside round number `index`, by its length.
Cycle share_of(Cycle overlap, const HaloPlan& plan, std::size_t index, Slab slab) {
  if (overlap == 0) return 0;
  const auto length_of_first = [&](std::size_t rounds) {
    return rounds == 0 ? 0 : plan.rounds[rounds - 1].words_so_far * slab.depth + round_start * std::int64_t(rounds);
  };
  const auto up_to = [&, total = length_of_first(plan.rounds.size())](std::size_t rounds) {
    return static_cast<Cycle>(1.0 * length_of_first(rounds) / total * overlap);
  };
  return up_to(index + 1) - up_to(index);
}

}  // namespace

HaloExchange::HaloExchange(const Tiling& tiling, std::vector<Plane> planes, std::vector<Tap> taps,
                           ExchangeBuffers buffers, Reads reads)
    : tiling_(tiling),
      planes_(std::move(planes)),
      taps_(std::move(taps)),
      buffers_(std::move(buffers)),
      halos_(tiling, planes_, taps_) {
  if (reads == Reads::all_layers) choose_layouts();
  for (const HaloPlan& plan : halos_.plans()) {
    Class& alike = classes_.emplace_back(Class{plan.box});
    for (const Round& round : plan.rounds) alike.messages.push_back(message_of(round, all_layers()));
    if (reads != Reads::nothing) plan_reading(plan, alike);
  }
}

/// Pieces for each tap and class would grow with the fourth power of a dense stencil's width.
void HaloExchange::choose_layouts() {
  constexpr std::int64_t fewest_taps = 16;
  const Box tile = tiling_.box({0, 0});
  for (std::uint32_t plane = 0; plane < planes_.size(); ++plane) {
    Reach reach;
    for (const Tap& tap : taps_) reach.include(tap.input == plane ? tap.offset : Point{});
    const std::int64_t taps = std::ranges::count(taps_, plane, &Tap::input);
    if (taps < fewest_taps || reach.around(tile).cells() > 2 * taps * tile.cells()) continue;
    laid_out_.resize(planes_.size());
    laid_out_[plane] = reach;
  }
}

void HaloExchange::plan_reading(const HaloPlan& plan, Class& alike) const {
  alike.layouts.resize(laid_out_.size());
  for (std::uint32_t plane = 0; plane < laid_out_.size(); ++plane) {
    if (!laid_out_[plane]) continue;
    const Box around = laid_out_[plane]->around(plan.box);
    for (const Piece& piece : find_pieces(tiling_, plan.tile, plan.blocks, plane, around, {})) {
      alike.layouts[plane].push_back(copy_of(piece, around, all_layers()));
    }
  }
  for (std::size_t tap = 0; tap < taps_.size(); ++tap) {
    const auto [plane, offset] = taps_[tap];
    if (!laid_out_.empty() && laid_out_[plane]) continue;
    alike.readings.resize(tap + 1);
    Reading& reading = alike.readings.back();
    reading.pieces = find_pieces(tiling_, plan.tile, plan.blocks, plane, plan.box, offset);
    std::int64_t covered = 0;
    for (const Piece& piece : reading.pieces) {
      covered += piece.cells.cells();
      reading.of_tile.push_back(copy_of(piece, plan.box, all_layers()));
    }
    reading.has_zeros = covered < plan.box.cells();
  }
}

void route_halos(fabric::Setup& pe, const Tiling& tiling, Reach reach) {
  tiling.for_each_route(*tiling.tile_at(pe.at()), reach,
                        [&](fabric::Color color, const fabric::Step& step) { pe.route(color, step); });
}

HaloExchange::Copy HaloExchange::copy_of(const Piece& piece, Box cells, Slab slab) const {
  const Block& block = piece.block;
  return {block.own ? buffers_.planes[block.plane] : buffers_.halo, block.offset * slab.depth, 0,
          words_of(planes_[block.plane].type), runs_of(piece, cells, slab)};
}

void HaloExchange::Copy::run(fabric::Pe& pe, Word* to) const {
  copy_runs(runs, words, pe.view<Word>(buffer).data() + from_word, to + to_word);
}

HaloExchange::Message HaloExchange::message_of(const Round& round, Slab slab) const {
  Message message{{.words = round.sent * slab.depth, .load = buffers_.outbox}};
  if (round.parcels.size() == 1 && round.parcels[0].sources.size() == 1) {
    const Piece& piece = round.parcels[0].sources[0];
    const Block& block = piece.block;
    if (block.own && block.box.is_consecutive(slab.of({piece.source, piece.cells.size}))) {
      message.send.load = buffers_.planes[block.plane];
      message.send.load_at =
          static_cast<std::int32_t>((block.box.index(piece.source) + slab.first) * words_of(planes_[block.plane].type));
      return message;
    }
  }
  for (const Parcel& parcel : round.parcels) {
    for (const Piece& piece : parcel.sources) {
      message.packing.push_back(copy_of(piece, slab.of(parcel.block.box), slab));
      message.packing.back().to_word = parcel.block.offset * slab.depth;
    }
  }
  return message;
}

void HaloExchange::pack(fabric::Core& core, const Message& message, Op& send) const {
  send = message.send;
  if (message.packing.empty()) return;
  if (core[buffers_.outbox].size() != message.send.words) {
    core.set(buffers_.outbox, fabric::Words::unset(message.send.words));
  }
  Word* outbox = core.edit<Word>(buffers_.outbox).data();
  for (const Copy& copy : message.packing) copy.run(core, outbox);
}

int HaloExchange::advance(fabric::Core& core, int round, Cycle overlap, Slab slab) const {
  const TileIndex tile = *tiling_.tile_at(core.at());
  const std::size_t tile_class = halos_.class_of(tile);
  const HaloPlan& plan = halos_.plans()[tile_class];
  const std::vector<Round>& rounds = plan.rounds;
  if (rounds.empty()) {
    core.compute(overlap);
    return done;
  }
  const std::int64_t halo_words = plan.halo_words * slab.depth;
  if (round == 0 && core[buffers_.halo].size() != halo_words) core.set(buffers_.halo, fabric::Words::unset(halo_words));
  const Round& next = rounds[round];
  // Written in place and early: copying an op that was just written field by field stalls the host.
  std::array group{Op{},
                   Op{.words = next.received * slab.depth,
                      .recv = tiling_.receive_color(tile, next.flow),
                      .store = buffers_.halo,
                      .store_at = static_cast<std::int32_t>(next.received_at * slab.depth)},
                   Op::compute(share_of(overlap, plan, round, slab))};
  if (slab.depth == tiling_.size().z) {
    pack(core, classes_[tile_class].messages[round], group[0]);
  } else {
    pack(core, message_of(next, slab), group[0]);
  }
  group[0].send = tiling_.send_color(tile, next.flow);
  core.run_together(group);
  return round + 1 == std::ssize(rounds) ? done : round + 1;
}

int HaloExchange::send_back(fabric::Core& core, int round, Cycle overlap, Slab slab) const {
  const TileIndex tile = *tiling_.tile_at(core.at());
  const HaloPlan& plan = halos_.plans()[halos_.class_of(tile)];
  const std::size_t left = plan.rounds.size() - round;
  if (round > 0) add_received(core, plan.rounds[left], slab);
  if (plan.rounds.empty()) core.compute(overlap);
  if (left == 0) return done;
  const Round& next = plan.rounds[left - 1];
  const Flow flow = next.flow.reversed();
  core.run_together(
      {{.words = next.received * slab.depth,
        .load = buffers_.halo,
        .send = tiling_.send_color(tile, flow),
        .load_at = static_cast<std::int32_t>(next.received_at * slab.depth)},
       {.words = next.sent * slab.depth, .recv = tiling_.receive_color(tile, flow), .store = buffers_.outbox},
       Op::compute(share_of(overlap, plan, left - 1, slab))});
  return round + 1;
}

void HaloExchange::add_received(fabric::Core& core, const Round& round, Slab slab) const {
  fabric::Words message = core.take(buffers_.outbox);
  for (const Parcel& parcel : round.parcels) {
    const Word* from = message.view<Word>().data() + parcel.block.offset * slab.depth;
    for (const Piece& piece : parcel.sources) {
      const Copy copy = copy_of(piece, slab.of(parcel.block.box), slab);
      add_multiples(planes_[parcel.block.plane].type, copy.runs.reversed(), from,
                    core.edit<Word>(copy.buffer).data() + copy.from_word, 1);
    }
  }
}

HaloExchange::Reader::Reader(const HaloExchange& exchange, fabric::Pe& pe, Slab slab)
    : exchange_(exchange),
      pe_(pe),
      slab_(slab),
      class_(exchange.classes_[exchange.halos_.class_of(*exchange.tiling_.tile_at(pe.at()))]) {
  surroundings_.resize(exchange.laid_out_.size());
  for (std::size_t plane = 0; plane < surroundings_.size(); ++plane) {
    if (!exchange.laid_out_[plane]) continue;
    surroundings_[plane] = {exchange.laid_out_[plane]->around(class_.tile), exchange.planes_[plane].type};
    for (const Copy& copy : class_.layouts[plane]) copy.run(pe, surroundings_[plane].words.data());
  }
}

const Word* HaloExchange::Reader::read(std::size_t tap, const Box& cells, Word* scratch) const {
  const auto& [plane, offset] = exchange_.taps_[tap];
  const int words = words_of(exchange_.planes_[plane].type);
  const bool whole = cells.size == class_.tile.size;
  if (offset == Point{} && (whole || class_.tile.is_consecutive(cells))) {
    return pe_.view<Word>(exchange_.buffers_.planes[plane]).data() +
           (whole ? 0 : class_.tile.index(cells.first) * words);
  }
  if (!surroundings_.empty() && exchange_.laid_out_[plane]) {
    const Grid& grid = surroundings_[plane];
    const Piece piece{cells, {plane, grid.box, true}, cells.first + offset, {1, 1, 1}};
    copy_runs(runs_of(piece, cells, slab_), words, grid.words.data(), scratch);
    return scratch;
  }
  const Reading& reading = class_.readings[tap];
  if (reading.has_zeros) std::fill_n(scratch, cells.cells() * words, 0);
  if (whole) {
    for (const Copy& copy : reading.of_tile) copy.run(pe_, scratch);
  } else {
    for (const Piece& piece : reading.pieces) exchange_.copy_of(piece, cells, slab_).run(pe_, scratch);
  }
  return scratch;
}

}  // namespace wafersim::stencil
