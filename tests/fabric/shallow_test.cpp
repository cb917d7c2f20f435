// Channels that are short of credits, whose words go in bursts.
#include <gtest/gtest.h>

#include <random>

#include "fabric/listing.hpp"
#include "fabric/simulate.hpp"
#include "fabric/stride.hpp"

namespace wafersim::fabric {
namespace {

/// Compares a stride, from each of its first beats on, with the list of its cycles.
void expect_beats(Stride stride, const std::vector<Cycle>& cycles) {
  for (std::size_t skipped = 0; skipped < cycles.size() / 2; ++skipped) {
    const Stride rest = stride.after(static_cast<std::int64_t>(skipped));
    ASSERT_EQ(rest.after(1).before(), rest);
    std::uint32_t marks = 0;
    for (std::int64_t i = 0; skipped + i < cycles.size(); ++i) {
      const Cycle offset = cycles[skipped + i] - cycles[skipped];
      ASSERT_EQ(rest.offset(i), offset);
      ASSERT_EQ(rest.beats_by(offset), i + 1);
      ASSERT_TRUE(i == 0 || rest.beats_by(offset - 1) == i);
      if (offset < 32) marks |= 1U << offset;
    }
    ASSERT_EQ(rest.marks(), marks);
  }
}

std::vector<Cycle> cycles_of(std::uint32_t marks, Cycle period) {
  std::vector<Cycle> cycles;
  for (Cycle start = 0; cycles.size() < 70; start += period) {
    for (int place = 0; place < 32; ++place) {
      if ((marks >> place & 1) != 0) cycles.push_back(start + place);
    }
  }
  return cycles;
}

TEST(Stride, CountsTheBeatsOfAnyPattern) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Cycle period = 1 + random() % Stride::longest_pattern;
    const std::uint32_t marks = random() % (1U << period) | 1;
    expect_beats(Stride::repeating(marks, period), cycles_of(marks, period));

    const int beats = 1 + static_cast<int>(random() % 32);
    const Cycle longer = trial == 0 ? Stride::longest_period : beats + 1 + static_cast<Cycle>(random() % 60);
    expect_beats(Stride::bursts(beats, longer), cycles_of(~0U >> (32 - beats), longer));
  }
}

// At an event for each burst, this would take hours.
TEST(ShallowLinks, CarryTheirDepthInEachRoundTripHoweverLongTheTrain) {
  constexpr std::int64_t words = (std::int64_t{1} << 36) + 1;
  constexpr int hops = 5;
  Listing line{{hops + 1, 1}};
  for (int x = 0; x <= hops; ++x) {
    const Step step{x == 0 ? Side::core : Side::west, {x == hops ? Side::core : Side::east}};
    line.pes.push_back({{x, 0}, {}, {{Color{0}, Route{{step}}}}});
  }
  line.pes.front().groups = {{{.words = words, .send = Color{0}}}};
  line.pes.back().groups = {{{.words = words, .recv = Color{0}}}};
  for (const auto& [latency, depth] : {std::pair{1, 1}, {2, 3}, {4, 4}, {15, 7}, {16, 4}, {1000, 32}}) {
    const Machine machine = Machine().set("link.latency", latency).set("link.depth", depth);
    const Cycle last_leaves = (words - 1) / depth * 2 * latency + (words - 1) % depth;
    const Cycle ramps = 3 + 2 + 1;
    for (const int threads : {1, 2}) {
      EXPECT_EQ(simulate(ListedProgram(line), line.mesh, machine, {.host = {.threads = threads}}).cycles(),
                last_leaves + hops * latency + ramps)
          << latency << ", " << depth;
    }
  }
}

}  // namespace
}  // namespace wafersim::fabric
