#include "kernels/step/ledger.hpp"

#include <utility>

namespace wafersim::step {

Ledger::Ledger(const Executable& executable, fabric::Activity* activity, Timeline* timeline)
    : executable_(executable), activity_(activity), timeline_(timeline), entries_(executable.images.size()) {
  if (timeline != nullptr) timeline->configurations.resize(entries_.size());
}

Ledger::Entry& Ledger::open(std::uint32_t configuration) {
  Entry& entry = entries_[configuration];
  if (entry.threads == 0) {
    const Image& image = executable_.images[configuration];
    entry.blocked.assign(image.pipeline ? image.pipeline->size() : 0, 0);
    entry.skipped.assign(image.steps.size(), 0);
    entry.blocked_so_far = 0;
    opened_.push_back(configuration);
  }
  return entry;
}

void Ledger::close(const Launch& launch) {
  Entry& entry = entries_[launch.configuration];
  entry.threads += launch.threads;
  entry.end = launch.end;
  if (activity_ != nullptr) {
    const Image& image = executable_.images[launch.configuration];
    Cycle blocked = 0;
    for (const std::uint32_t node : image.nodes) blocked += entry.blocked[node];
    blocked -= std::exchange(entry.blocked_so_far, blocked);
    activity_->recount(fabric::CoreState::active, launch.start, launch.end, launch.threads * std::ssize(image.steps));
    activity_->recount(fabric::CoreState::backpressure, launch.start, launch.end, blocked);
  }
  if (timeline_ == nullptr) return;
  if (timeline_->launches.size() < Timeline::most_launches) timeline_->launches.push_back(launch);
  Timeline::Sums& sums = timeline_->configurations[launch.configuration];
  ++sums.launches;
  sums.threads += launch.threads;
  sums.held.add(fabric::CoreState::active, launch.start, launch.end);
}

void Ledger::settle(std::span<fabric::PeCounters> pes) {
  const Program& program = executable_.program;
  for (const std::uint32_t index : opened_) {
    Entry& entry = entries_[index];
    const Configuration& block = program.configurations[index];
    const Image& image = executable_.images[index];
    for (std::size_t i = 0; i < block.ops.size(); ++i) {
      const Op& op = block.ops[i];
      fabric::PeCounters& pe = pes[program.shape.index(op.pe)];
      const int words = width(op.operation.type) > 32 ? 2 : 1;
      pe.finish = std::max(pe.finish, entry.end);
      pe.active += entry.threads;
      pe.alu_cycles += entry.threads;
      pe.backpressure += image.pipeline ? entry.blocked[image.nodes[i]] : 0;
      pe.ramp_words += words * entry.threads;
      pe.memory_words += op.is_access() ? words * (entry.threads - entry.skipped[i]) : 0;
    }
    for (std::size_t i = 0; i < block.switches.size(); ++i) {
      const Switch& it = block.switches[i];
      pes[program.shape.index(it.at)].link_words[fabric::index(it.side)] += image.words[i] * entry.threads;
    }
    entry.threads = 0;
  }
  opened_.clear();
}

}  // namespace wafersim::step
