// The keys of a STEP program file, listed once for both its writer and its reader. A key that is given with a default
// may be left out.
#pragma once

#include <concepts>

#include "mapping/step/program.hpp"

namespace wafersim::io::layout {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void describe(auto& key, Is<step::Port> auto& it) {
  key("operand", it.operand, step::Operand{});
  if (!it.operand.routed()) return;
  key("from", it.tap.side);
  key("lane", it.tap.lane);
  key("wait", it.wait, 0);
}

void describe(auto& key, Is<step::Op> auto& it) {
  key("op", it.operation);
  key("pe", it.pe);
  key("time", it.time, 0);
  key("ports", it.ports);
  key("scale", it.scale, std::int64_t{0});
  key("offset", it.offset, std::int64_t{0});
  key("when", it.when, true);
  key("line", it.line, 0U);
}

void describe(auto& key, Is<step::Switch> auto& it) {
  key("at", it.at);
  key("to", it.side);
  key("track", it.track);
  key("context", it.context, 0);
  key("from", it.from.side);
  key("lane", it.from.lane);
}

void describe(auto& key, Is<step::Write> auto& it) {
  key("register", it.to);
  key("value", it.from);
}

void describe(auto& key, Is<step::Exit> auto& it) {
  key("if", it.condition, step::Operand{});
  key("when", it.when, true);
  key("to", it.target.kind);
  key("index", it.target.index, 0U);
  key("writes", it.writes);
}

void describe(auto& key, Is<step::Counter> auto& it) {
  key("start", it.start);
  key("type", it.type);
  key("offset", it.offset);
  key("step", it.step);
  key("compare", it.compare);
  key("bound", it.bound);
  key("bound_first", it.bound_first, false);
  key("when", it.when, true);
  key("start_slopes", it.start_slopes, step::Slopes{});
  key("bound_slopes", it.bound_slopes, step::Slopes{});
  key("guarded", it.guarded, false);
}

void describe(auto& key, Is<step::Repeat> auto& it) {
  key("counter", it.counter);
  key("while", it.condition, step::Operand{});
  key("when", it.when, true);
}

void describe(auto& key, Is<step::Order> auto& it) {
  key("before", it.before);
  key("after", it.after);
  key("distance", it.distance, 0);
}

void describe(auto& key, Is<step::Configuration> auto& it) {
  key("threaded", it.threaded, false);
  key("contexts", it.contexts, 1);
  key("repeat", it.repeat);
  key("ops", it.ops);
  key("switches", it.switches);
  key("orders", it.orders);
  key("exits", it.exits);
}

void describe(auto& key, Is<step::Induction> auto& it) {
  key("register", it.to);
  key("start", it.start);
  key("step", it.step);
  key("type", it.type);
  key("dimension", it.dimension);
  key("start_slopes", it.start_slopes, step::Slopes{});
}

void describe(auto& key, Is<step::Footprint> auto& it) {
  key("object", it.object);
  key("parameter", it.parameter, ir::none);
  key("stride", it.stride, std::int64_t{0});
  key("low", it.low, std::int64_t{0});
  key("high", it.high, std::int64_t{0});
}

void describe(auto& key, Is<step::Fork> auto& it) {
  key("dimensions", it.dimensions);
  key("inductions", it.inductions);
  key("footprints", it.footprints);
  key("entry", it.entry);
  key("next", it.next);
}

void describe(auto& key, Is<step::Program> auto& it) {
  key("kernel", it.kernel);
  key("schedule", it.schedule);
  key("width", it.shape.width);
  key("height", it.shape.height);
  key("handshakes", it.handshakes);
  key("arguments", it.facts.arguments);
  key("objects", it.facts.objects);
  key("independent", it.facts.independent);
  key("shared_registers", it.shared_registers);
  key("own_registers", it.own_registers);
  key("start", it.start);
  key("configurations", it.configurations);
  key("forks", it.forks);
}

}  // namespace wafersim::io::layout
