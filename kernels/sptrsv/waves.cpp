#include "kernels/sptrsv/waves.hpp"

#include <algorithm>

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Color;
using fabric::Side;

/// A router takes a colour from one side at a time, so neighbours send on alternate colours.
constexpr Color chain_color(Way way, std::int32_t sender) { return broadcast_color + (2 * way + sender % 2); }

void route_chains(fabric::Setup& pe, fabric::Mesh mesh) {
  for (const Way way : ways) {
    const Side side = side_of(Axis::column, way);
    const fabric::Coord before = beside(pe.at(), opposite(side));
    if (mesh.contains(before)) pe.route(chain_color(way, before.y), fabric::Step{opposite(side), {Side::core}});
    if (mesh.contains(beside(pe.at(), side))) pe.route(chain_color(way, pe.at().y), fabric::Step{Side::core, {side}});
  }
}

}  // namespace

void Waves::route(fabric::Setup& pe) const {
  if (const auto& waves = tables_.reduces[pe.at().y]; !waves.empty()) {
    tables_.collectives.reduce.algorithm->route(pe, dense(Axis::row, waves.front()));
  }
  if (const auto& waves = tables_.broadcasts[pe.at().x]; !waves.empty()) {
    if (is_chain_) return route_chains(pe, tables_.mesh);
    tables_.collectives.broadcast.algorithm->route(pe, dense(Axis::column, waves.front()));
  }
}

std::optional<Axis> Waves::next(fabric::Coord at, const Cursor& cursor, std::int32_t limit) const {
  std::optional<Axis> first;
  for (const Axis axis : {Axis::row, Axis::column}) {
    const std::uint32_t k = cursor.waves[static_cast<int>(axis)];
    if (k == of(at, axis).size() || of(at, axis)[k].serial >= limit) continue;
    limit = of(at, axis)[k].serial;
    first = axis;
  }
  return first;
}

void Waves::run(fabric::Core& core, Cursor& cursor, Axis axis, fabric::Words packet) const {
  const Wave& wave = of(core.at(), axis)[cursor.waves[static_cast<int>(axis)]++];
  cursor.spacing = spacing(axis);
  packet.resize(wave.numbers * spacing(axis));
  core.set(packet_buffer, std::move(packet));
  core.phase(axis == Axis::row ? reduce_phase : broadcast_phase);
  if (axis == Axis::column)
    return is_chain_ ? run_chain(core, wave) : tables_.collectives.broadcast.algorithm->run(core, dense(axis, wave));
  core.compute(arithmetic_.costs.moves(wave.numbers));  // clears the packet
  tables_.collectives.reduce.algorithm->run(core, dense(axis, wave));
}

Collective Waves::dense(Axis axis, const Wave& wave) const {
  return {.line = Line::across(tables_.mesh, axis, 0),
          .color = axis == Axis::row ? reduce_color : broadcast_color,
          .words = wave.numbers * spacing(axis),
          .buffer = packet_buffer,
          .sum = arithmetic_.format.sum(),
          .repeats = true};
}

/// The PE injects its own numbers, then stores and resends those from upstream. Any PE may inject, which the chain
/// broadcast from a fixed root cannot offer.
void Waves::run_chain(fabric::Core& core, const Wave& wave) const {
  const std::int32_t y = core.at().y;
  const std::int32_t step = wave.way == high ? 1 : -1;
  const std::span sources(&tables_.sources[wave.first_source], wave.numbers);
  const auto own =
      std::equal_range(sources.begin(), sources.end(), y, [&](auto a, auto b) { return a * step > b * step; });
  const auto word = [&](auto source) {
    return static_cast<std::int32_t>((source - sources.begin()) * arithmetic_.stride());
  };
  const bool is_end = !tables_.mesh.contains({0, y + step});
  const Color onward = is_end ? Color::none : chain_color(wave.way, y);
  const std::int32_t first = word(own.first);
  const std::int32_t upstream = word(own.second);
  if (!is_end) core.run({.words = upstream - first, .load = packet_buffer, .send = onward, .load_at = first});
  core.run({.words = word(sources.end()) - upstream,
            .recv = chain_color(wave.way, y + 1),
            .store = packet_buffer,
            .send = onward,
            .store_at = upstream});
}

}  // namespace wafersim::kernels::sptrsv
