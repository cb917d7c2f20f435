#include "kernels/step/array_mesh.hpp"

#include <mutex>
#include <utility>

#include "kernels/step/shipping.hpp"

namespace wafersim::step {
namespace {

using fabric::PeCounters;
using fabric::cgra::Crew;
using fabric::cgra::Flow;

/// A host thread pays off from about this many basic blocks of a call.
constexpr std::int64_t blocks_per_host_thread = 200'000;

/// A start message is a flit that names the fork and the shared registers, each a flit of two words.
std::int64_t start_flits(const Program& program) { return 1 + program.shared_registers; }

std::int64_t first_thread(std::int64_t array, const Threads& threads, Crew crew) {
  return array * (threads.total() / crew.arrays) + std::min(array, threads.total() % crew.arrays);
}

/// A thread may redo each configuration for every block that the host ran, but no more.
std::int64_t budget_of(const Call& call, const Program& program) {
  const double passes =
      (static_cast<double>(call.inspection.blocks) + 1) * static_cast<double>(program.configurations.size() + 2);
  return static_cast<std::int64_t>(std::min(passes, 1e18));
}

void add_cost(engine::RunCost& sum, const engine::RunCost& part) {
  sum.exchange_seconds += part.exchange_seconds;
  sum.waiting_seconds += part.waiting_seconds;
  sum.windows += part.windows;
  sum.messages += part.messages;
  sum.bytes += part.bytes;
}

}  // namespace

ArrayMesh::ArrayMesh(const Array& array, std::optional<fabric::Mesh> mesh, std::uint64_t seed,
                     fabric::RunOptions options)
    : array_(array), tiling_(mesh.value_or(array.shape), array), seed_(seed), options_(std::move(options)) {
  result_.mesh = tiling_.mesh;
  if (options_.details) {
    engine::require_memory(2.0 * sizeof(PeCounters) * static_cast<double>(tiling_.mesh.size()),
                           "the trace of this mesh");
  }
}

void ArrayMesh::add(Program program) {
  programs_.emplace_back(std::move(program), array_);
  if (options_.details) timelines_.emplace_back();
}

Bits ArrayMesh::run(const Call& call) {
  const Executable& executable = programs_[call.program];
  const Program& program = executable.program;
  const std::int64_t budget = budget_of(call, program);
  Ledger ledger(executable, options_.details ? &result_.activity : nullptr,
                options_.details ? &timelines_[call.program] : nullptr);
  Core core(executable, array_, ledger, {seed_, ++serial_}, budget);
  core.now = now_;
  Target target = core.run_alone(core.follow(program.start, call.parameters), call.memory);
  while (target.kind == Target::Kind::fork) {
    const Threads threads = core.count_threads(target.index);
    most_threads_ = std::max(most_threads_, threads.total());
    if (std::min(arrays(), threads.total()) == 1) {
      core.run_threads(threads, 0, threads.total(), call.memory);
    } else {
      const auto work = std::min<std::int64_t>(call.inspection.blocks, 64 * threads.total());
      share_out({call.program, ++serial_, core.now, budget, work}, threads, call, core);
    }
    target = core.run_alone(core.follow(program.forks[target.index].next, core.shared), call.memory);
  }
  ledger.settle(counters_.of(0));
  now_ = core.now;
  return core.shared[0];
}

void ArrayMesh::share_out(const Task& task, const Threads& threads, const Call& call, Core& first) {
  if (options_.host.ranks.size() > 1) {
    engine::Bytes order;
    engine::pack(order, programs_.size());
    for (; programs_sent_ < programs_.size(); ++programs_sent_) pack_program(order, programs_[programs_sent_].program);
    engine::pack(order, task);
    pack_threads(order, threads);
    pack_list(order, first.shared);
    options_.host.ranks.broadcast(order);
  }
  first.now = take_share(task, threads, first.shared, &call, &first);
  counters_.count_fork(std::min(arrays(), threads.total()), 2 * start_flits(programs_[task.program].program));
}

void ArrayMesh::serve() {
  for (;;) {
    engine::Bytes order;
    options_.host.ranks.broadcast(order);
    if (order.empty()) return collect();
    engine::Unpacker reader(order);
    for (const auto count = reader.read<std::size_t>(); programs_.size() < count;) add(read_program(reader));
    const auto task = reader.read<Task>();
    const Threads threads = read_threads(reader);
    std::vector<Bits> shared;
    read_list(reader, shared);
    take_share(task, threads, shared, nullptr, nullptr);
  }
}

engine::Bytes ArrayMesh::deal_pages(const Threads& threads, Crew crew, const Call* call) const {
  const engine::Ranks& ranks = options_.host.ranks;
  if (ranks.size() == 1) return {};
  std::vector<int> peers{0};
  std::vector<engine::Bytes> out(1);
  if (call != nullptr) {
    const Fork& fork = programs_[call->program].program.forks[threads.fork];
    const auto first_index = [&](std::int64_t thread) {
      Indices at;
      threads.locate(thread, at);
      return at.front();
    };
    const auto start = [&](int rank) {
      return first_thread(crew.first(rank * (crew.parts / ranks.size())), threads, crew);
    };
    peers.clear();
    out.clear();
    for (int rank = 1; rank < ranks.size(); ++rank) {
      peers.push_back(rank);
      out.emplace_back();
      if (start(rank) == start(rank + 1)) continue;
      const auto pages = pages_in_reach(fork, first_index(start(rank)), first_index(start(rank + 1) - 1),
                                        call->parameters, call->inspection);
      out.back() = pack_pages(pages, call->memory);
    }
  }
  std::vector<engine::Bytes> in(peers.size());
  ranks.meet();
  ranks.exchange(peers, out, in);
  return std::move(in.front());
}

/// Returns, on the root, the cycle in which the first array has heard that all are done.
Cycle ArrayMesh::take_share(const Task& task, const Threads& threads, const std::vector<Bits>& shared, const Call* call,
                            Core* first) {
  const engine::Host& host = options_.host;
  const Executable& executable = programs_[task.program];
  const int host_threads = host.threads_for(task.work / blocks_per_host_thread);
  const Crew crew{std::min(arrays(), threads.total()), host_threads * host.ranks.size()};
  const int first_part = host.ranks.rank() * host_threads;
  const std::int64_t first_array = crew.first(first_part);
  result_.threads = std::max(result_.threads, host_threads);

  const engine::Bytes pages = deal_pages(threads, crew, call);
  std::mutex root_memory;
  ir::Memory::Source source = page_source(pages);
  if (call != nullptr) {
    source = [&](ir::Address address, ir::Memory::PageBytes bytes) {
      const std::scoped_lock lock(root_memory);
      return call->memory.copy_page(address, bytes);
    };
  }

  std::vector<Cycle> times(crew.first(first_part + host_threads) - first_array, task.start);
  counters_.reserve(crew.arrays);
  add_cost(result_.cost, relay(tiling_, crew.arrays, Flow::outward, times, host.ranks));
  std::vector<engine::Bytes> stores(host_threads);
  std::vector<fabric::Activity> activities(host_threads);
  engine::on_each_thread(host_threads, [&](int thread) {
    ir::Memory copy(source);
    ir::Memory& memory = call != nullptr && host_threads == 1 ? call->memory : copy;
    Ledger ledger(executable, options_.details ? &activities[thread] : nullptr, nullptr);
    Core other(executable, array_, ledger, {seed_, 0}, 0);
    other.shared = shared;
    for (auto array = crew.first(first_part + thread); array < crew.first(first_part + thread + 1); ++array) {
      Cycle& time = times[array - first_array];
      other.restart({seed_, task.serial + (static_cast<std::uint64_t>(array) << 36U)}, task.budget);
      other.now = time + tiling_.train_cycles(start_flits(executable.program));
      Core& core = array == 0 ? *first : other;
      core.run_threads(threads, first_thread(array, threads, crew), first_thread(array + 1, threads, crew), memory);
      time = core.now;
      ledger.settle(counters_.of(array));
    }
    pack_stores(stores[thread], copy);
  });
  add_cost(result_.cost, relay(tiling_, crew.arrays, Flow::inward, times, host.ranks));

  engine::Bytes stored;
  for (int thread = 0; thread < host_threads; ++thread) {
    engine::pack_all<std::byte>(stored, stores[thread]);
    if (options_.details) result_.activity.add(std::move(activities[thread]));
  }
  for (const engine::Bytes& bytes : host.ranks.gather(std::move(stored))) apply_stores(bytes, call->memory);
  return times.empty() ? 0 : times.front();
}

/// Collective.
void ArrayMesh::collect() {
  const engine::Ranks& ranks = options_.host.ranks;
  counters_.gather(ranks);
  if (ranks.is_root()) counters_.report(result_, options_.details);
  if (!options_.details) return;
  ranks.greatest({&now_, 1});
  result_.activity.close(now_, ranks);
}

fabric::Result ArrayMesh::finish() {
  engine::Bytes stop;
  options_.host.ranks.broadcast(stop);
  collect();
  // The controller may work after the last PE: on a branch, or waiting for a load or for other arrays.
  result_.totals.cycles = now_;
  result_.digest(std::as_bytes(std::span(&now_, 1)), 1);
  return std::move(result_);
}

}  // namespace wafersim::step
