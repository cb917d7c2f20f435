#include "kernels/step/threads.hpp"

#include <algorithm>

#include "mapping/ir/evaluate.hpp"

namespace wafersim::step {

Bits read(const Operand& operand, std::span<const Bits> registers, const Slopes& slopes, const Indices& at) {
  Bits sum = read(operand, registers);
  for (std::size_t i = 0; i < std::min(slopes.size(), at.size()); ++i) sum += static_cast<Bits>(slopes[i]) * at[i];
  return sum;
}

std::int64_t trips(const Counter& counter, std::span<const Bits> registers, const Indices& at, std::int64_t most) {
  const ir::Type type = counter.compare.from;
  const Bits bound = truncate(read(counter.bound, registers, counter.bound_slopes, at), type);
  const Bits start = read(counter.start, registers, counter.start_slopes, at);
  Bits next = static_cast<Bits>(to_signed(start, counter.type)) + counter.offset;
  if (counter.guarded && counter.compare.opcode <= Opcode::ne) {
    if (to_signed(counter.step > 0 ? bound - next : next - bound, type) < 0) return 1;
  }
  std::int64_t count = 1;
  for (; count <= most; ++count, next += counter.step) {
    const Bits tested = truncate(next, type);
    const Bits holds =
        counter.bound_first ? evaluate(counter.compare, bound, tested) : evaluate(counter.compare, tested, bound);
    if ((holds != 0) != counter.when) break;
  }
  return count;
}

std::optional<Threads> Threads::count(const Program& program, std::uint32_t fork, std::span<const Bits> registers,
                                      std::int64_t most) {
  Threads threads{fork};
  Indices at;
  for (const Counter& counter : program.forks[fork].dimensions) {
    const bool ragged = counter.start_slopes != Slopes{} || counter.bound_slopes != Slopes{};
    const std::int64_t runs = threads.firsts.empty() ? 1 : threads.total();
    std::vector<std::int64_t> firsts{0};
    for (std::int64_t run = 0; run < runs; ++run) {
      if (ragged) threads.locate(run, at);
      firsts.push_back(firsts.back() + (ragged || run == 0 ? trips(counter, registers, at, most) : firsts[1]));
      if (firsts.back() > most) return std::nullopt;
    }
    threads.firsts.push_back(std::move(firsts));
  }
  return threads;
}

std::int64_t Threads::locate(std::int64_t thread, Indices& at) const {
  at.resize(firsts.size());
  std::int64_t rest = 0;
  for (std::size_t dimension = firsts.size(); dimension-- > 0;) {
    const auto next = std::ranges::upper_bound(firsts[dimension], thread);
    if (dimension + 1 == firsts.size()) rest = *next - thread;
    at[dimension] = thread - next[-1];
    thread = next - firsts[dimension].begin() - 1;
  }
  return rest;
}

}  // namespace wafersim::step
