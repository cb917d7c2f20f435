#include "mapping/step/compiler.hpp"

#include <algorithm>
#include <utility>

#include "engine/error.hpp"
#include "mapping/step/blocks.hpp"
#include "mapping/step/if_conversion.hpp"
#include "mapping/step/inspection.hpp"
#include "mapping/step/layout.hpp"
#include "mapping/step/partition.hpp"
#include "mapping/step/peeling.hpp"
#include "mapping/step/pipelining.hpp"
#include "mapping/step/promotion.hpp"
#include "mapping/step/registers.hpp"
#include "mapping/step/simplify.hpp"

namespace wafersim::step {
namespace {

/// The baseline pipelines only loops of one block, so it converts much longer conditionals than STEP needs to.
constexpr int baseline_if_arrays = 4;
/// Taking off a stage costs time for the whole block, so a longer one is halved first.
constexpr int most_stages_at_once = 32;

ir::Function optimise(const ir::Function& original, const Facts& facts, const Array& array, Schedule schedule) {
  ir::Function function = specialise(original, facts);
  promote_memory(function);
  convert_ifs(function, array.shape.size() * (schedule == Schedule::modulo ? baseline_if_arrays : 1));
  promote_memory(function);
  return function;
}

class Compiler {
 public:
  Compiler(const ir::Function& original, const Facts& facts, const Array& array, const CompileOptions& options)
      : array_(array),
        options_(options),
        function_(optimise(original, facts, array, options.schedule)),
        forest_(function_),
        affine_(function_, forest_),
        dependences_(function_, affine_) {}

  Compiled run() {
    Threading threading{.loops = std::vector<LoopReport>(forest_.loops.size(), {.reason = "it has several blocks"})};
    if (is_step())
      threading = choose_threads(function_, forest_, affine_, dependences_, options_.arrays * array_.threads);
    compiled_.loops = std::move(threading.loops);
    for (std::size_t loop = 0; loop < forest_.loops.size(); ++loop) {
      compiled_.loops[loop].where = function_.where(function_.blocks[forest_.loops[loop].header].location);
    }

    ir::Function addressed = function_;
    for (const Nest& nest : threading.nests) hoist_bounds(addressed, forest_, nest);
    const std::map<ir::Value, AddressMode> modes = lower_addresses(addressed);
    Lowered lowered = lower(addressed, forest_, modes, threading.nests);
    Program& program = compiled_.program = std::move(lowered.program);
    prune(program);
    bypass_empty_blocks(program);
    prune(program);
    if (is_step() && options_.peel) peel_blocks(program, array_);
    if (!is_step()) pipeline_loops(lowered.tight_loops);
    emit_all();
    allocate_registers(program);
    return std::move(compiled_);
  }

 private:
  bool is_step() const { return options_.schedule == Schedule::step; }

  /// Maps the loops that it can, and leaves the others as blocks like any other.
  void pipeline_loops(const std::map<std::uint32_t, TightLoop>& loops) {
    Program trial = compiled_.program;
    for (const auto& [index, tight] : loops) make_repeat(trial.configurations[index], index, tight.counter);
    prune(trial);
    for (const auto& [index, tight] : loops) {
      Configuration& block = trial.configurations[index];
      LoopReport& report = compiled_.loops[tight.loop];
      report.reason = "it does not map within modulo.contexts";
      if (!block.repeat || arrays_needed(usage_of(block), capacity_of(array_)) > array_.contexts) continue;
      block.orders = access_orders(block);
      std::ranges::copy(carried_orders(block, tight.loop, dependences_), std::back_inserter(block.orders));
      if (!lay_out(block, array_, Schedule::modulo, options_.seed)) continue;
      report.ii = block.contexts;
      report.reason = tight.counter ? "pipelined, on a loop counter" : "pipelined, behind its exit test";
      compiled_.program.configurations[index] = std::move(block);
    }
  }

  bool try_layout(Configuration& block) const {
    if (!is_step()) block.orders = access_orders(block);
    return lay_out(block, array_, options_.schedule, options_.seed);
  }

