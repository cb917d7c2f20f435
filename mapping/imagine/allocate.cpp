#include "mapping/imagine/allocate.hpp"

#include <algorithm>
#include <map>

namespace wafersim::imagine {
namespace {

using fabric::imagine::unit_inputs;

/// Sets the ranges' indices, and returns the words of a rotating file that they need. Seen from one word, the ranges
/// of all iterations lie on a line; each is laid in the first place after the last (Rau et al., PLDI 1992).
int pack(std::vector<Range>& ranges, const Schedule& schedule) {
  std::multimap<int, Range*> waiting;
  for (Range& range : ranges) waiting.emplace(schedule.slot(range.start), &range);
  const int first = waiting.empty() ? 0 : waiting.begin()->first;
  int position = first;
  while (!waiting.empty()) {
    auto next = waiting.lower_bound(schedule.slot(position));
    if (next == waiting.end()) next = waiting.begin();
    Range& range = *next->second;
    waiting.erase(next);
    position += schedule.slot(range.start - position);
    range.index = (range.start - position) / schedule.interval;
    position += range.end - range.start + 1;
  }
  return (position - first + schedule.interval - 1) / schedule.interval;
}

/// How many values a file holds in each slot.
std::vector<int> occupancy(const std::vector<Range>& ranges, const Schedule& schedule) {
  std::vector<int> live(schedule.interval + 1);
  for (const Range& range : ranges) {
    const int from = schedule.slot(range.start);
    const int to = from + range.end - range.start + 1;
    live[0] += to / schedule.interval;
    ++live[from];
    --live[to % schedule.interval];
  }
  live.pop_back();
  for (std::size_t slot = 1; slot < live.size(); ++slot) live[slot] += live[slot - 1];
  return live;
}

class Allocator {
 public:
  Allocator(const Loop& loop, const Schedule& schedule, const Architecture& architecture)
      : architecture_(architecture),
        result_{loop, schedule, std::vector<std::vector<Range>>(architecture.units() * unit_inputs)},
        port_busy_(architecture.count(UnitKind::scratchpad), std::vector<bool>(schedule.interval)),
        values_(loop.size()) {
    auto uses = find_uses(loop);
    for (OpId id = 0; id < std::ssize(loop); ++id) {
      values_[id].origin = id;
      std::ranges::stable_sort(uses[id], {}, [&](Use use) { return when(use); });
      for (const Use use : uses[id]) add_use(id, use);
    }
    std::vector<int> total(schedule.interval);
    for (const auto& file : result_.files) {
      const std::vector<int> live = occupancy(file, schedule);
      std::ranges::transform(total, live, total.begin(), std::plus{});
      result_.pressure.fullest = std::max(result_.pressure.fullest, std::ranges::max(live));
    }
    result_.pressure.total = std::ranges::max(total);
  }

  Pressure pressure() const { return result_.pressure; }

  std::optional<Allocation> run() && {
    // The files compete for the ports, so the fullest is relieved first.
    const int pad = scratchpad_file(architecture_);
    std::vector<int> needed(result_.files.size());
    for (std::size_t file = 0; file < needed.size(); ++file) needed[file] = words_needed(file);
    while (true) {
      const auto fullest = static_cast<int>(std::ranges::max_element(needed) - needed.begin());
      if (needed[fullest] <= architecture_.registers) break;
      if (!spill_from(fullest) || stored_cycles_ / result_.schedule.interval > architecture_.scratchpad_words)
        return {};
      for (const int file : {fullest, store_file()}) needed[file] = words_needed(file);
    }
    result_.scratchpad_words = pack(result_.files[pad], result_.schedule);
    if (result_.scratchpad_words > architecture_.scratchpad_words) return {};
    return std::move(result_);
  }

 private:
  struct Value {
    OpId origin = 0;  ///< the op that computed it, which for a load is another
    OpId store = -1;
  };
  /// Serves a range's uses, from `first_use` on, by a load.
  struct Split {
    std::size_t range = 0, first_use = 0;
    int store_time = 0, load_time = 0;
    int freed = 0;  ///< cycles
  };

  int when(Use use) const { return time_of(use, result_.loop, result_.schedule); }
  int ready(OpId id) const { return result_.schedule.ops[id].time + architecture_.latency(result_.loop[id].action); }
  int store_unit() const { return architecture_.first(UnitKind::input) - 1; }
  int store_file() const { return store_unit() * unit_inputs; }

  /// Packing is put off while the file is sure not to fit.
  int words_needed(std::size_t file) {
    const int live = std::ranges::max(occupancy(result_.files[file], result_.schedule));
    return live > architecture_.registers ? live : pack(result_.files[file], result_.schedule);
  }

  /// Uses of one op must be added together, and in order of time.
  void add_use(OpId id, Use use) {
    auto& file = result_.files[file_of(use, result_.loop, result_.schedule)];
    if (file.empty() || file.back().op != id) file.push_back({id, ready(id)});
    file.back().uses.push_back(use);
    file.back().end = when(use);
  }

