#include "kernels/step/core.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "engine/error.hpp"
#include "mapping/ir/evaluate.hpp"

namespace wafersim::step {
namespace {

/// Takes the first branch that applies, and makes its writes.
const Branch& leave_by(const Image& image, const Bits* frame, Bits* registers) {
  const Branch* branch = image.branches.data();
  while ((frame[branch->condition] != 0) != branch->when) ++branch;
  for (const Transfer write : branch->writes) registers[write.index] = frame[write.slot];
  return *branch;
}

[[noreturn]] void astray(std::string_view how) { fail(Failure::unverified, "the array has gone astray: {}", how); }

}  // namespace

Core::Core(const Executable& executable, const Array& array, Ledger& ledger, sparse::Random jitter, std::int64_t budget)
    : shared(executable.program.shared_registers),
      executable_(executable),
      array_(array),
      ledger_(ledger),
      jitter_(jitter),
      budget_(budget),
      buffers_(executable.images.size(), array.configure),
      lockstep_(array.scheduled_load_latency),
      own_(executable.program.own_registers),
      ready_(1) {}

void Core::restart(sparse::Random jitter, std::int64_t budget) {
  jitter_ = jitter;
  budget_ = budget;
  buffers_.clear();
}

Target Core::follow(const Exit& exit, std::span<const Bits> sources) {
  spend(1);
  frames_.clear();
  for (const Write& write : exit.writes) frames_.push_back(read(write.from, sources));
  for (std::size_t i = 0; i < frames_.size(); ++i) shared[exit.writes[i].to] = frames_[i];
  return exit.target;
}

void Core::spend(std::int64_t passes) {
  budget_ -= passes;
  if (budget_ < 0) astray("it runs on long after the kernel should have returned");
}

Threads Core::count_threads(std::uint32_t fork) const {
  std::optional<Threads> threads = Threads::count(executable_.program, fork, shared, budget_);
  if (!threads) astray("it starts more threads than the loop has iterations");
  return std::move(*threads);
}

void Core::fill_frame(const Image& image, Bits* frame) const {
  std::ranges::copy(image.frame, frame);
  for (const Transfer input : image.shared_inputs) frame[input.slot] = shared[input.index];
}

[[gnu::always_inline]] inline Cycle Core::execute(const Step& step, std::size_t op, Bits* frame, Ledger::Entry& entry,
                                                  ir::Memory& memory) {
  const Bits a = frame[step.ports[0]];
  const Bits b = frame[step.ports[1]];
  if (step.operation.opcode > Opcode::store) {
    frame[op] = evaluate(step.operation, a, b, frame[step.ports[2]]);
    return 0;
  }
  frame[op] = 0;
  if ((frame[step.ports[guard_port]] != 0) != step.when) {
    ++entry.skipped[op];
    return 0;
  }
  const ir::Address address = a + static_cast<Bits>(to_signed(b, step.operation.from)) * step.scale + step.offset;
  if (step.operation.opcode == Opcode::store) {
    memory.store(address, step.operation.type, frame[step.ports[data_port]]);
    return 0;
  }
  frame[op] = memory.load(address, step.operation.type);
  return array_.memory_latency + (array_.memory_jitter == 0 ? 0 : jitter_.below(array_.memory_jitter + 1));
}

template <class Leave>
void Core::stream(std::uint32_t configuration, std::span<const std::uint32_t> threads, ir::Memory& memory,
                  Leave leave) {
  const Image& image = executable_.images[configuration];
  const Configuration& block = executable_.program.configurations[configuration];
  if (image.starving) {
    const Coord pe = block.ops[*image.starving].pe;
    fail(Failure::deadlock, "deadlock in configuration {}: no route brings operation {}, on PE ({}, {}), its operand",
         configuration, *image.starving, pe.x, pe.y);
  }
  spend(std::ssize(threads));
  Ledger::Entry& entry = ledger_.open(configuration);
  if (frames_.size() < image.frame.size()) frames_.resize(image.frame.size());
  Bits* const frame = frames_.data();
  fill_frame(image, frame);
  if (image.pipeline) stream_.start(*image.pipeline, entry.blocked);

  const Cycle start = buffers_.switch_to(configuration, now);
  const std::size_t stride = executable_.program.own_registers;
  const std::span<const Step> steps = image.steps;
  fabric::cgra::Passage passage{start - 1};
  for (const std::uint32_t thread : threads) {
    Bits* const own = own_.data() + thread * stride;
    for (const Transfer input : image.own_inputs) frame[input.slot] = own[input.index];
    Cycle slowest = 0;
    for (std::size_t op = 0; op < steps.size(); ++op)
      slowest = std::max(slowest, execute(steps[op], op, frame, entry, memory));
    const Cycle ready = std::max(passage.issue + 1, ready_[thread]);
    passage = image.pipeline ? stream_.pass(ready) : fabric::cgra::Passage{ready, ready + image.length};
    ready_[thread] = passage.retire + slowest;
    leave(thread, leave_by(image, frame, block.threaded ? own : shared.data()));
  }
  now = passage.retire + 1;
  ledger_.close({configuration, start, now, std::ssize(threads)});
}

Target Core::run_modulo(std::uint32_t configuration, ir::Memory& memory) {
  const Image& image = executable_.images[configuration];
  const Configuration& block = executable_.program.configurations[configuration];
  Ledger::Entry& entry = ledger_.open(configuration);
  const bool tested = block.repeat && !block.repeat->counter;
  std::int64_t iterations = !block.repeat ? 1
                            : tested      ? budget_ + 1
                                          : trips(*block.repeat->counter, shared, {}, budget_);

  // Each iteration in flight has a frame, and so has the one before them.
  const std::int64_t stages = image.length / block.contexts + 1;
  const std::size_t ring = std::bit_ceil(static_cast<std::size_t>(std::min(iterations, stages + 1)));
  const std::size_t size = image.frame.size();
  if (frames_.size() < ring * size) frames_.resize(ring * size);
  const auto frame_of = [&](std::int64_t iteration) { return frames_.data() + (iteration & (ring - 1)) * size; };
  for (std::size_t i = 0; i < ring; ++i) fill_frame(image, frames_.data() + i * size);

  for (std::int64_t round = 0; round < iterations + stages - 1; ++round) {
    for (const Turn& turn : image.turns) {
      const std::int64_t iteration = round - turn.stage;
      if (iteration < 0 || iteration >= iterations) continue;
      Bits* const frame = frame_of(iteration);
      for (const Carry carry : turn.carries) {
        frame[carry.slot] = iteration == 0 ? frame[carry.initial] : frame_of(iteration - 1)[carry.source];
      }
      lockstep_.load(round * block.contexts + turn.context,
                     execute(image.steps[turn.op], turn.op, frame, entry, memory));
      if (tested && turn.op == block.repeat->condition.value && (frame[turn.op] != 0) != block.repeat->when) {
        iterations = iteration + 1;
      }
    }
  }
  spend(iterations);
  const Cycle start = now;
  now += (iterations - 1) * block.contexts + image.length + 1 + lockstep_.finish();
  ledger_.close({configuration, start, now, iterations});
  return leave_by(image, frame_of(iterations - 1), block.threaded ? own_.data() : shared.data()).target;
}

Target Core::run_alone(Target target, ir::Memory& memory) {
  constexpr std::array<std::uint32_t, 1> alone{0};
  while (target.kind == Target::Kind::configuration) {
    if (executable_.program.schedule == Schedule::modulo) {
      target = run_modulo(target.index, memory);
    } else {
      stream(target.index, alone, memory, [&](std::uint32_t, const Branch& branch) { target = branch.target; });
    }
  }
  if (target.kind == Target::Kind::join) astray("it joins threads that no fork started");
  now = std::max(now, ready_[0]);
  return target;
}

void Core::start_threads(const Threads& threads, std::int64_t first, std::uint32_t count) {
  const Program& program = executable_.program;
  const Fork& fork = program.forks[threads.fork];
  own_.resize(std::size_t{count} * program.own_registers);
  ready_.assign(count, now);
  for (std::int64_t thread = 0, run = 0; thread < count; thread += run) {
    run = std::min(count - thread, threads.locate(first + thread, at_));
    for (const Induction& induction : fork.inductions) {
      const Bits step = induction.dimension + 1 == at_.size() ? induction.step : 0;
      Bits value = read(induction.start, shared, induction.start_slopes, at_) +
                   static_cast<Bits>(at_[induction.dimension]) * induction.step;
      for (std::int64_t i = thread; i < thread + run; ++i, value += step) {
        own_[i * program.own_registers + induction.to - program.shared_registers] = truncate(value, induction.type);
      }
    }
  }
  queues_.resize(executable_.ranks.size());
  queues_[2 * fork.entry].resize(count);
  std::ranges::iota(queues_[2 * fork.entry], 0);
}

void Core::run_threads(const Threads& threads, std::int64_t first, std::int64_t last, ir::Memory& memory) {
  const Program& program = executable_.program;
  const std::int64_t room = (array_.registers - program.shared_registers) / std::max(1U, program.own_registers);
  const std::int64_t capacity = std::clamp<std::int64_t>(room, 1, array_.threads);
  const auto enqueue = [&](std::uint32_t thread, const Branch& branch) {
    if (branch.target.kind == Target::Kind::join) return;
    if (branch.target.kind != Target::Kind::configuration) astray("a thread forks, or returns");
    if (queues_[branch.queue].empty()) waiting_.push_back(branch.queue);
    queues_[branch.queue].push_back(thread);
  };
  for (std::int64_t batches = (last - first + capacity - 1) / capacity; batches > 0; --batches) {
    const std::int64_t count = (last - first) / batches;
    start_threads(threads, first, count);
    first += count;
    for (waiting_ = {2 * program.forks[threads.fork].entry}; !waiting_.empty(); passing_.clear()) {
      const auto next =
          std::ranges::min_element(waiting_, {}, [&](std::uint32_t queue) { return executable_.ranks[queue]; });
      const std::uint32_t queue = *next;
      waiting_.erase(next);
      passing_.swap(queues_[queue]);
      if (!std::ranges::is_sorted(passing_)) std::ranges::sort(passing_);
      stream(queue / 2, passing_, memory, enqueue);
    }
  }
  ready_.assign(1, now);
}

}  // namespace wafersim::step