  /// Appends a block's configurations. All but the last lead to the next, for now with no target.
  void emit(Configuration block, Stages stages, std::vector<Configuration>& emitted) {
    if (stages.count <= most_stages_at_once) return emit_in_turn(std::move(block), std::move(stages), emitted);
    Stages early{.count = stages.count / 2};
    std::vector<bool> marked;
    for (const int stage : stages.of) {
      marked.push_back(stage < early.count);
      if (marked.back()) early.of.push_back(stage);
    }
    emit(split_off(block, marked, {}, compiled_.program.shared_registers), early, emitted);
    stages.drop_first(early.count);
    emit(std::move(block), std::move(stages), emitted);
  }

  void emit_in_turn(Configuration block, Stages stages, std::vector<Configuration>& emitted) {
    // The operations of the first stage that are tried. Any prefix of them is closed under dependence.
    std::ptrdiff_t take = std::ranges::count(stages.of, 0);
    for (bool shrunk = false;;) {
      const bool whole = stages.count == 1 && !shrunk;
      std::vector<bool> marked(block.ops.size());
      for (std::ptrdiff_t op = 0, taken = 0; taken < take; ++op) taken += (marked[op] = stages.of[op] == 0) ? 1 : 0;
      Configuration rest = block;
      Configuration head = whole ? block : split_off(rest, marked, {}, compiled_.program.shared_registers);
      if (!try_layout(head)) {
        compiled_.splits += std::exchange(shrunk, true) ? 0 : 1;
        take -= std::max<std::ptrdiff_t>(1, take / 6);
        continue;
      }
      emitted.push_back(std::move(head));
      if (whole) return;
      block = std::move(rest);
      if (std::exchange(shrunk, false)) {
        stages = partition(block, array_, options_.schedule);
      } else {
        stages.drop_first(1);
      }
      take = std::ranges::count(stages.of, 0);
    }
  }

  void emit_all() {
    Program& program = compiled_.program;
    std::vector<Configuration> emitted;
    std::vector<std::uint32_t> first;  // configuration of each block
    for (Configuration& block : program.configurations) {
      first.push_back(emitted.size());
      if (block.repeat) {
        ++compiled_.lower_bound;
        emitted.push_back(std::move(block));
      } else if (!block.exits.empty()) {
        Stages stages = partition(block, array_, options_.schedule);
        compiled_.lower_bound += stages.lower_bound;
        emit(std::move(block), std::move(stages), emitted);
      }
    }
    first.push_back(emitted.size());
    program.configurations = std::move(emitted);
    for_each_exit(program, [&](Exit& exit) {
      if (exit.target.kind == Target::Kind::configuration) exit.target.index = first[exit.target.index];
    });
    for (Fork& fork : program.forks) fork.entry = first[fork.entry];
    for (std::size_t block = 0; block + 1 < first.size(); ++block) {
      for (std::uint32_t next = first[block] + 1; next < first[block + 1]; ++next) {
        program.configurations[next - 1].exits[0].target = {Target::Kind::configuration, next};
      }
    }
  }

  const Array& array_;
  const CompileOptions& options_;
  ir::Function function_;
  ir::LoopForest forest_;
  Affine affine_;
  Dependences dependences_;
  Compiled compiled_;
};

}  // namespace

Compiled compile(const ir::Function& function, const Facts& facts, const Array& array, const CompileOptions& options) {
  Compiled compiled = Compiler(function, facts, array, options).run();
  Program& program = compiled.program;
  program.kernel = function.name;
  program.schedule = options.schedule;
  program.shape = array.shape;
  program.handshakes = options.schedule == Schedule::step && !array.switched;
  program.facts = facts;
  if (std::cmp_greater(program.shared_registers + program.own_registers, array.registers)) {
    refuse("{} needs {} registers even for one thread, but array.registers is {}", function.name,
           program.shared_registers + program.own_registers, array.registers);
  }
  return compiled;
}

}  // namespace wafersim::step