  /// For each slot, the cycles to the nearest one in `direction` in which the port is idle; empty if none is.
  std::vector<int> waits(const std::vector<bool>& busy, int direction) const {
    const Schedule& schedule = result_.schedule;
    const auto idle = static_cast<int>(std::ranges::find(busy, false) - busy.begin());
    if (idle == schedule.interval) return {};
    std::vector<int> cycles(schedule.interval);
    for (int i = 1; i < schedule.interval; ++i) {
      const int slot = schedule.slot(idle - direction * i);
      if (busy[slot]) cycles[slot] = cycles[schedule.slot(slot + direction)] + 1;
    }
    return cycles;
  }

  /// Of the splits that relieve the file's fullest slot, the one that frees the most; failing that, of all.
  std::optional<Split> best_split(const std::vector<Range>& ranges) const {
    const Schedule& schedule = result_.schedule;
    const std::vector<int> live = occupancy(ranges, schedule);
    const auto peak = static_cast<int>(std::ranges::max_element(live) - live.begin());
    const std::vector<int> to_store = waits(port_busy_.back(), 1);
    const std::vector<int> to_load = waits(port_busy_.front(), -1);
    const int latency = architecture_.latency(Action::load);
    std::optional<Split> best;
    std::pair best_score{false, 0};
    for (std::size_t i = 0; i < ranges.size() && !to_load.empty(); ++i) {
      const Range& range = ranges[i];
      const OpId origin = values_[range.op].origin;
      const OpId store = values_[origin].store;
      if (store < 0 && to_store.empty()) continue;
      const int store_time =
          store >= 0 ? schedule.ops[store].time : ready(origin) + to_store[schedule.slot(ready(origin))];
      for (std::size_t use = 0; use < range.uses.size(); ++use) {
        const int from = use == 0 ? range.start : when(range.uses[use - 1]) + 1;
        const int latest = when(range.uses[use]) - latency;
        const int load_time = latest - to_load[schedule.slot(latest)];
        const bool clash = store < 0 && port_busy_.size() == 1 && schedule.slot(load_time) == schedule.slot(store_time);
        const int freed = load_time + latency - from;
        const std::pair score{schedule.slot(peak - from) < freed, freed};
        if (clash || load_time < store_time + latency || score <= best_score) continue;
        best = {i, use, store_time, load_time, freed};
        best_score = score;
      }
    }
    return best;
  }

  OpId append(Action action, OpId operand, int time, int unit) {
    const ir::Operation moved{ir::Opcode::copy, result_.loop[operand].operation.type};
    result_.loop.push_back({action, UnitKind::scratchpad, moved, {{.op = operand}}});
    result_.schedule.ops.push_back({time, unit});
    values_.push_back({values_[operand].origin});
    port_busy_[unit - architecture_.first(UnitKind::scratchpad)][result_.schedule.slot(time)] = true;
    return static_cast<OpId>(result_.loop.size() - 1);
  }

  bool spill_from(int file) {
    std::vector<Range>& ranges = result_.files[file];
    const auto split = file == store_file() ? std::nullopt : best_split(ranges);
    if (!split) return false;
    Range& range = ranges[split->range];
    const OpId origin = values_[range.op].origin;
    std::vector<Range>& pad = result_.files[scratchpad_file(architecture_)];
    if (values_[origin].store < 0) {
      const OpId store = append(Action::store, origin, split->store_time, store_unit());
      values_[origin].store = store;
      add_use(origin, {store, 0});
      pad.push_back({store, ready(store), ready(store)});
    }
    const OpId load =
        append(Action::load, values_[origin].store, split->load_time, architecture_.first(UnitKind::scratchpad));
    Range& stored = *std::ranges::find(pad, values_[origin].store, &Range::op);
    stored.uses.push_back({load, 0});
    stored_cycles_ += std::max(0, split->load_time - stored.end);
    stored.end = std::max(stored.end, split->load_time);

    const std::vector<Use> moved(range.uses.begin() + split->first_use, range.uses.end());
    range.uses.resize(split->first_use);
    if (range.uses.empty()) {
      ranges.erase(ranges.begin() + split->range);
    } else {
      range.end = when(range.uses.back());
    }
    for (const Use use : moved) {
      result_.loop[use.op].operands[use.operand].op = load;
      add_use(load, use);
    }
    return true;
  }

  const Architecture& architecture_;
  Allocation result_;
  std::vector<std::vector<bool>> port_busy_;  ///< by port and slot
  std::vector<Value> values_;                 ///< by op
  std::int64_t stored_cycles_ = 0;            ///< summed over the values in the scratchpad
};

}  // namespace

std::optional<Allocation> allocate(const Loop& loop, const Schedule& schedule, const Architecture& architecture) {
  return Allocator(loop, schedule, architecture).run();
}

Pressure pressure_of(const Loop& loop, const Schedule& schedule, const Architecture& architecture) {
  return Allocator(loop, schedule, architecture).pressure();
}

int scratchpad_file(const Architecture& architecture) {
  return architecture.first(UnitKind::scratchpad) * unit_inputs + 1;
}

}  // namespace wafersim::imagine
