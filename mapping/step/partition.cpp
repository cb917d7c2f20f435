#include "mapping/step/partition.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "mapping/sparse/random.hpp"
#include "mapping/step/blocks.hpp"

namespace wafersim::step {
namespace {

using fabric::cgra::Features;

/// Other priorities are tried, up to this many operations in all, until one meets the lower bound.
constexpr std::size_t partition_effort = 4000;
/// The lower bound tries no more lengths of the chain of loads before an operation.
constexpr int most_heads = 256;

void add_usage(Usage& usage, Features features) {
  for (Features set = 0; set < usage.size(); ++set) usage[set] += set == 0 || (set & features) != 0 ? 1 : 0;
}

class Partitioner {
 public:
  Partitioner(const Configuration& block, const Array& array, Schedule schedule)
      : size_(block.ops.size()),
        capacity_(capacity_of(array)),
        users_(size_),
        inputs_(size_),
        head_(size_),
        tail_(size_) {
    if (schedule == Schedule::modulo) {
      for (int& room : capacity_) room *= array.contexts;
    }
    const auto gap = [&](const Operand& used) {
      return schedule == Schedule::step && block.ops[used.value].is_load() ? 1 : 0;
    };
    for (std::uint32_t op = 0; op < size_; ++op) {
      needs_.push_back(needs(block.ops[op].operation));
      for (const Port& port : block.ops[op].ports) {
        if (port.operand.routed()) depend(port.operand.value, op, gap(port.operand));
      }
    }
    for (const Order& order : access_orders(block)) depend(order.before, order.after, 0);
    for (const Exit& exit : block.exits) {
      if (exit.condition.routed()) tail_[exit.condition.value] = gap(exit.condition);
    }
    for (std::size_t op = 0; op < size_; ++op) {
      for (const Use use : users_[op]) head_[use.op] = std::max(head_[use.op], head_[op] + use.gap);
    }
    for (std::size_t op = size_; op-- > 0;) {
      for (const Use use : users_[op]) tail_[op] = std::max(tail_[op], tail_[use.op] + use.gap);
    }
  }

  Stages run() const {
    const int bound = lower_bound();
    Stages best = fill(urgency(0));
    for (std::size_t trial = 1; best.count > bound && trial * size_ < partition_effort; ++trial) {
      Stages other = fill(urgency(trial));
      if (other.count < best.count) best = std::move(other);
    }
    best.lower_bound = bound;
    return best;
  }

 private:
  struct Use {
    std::uint32_t op;
    int gap;  ///< stages between the two
  };

  /// Operations that may run, by the features that they need; the most urgent first.
  using Ready = std::array<std::set<std::pair<double, std::uint32_t>>, fabric::cgra::all_features + 1>;

  void depend(std::size_t before, std::uint32_t after, int gap) {
    users_[before].push_back({after, gap});
    ++inputs_[after];
  }

  int lower_bound() const {
    int bound = 1;
    const int deepest = size_ == 0 ? 0 : *std::ranges::max_element(tail_);
    std::vector<std::size_t> by_tail(size_);
    for (std::size_t op = 0; op < size_; ++op) by_tail[op] = op;
    std::ranges::sort(by_tail, std::greater(), [&](std::size_t op) { return tail_[op]; });
    for (int head = 0; head <= deepest; head += 1 + deepest / most_heads) {
      Usage usage{};
      for (const std::size_t op : by_tail) {
        if (head_[op] < head) continue;
        add_usage(usage, needs_[op]);
        bound = std::max(bound, head + tail_[op] + arrays_needed(usage, capacity_));
      }
    }
    return bound;
  }

  /// The stages that must follow an operation, and the share of one that it and the chain after it take up.
  std::vector<double> urgency(std::size_t trial) const {
    sparse::Random random(trial, 0);
    std::vector<double> urgency(tail_.begin(), tail_.end());
    for (std::size_t op = size_; op-- > 0;) {
      for (const Use use : users_[op]) urgency[op] = std::max(urgency[op], urgency[use.op] + use.gap);
      urgency[op] += (trial == 0 ? 1 : 1 + random.value()) / capacity_[needs_[op]];
    }
    return urgency;
  }

  /// List scheduling: each stage takes the most urgent of the operations that may run, while they fit.
  Stages fill(const std::vector<double>& urgency) const {
    Stages stages{std::vector<int>(size_)};
    std::vector<int> waiting = inputs_;
    Ready ready;
    std::vector<std::uint32_t> later;  // free to run from the next stage on
    for (std::uint32_t op = 0; op < size_; ++op) {
      if (waiting[op] == 0) later.push_back(op);
    }
    const auto release = [&](std::uint32_t op) { ready[needs_[op]].emplace(-urgency[op], op); };
    for (std::size_t left = size_, stage = 0; left > 0; ++stage) {
      std::ranges::for_each(std::exchange(later, {}), release);
      Usage usage{};
      for (; const std::optional<std::uint32_t> op = take_most_urgent(ready, usage); --left) {
        stages.of[*op] = static_cast<int>(stage);
        stages.count = std::max(stages.count, stages.of[*op] + tail_[*op] + 1);
        for (const Use use : users_[*op]) {
          stages.of[use.op] = std::max(stages.of[use.op], stages.of[*op] + use.gap);
          if (--waiting[use.op] > 0) continue;
          stages.of[use.op] > stages.of[*op] ? later.push_back(use.op) : release(use.op);
        }
      }
    }
    return stages;
  }

  /// Of those that still fit, and adds it to `usage`.
  std::optional<std::uint32_t> take_most_urgent(Ready& ready, Usage& usage) const {
    std::optional<Features> best;
    for (Features features = 0; features < ready.size(); ++features) {
      if (ready[features].empty() || (best && *ready[*best].begin() < *ready[features].begin())) continue;
      Usage with = usage;
      add_usage(with, features);
      if (arrays_needed(with, capacity_) == 1) best = features;
    }
    if (!best) return std::nullopt;
    add_usage(usage, *best);
    return ready[*best].extract(ready[*best].begin()).value().second;
  }

  std::size_t size_;
  Usage capacity_;
  std::vector<Features> needs_;
  std::vector<std::vector<Use>> users_;
  std::vector<int> inputs_;
  std::vector<int> head_;  ///< stages that must come before each operation's
  std::vector<int> tail_;  ///< and after it
};

}  // namespace

void Stages::drop_first(int stages) {
  std::erase_if(of, [&](int stage) { return stage < stages; });
  for (int& stage : of) stage -= stages;
  count -= stages;
}

Usage capacity_of(const Array& array) {
  Usage capacity{};
  for (std::int64_t pe = 0; pe < array.shape.size(); ++pe) add_usage(capacity, array.features(array.shape.at(pe)));
  return capacity;
}

Usage usage_of(const Configuration& block) {
  Usage usage{};
  for (const Op& op : block.ops) add_usage(usage, needs(op.operation));
  return usage;
}

int arrays_needed(const Usage& usage, const Usage& capacity) {
  int most = 1;
  for (std::size_t set = 0; set < usage.size(); ++set) {
    if (usage[set] > most * capacity[set]) most = (usage[set] + capacity[set] - 1) / capacity[set];
  }
  return most;
}

Stages partition(const Configuration& block, const Array& array, Schedule schedule) {
  return Partitioner(block, array, schedule).run();
}

}  // namespace wafersim::step
