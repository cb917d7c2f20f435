// Finds an interval at which a loop fits the core, and writes its microcode.
#include <algorithm>
#include <cmath>

#include "engine/error.hpp"
#include "mapping/imagine/compile.hpp"

namespace wafersim::imagine {
namespace {

using fabric::imagine::MicroOp;
using fabric::imagine::unit_inputs;

int wrap(int index, int size) { return (index % size + size) % size; }

/// Turns the ranges' indices, which count from their own iteration, into those of the pass that each op runs in.
void emit(Kernel& kernel, const Architecture& architecture) {
  const auto& [loop, schedule, files, pressure, scratchpad_words] = kernel.allocation;
  std::vector<MicroOp> ops;
  for (OpId id = 0; id < std::ssize(loop); ++id) {
    const Op& op = loop[id];
    MicroOp& micro =
        ops.emplace_back(MicroOp{op.action, schedule.ops[id].unit, schedule.ops[id].time / schedule.interval,
                                 static_cast<std::uint32_t>(op.argument)});
    for (int i = 0; op.action != Action::load && i < std::ssize(op.operands); ++i) {
      micro.operands.push_back(
          {op.operands[i].kind, static_cast<std::uint8_t>(input_of({id, i}, loop, schedule)), op.operands[i].bits});
    }
    if (!op.is_arithmetic()) continue;
    micro.argument = std::ranges::find(kernel.functions, op.operation) - kernel.functions.begin();
    if (micro.argument == kernel.functions.size()) kernel.functions.push_back(op.operation);
  }
  for (int file = 0; file < std::ssize(files); ++file) {
    for (const Range& range : files[file]) {
      const auto index = [&](OpId id, int distance, int size) {
        return wrap(range.index - ops[id].stage - distance, size);
      };
      if (file == scratchpad_file(architecture)) {
        ops[range.op].argument = index(range.op, 0, architecture.scratchpad_words);
        for (const Use use : range.uses) ops[use.op].argument = index(use.op, 0, architecture.scratchpad_words);
        continue;
      }
      ops[range.op].destinations.push_back(
          {file / unit_inputs, file % unit_inputs, index(range.op, 0, architecture.registers)});
      for (const auto [user, operand] : range.uses) {
        ops[user].operands[operand].value = index(user, loop[user].operands[operand].distance, architecture.registers);
      }
    }
  }
  kernel.code.instructions.resize(schedule.interval);
  for (OpId id = 0; id < std::ssize(loop); ++id)
    kernel.code.instructions[schedule.slot(schedule.ops[id].time)].push_back(std::move(ops[id]));
  for (auto& instruction : kernel.code.instructions) std::ranges::sort(instruction, {}, &MicroOp::unit);
}

std::string busiest_units(const Loop& loop, const Architecture& architecture) {
  static constexpr std::array names{"adders",     "multipliers", "dividers", "communication",
                                    "scratchpad", "streams",     "streams"};
  const auto cycles = demand(loop, architecture);
  return names[std::ranges::max_element(cycles) - cycles.begin()];
}

/// Tries to fit a loop's values into the registers, at one interval after another.
class IntervalSearch {
 public:
  IntervalSearch(const Loop& loop, Scheduler scheduler, int most_stages, const Architecture& architecture)
      : loop_(loop), scheduler_(scheduler), most_stages_(most_stages), architecture_(architecture) {}

  /// Goes on from the last interval tried, up to the longest loop or, with `once`, to the first that has a schedule.
  std::optional<Kernel> run(bool once) {
    while (interval_ < architecture_.longest_loop && !(once && tightest_)) {
      if (auto kernel = try_interval(std::min(next_interval(), architecture_.longest_loop))) return kernel;
    }
    return {};
  }

  std::optional<Kernel> try_interval(int interval) {
    interval_ = interval;
    std::optional<Schedule> schedule = schedule_loop(loop_, interval, scheduler_, architecture_);
    if (!schedule) return {};
    if (most_stages_ > 0 && stages(loop_, *schedule) > most_stages_) {
      limit_ = "dependences";
      return {};
    }
    balance_files(loop_, *schedule, architecture_);
    std::optional<Allocation> allocation = allocate(loop_, *schedule, architecture_);
    if (!allocation && tightest_) allocation = allocate(loop_, stretch(*tightest_, interval), architecture_);
    if (allocation) {
      Kernel kernel{.loop = loop_, .allocation = std::move(*allocation), .limit = limit_};
      emit(kernel, architecture_);
      return kernel;
    }
    if (!tightest_) tightest_ = std::move(schedule);
    limit_ = "registers";
    return {};
  }

  /// The most values at once in the first schedule that did not fit; 0 if there was none.
  int values_held() const { return tightest_ ? pressure_of(loop_, *tightest_, architecture_).total : 0; }

 private:
  /// They grow ever faster, and faster still for a long loop, where each trial is dear.
  int next_interval() const {
    if (interval_ == 0) return least_interval(loop_, architecture_);
    if (!tightest_) return interval_ + 1 + interval_ / 32;
    const double growth = std::min(std::pow(static_cast<double>(loop_.size()) / 8192, 2), 0.25);
    return interval_ + 1 + std::max((interval_ - tightest_->interval) / 4, static_cast<int>(growth * interval_));
  }

  const Loop& loop_;
  Scheduler scheduler_;
  int most_stages_;
  const Architecture& architecture_;
  int interval_ = 0;
  std::optional<Schedule> tightest_;
  std::string limit_ = busiest_units(loop_, architecture_);
};

}  // namespace

Kernel compile_loop(const Loop& loop, std::string_view name, const Options& options, const Architecture& architecture) {
  const int most = architecture.longest_loop;
  if (const int least = least_interval(loop, architecture); least > most)
    refuse("{} needs {} instructions on an Imagine core, and imagine.microcode is {}", name, least, most);
  IntervalSearch search(loop, options.scheduler, options.stages, architecture);
  if (auto kernel = search.run(true)) return std::move(*kernel);
  if (search.values_held() == 0)
    refuse("{} has no schedule on an Imagine core within {} instructions (imagine.microcode) and the stages allowed",
           name, most);
  std::optional<Kernel> kernel;
  if (options.scheduler == Scheduler::lifetime) {
    // One subtree at a time suits a tree, but in a network of comparisons the lazy order holds fewer values.
    IntervalSearch lazy(loop, Scheduler::lazy, options.stages, architecture);
    kernel = lazy.run(true);
    if (!kernel && lazy.values_held() > 0 && lazy.values_held() < 0.9 * search.values_held()) {
      kernel = lazy.run(false);
      if (!kernel) kernel = search.try_interval(most);
    }
  }
  if (!kernel) kernel = search.run(false);
  if (kernel) return std::move(*kernel);
  refuse(
      "{} does not fit the registers of an Imagine core: it carries {} words between iterations, and holds {} at once; "
      "raise imagine.scratchpad ({}) or imagine.registers ({}), or use partial sums",
      name, stored_words(loop), search.values_held(), architecture.scratchpad_words, architecture.registers);
}

}  // namespace wafersim::imagine
