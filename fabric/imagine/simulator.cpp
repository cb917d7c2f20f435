#include "fabric/imagine/simulator.hpp"

#include <algorithm>

#include "engine/calendar.hpp"
#include "engine/error.hpp"
#include "engine/memory.hpp"
#include "engine/run.hpp"

namespace wafersim::fabric::imagine {
namespace {

void check_units(const Architecture& architecture, const Microcode& code) {
  const auto length = static_cast<int>(code.instructions.size());
  std::vector<bool> busy(code.instructions.size() * architecture.units());
  for (int slot = 0; slot < length; ++slot) {
    for (const MicroOp& op : code.instructions[slot]) {
      if (op.unit < 0 || op.unit >= architecture.units() || !architecture.performs(op.unit, op.action)) {
        fail(Failure::system, "instruction {} gives unit {} work of another kind", slot, op.unit);
      }
      for (int i = 0; i < architecture.occupancy(op.action); ++i) {
        auto taken = busy[(slot + i) % length * architecture.units() + op.unit];
        if (taken)
          fail(Failure::system, "instruction {} uses {} while it is busy", slot, architecture.name_of(op.unit));
        taken = true;
      }
    }
  }
}

/// The events are the issue of the next instruction, and the arrival of each result.
class Clusters final : public engine::Part {
 public:
  Clusters(const Architecture& architecture, const Microcode& code, const Semantics& semantics,
           std::span<const Stream> inputs, std::int64_t iterations)
      : architecture_(architecture),
        code_(code),
        semantics_(semantics),
        inputs_(inputs),
        iterations_(iterations),
        lanes_(architecture.clusters),
        registers_(lanes_ * architecture.units() * unit_inputs * architecture.registers),
        scratchpad_(lanes_ * architecture.scratchpad_words),
        literals_(lanes_ * unit_inputs),
        positions_(inputs.size()) {
    run_.outputs.resize(architecture.count(UnitKind::output));
    for (const auto& instruction : code.instructions)
      writes_left_ += iterations * std::ranges::count(instruction, Action::write, &MicroOp::action);
    if (writes_left_ > 0) calendar_.schedule(0, issue_event);
  }

  Cycle next_event() const override { return calendar_.next(); }

  void advance(Cycle until, engine::Outbox& /*outbox*/) override {
    for (Cycle now = calendar_.next(); now < until; now = calendar_.next()) {
      // Results arrive before the cycle's operands are read.
      for (const engine::Calendar::Event event : calendar_.take(now)) {
        if (event != issue_event) arrive(event, now);
      }
      if (writes_left_ > 0) issue(now);
    }
  }

  Run finish() && { return std::move(run_); }

 private:
  static constexpr engine::Calendar::Event issue_event = ~engine::Calendar::Event{0};

  struct InFlight {
    const MicroOp* op = nullptr;
    std::int64_t pass = 0;
    std::vector<Value> values;
  };

  Value* file(int unit, int input, std::int64_t index) {
    return &registers_[((unit * unit_inputs + input) * architecture_.registers + index % architecture_.registers) *
                       lanes_];
  }
  Value* scratchpad(std::int64_t index) { return &scratchpad_[index % architecture_.scratchpad_words * lanes_]; }

  const Value* operand(const MicroOp& op, std::size_t i, std::int64_t pass) {
    Value* literal = &literals_[i * lanes_];
    if (i >= op.operands.size()) return literal;
    const Source& source = op.operands[i];
    if (source.kind == Source::Kind::file)
      return file(op.unit, source.input, static_cast<std::int64_t>(source.value) + pass);
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      literal[lane] = source.kind == Source::Kind::immediate ? source.value : static_cast<Value>(lane < source.value);
    }
    return literal;
  }

  const Value* next_words(int unit) {
    const auto stream = static_cast<std::size_t>(unit - architecture_.first(UnitKind::input));
    if (stream >= inputs_.size() || positions_[stream] + lanes_ > inputs_[stream].size()) {
      fail(Failure::deadlock, "{} reads past the end of its stream", architecture_.name_of(unit));
    }
    positions_[stream] += lanes_;
    return &inputs_[stream][positions_[stream] - lanes_];
  }

  void issue(Cycle now) {
    const auto length = std::ssize(code_.instructions);
    const std::int64_t pass = now / length;
    for (const MicroOp& op : code_.instructions[now % length]) {
      if (pass < op.stage || pass - op.stage >= iterations_) continue;
      if (spare_.empty()) {
        spare_.push_back(in_flight_.size());
        in_flight_.push_back({.values = std::vector<Value>(lanes_)});
      }
      InFlight& result = in_flight_[spare_.back()];
      result.op = &op;
      result.pass = pass;
      execute(op, pass, result.values);
      calendar_.schedule(now + architecture_.latency(op.action), spare_.back());
      spare_.pop_back();
    }
    calendar_.schedule(now + 1, issue_event);
  }

  void execute(const MicroOp& op, std::int64_t pass, std::span<Value> results) {
    const Value* a = operand(op, 0, pass);
    if (op.action < Action::rotate)
      return semantics_.compute(op.argument, a, operand(op, 1, pass), operand(op, 2, pass), results);
    if (op.action == Action::rotate) {
      std::rotate_copy(a, a + lanes_ - op.argument % lanes_, a + lanes_, results.begin());
      return;
    }
    if (op.action == Action::load) a = scratchpad(op.argument + pass);
    if (op.action == Action::read) a = next_words(op.unit);
    if (op.action == Action::write) --writes_left_;
    std::copy_n(a, lanes_, results.begin());
  }

  void arrive(engine::Calendar::Event event, Cycle now) {
    const auto& [op, pass, values] = in_flight_[event];
    for (const Destination to : op->destinations) std::ranges::copy(values, file(to.unit, to.input, to.index + pass));
    if (op->action == Action::store) std::ranges::copy(values, scratchpad(op->argument + pass));
    if (op->action == Action::write) {
      Stream& stream = run_.outputs[op->unit - architecture_.first(UnitKind::output)];
      stream.insert(stream.end(), values.begin(), values.end());
      run_.cycles = now;
    }
    spare_.push_back(event);
  }

  const Architecture& architecture_;
  const Microcode& code_;
  const Semantics& semantics_;
  std::span<const Stream> inputs_;
  std::int64_t iterations_;
  std::size_t lanes_;
  std::vector<Value> registers_, scratchpad_, literals_;  ///< each word once for each cluster
  std::vector<std::size_t> positions_;
  std::vector<InFlight> in_flight_;
  std::vector<engine::Calendar::Event> spare_;
  std::int64_t writes_left_ = 0;
  engine::Calendar calendar_;
  Run run_;
};

}  // namespace

Run simulate(const Architecture& architecture, const Microcode& code, const Semantics& semantics,
             std::span<const Stream> inputs, std::int64_t iterations) {
  check_units(architecture, code);
  const double words =
      1.0 * architecture.units() * unit_inputs * architecture.registers + architecture.scratchpad_words;
  engine::require_memory(words * architecture.clusters * sizeof(Value), "an Imagine core with these settings");
  Clusters clusters(architecture, code, semantics, inputs, iterations);
  engine::run(std::array<engine::Part*, 1>{&clusters}, 1, {});
  return std::move(clusters).finish();
}

}  // namespace wafersim::fabric::imagine
