// The simulator equals the per-cycle stepper on random programs.
#include "tests/support/stepper.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "fabric/simulate.hpp"
#include "tests/support/random_program.hpp"

namespace wafersim::fabric {
namespace {

void expect_same_activity(const Result& result, const testing::Stepped& expected) {
  for (int state = 0; state < core_states; ++state) {
    const auto bins = result.activity.bins(static_cast<CoreState>(state));
    std::vector<std::int64_t> sums(bins.size());
    for (Cycle cycle = 0; cycle < result.cycles(); ++cycle) {
      sums[cycle / result.activity.bin_cycles()] += expected.cores_by_cycle[cycle][state];
    }
    ASSERT_EQ(std::vector(bins.begin(), bins.end()), sums);
  }
}

/// The critical path by its definition, from the stepper's record of every cycle and every flit.
void expect_same_path(const Result& result, const testing::Stepped& expected) {
  const auto last = std::ranges::max_element(expected.pes, {}, &PeCounters::finish);
  Coord at = result.mesh.at(last - expected.pes.begin());
  Cycle end = last->finish;
  ASSERT_FALSE(result.history.path.empty());
  for (auto stay = result.history.path.rbegin(); stay != result.history.path.rend(); ++stay) {
    const auto& cycles = expected.cycles_by_core[result.mesh.index(at)];
    Cycle start = 0;
    bool waiting = false;
    for (Cycle cycle = 0; cycle <= end && cycle < std::ssize(cycles); ++cycle) {
      if (waiting && cycles[cycle].received) start = cycle;
      if (cycles[cycle].state != CoreState::backpressure) waiting = cycles[cycle].state == CoreState::starved;
    }
    const auto count = [&](CoreState state) {
      return std::ranges::count(cycles.begin() + start, cycles.begin() + end, state, &testing::CoreCycle::state);
    };
    const testing::Origin origin = start > 0 ? cycles[start].received.value() : testing::Origin{};
    ASSERT_EQ(std::tuple(stay->at, stay->start, stay->end, stay->latency, stay->color),
              std::tuple(at, start, end, origin.latency, origin.color));
    ASSERT_EQ(stay->backpressure, count(CoreState::backpressure));
    ASSERT_EQ(stay->dram, count(CoreState::starved));
    at = origin.at;
    end = origin.sent;
  }
  ASSERT_EQ(result.history.path.front().start, 0);
}

void expect_same_timeline(const Result& result, const testing::Stepped& expected) {
  using Stretch = std::tuple<std::int64_t, Cycle, CoreState>;
  std::vector<Stretch> starts, expected_starts;
  for (const Interval& interval : result.history.intervals) {
    starts.emplace_back(result.mesh.index(interval.at), interval.start, interval.state);
  }
  for (std::int64_t pe = 0; pe < result.mesh.size(); ++pe) {
    const auto& cycles = expected.cycles_by_core[pe];
    for (Cycle at = 0; at < std::ssize(cycles); ++at) {
      if (at == 0 || cycles[at].state != cycles[at - 1].state) expected_starts.emplace_back(pe, at, cycles[at].state);
    }
  }
  ASSERT_EQ(starts, expected_starts);
}

void expect_same(const Result& result, const testing::Stepped& expected) {
  const auto timing = [](const PeCounters& pe) {
    return std::tuple(pe.finish, pe.active, pe.backpressure, pe.starved, pe.link_words, pe.dram_words);
  };
  for (std::size_t pe = 0; pe < expected.pes.size(); ++pe) {
    ASSERT_EQ(timing(result.pes[pe]), timing(expected.pes[pe])) << "PE " << pe;
  }
  ASSERT_EQ(result.outputs.size(), expected.buffers.size());
  for (std::size_t i = 0; i < expected.buffers.size(); ++i) {
    ASSERT_EQ(result.outputs[i].words.to_vector<std::uint32_t>(), expected.buffers[i]) << "buffer " << i;
  }
  expect_same_activity(result, expected);
  expect_same_path(result, expected);
  expect_same_timeline(result, expected);
}

/// WAFERSIM_SEEDS multiplies the number of programs, for a longer search.
void compare(unsigned first_seed, unsigned count, bool extended, int threads) {
  if (const char* more = std::getenv("WAFERSIM_SEEDS")) count *= std::stoi(more);
  unsigned finished = 0;
  for (unsigned seed = first_seed; seed < first_seed + count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const auto [machine, listing] = testing::random_case(seed, extended);
    try {
      const RunOptions options{.host = {.threads = threads}, .details = true};
      const Result result = simulate(ListedProgram(listing), listing.mesh, machine, options);
      const auto expected = testing::step_through(listing, machine);
      ASSERT_TRUE(expected.has_value());
      expect_same(result, *expected);
      if (seed % 4 == 0) {
        // Without the logs, the engine books whole runs where it would book bursts.
        const RunOptions unlogged{options.host, true, {.timeline = {.size = {1, 1}}, .most_bursts = 0}};
        const Result plain = simulate(ListedProgram(listing), listing.mesh, machine, unlogged);
        ASSERT_EQ(plain.totals.digest, result.totals.digest);
        expect_same_activity(plain, *expected);
      }
      ++finished;
    } catch (const Error& error) {
      if (std::string_view(error.what()).ends_with("loop of endless steps")) continue;
      ASSERT_EQ(error.kind(), Failure::deadlock) << error.what();
      ASSERT_FALSE(testing::step_through(listing, machine).has_value()) << error.what();
    }
  }
  EXPECT_GT(finished, count / 2);
  EXPECT_LT(finished, count);
}

TEST(History, TheLimitOnBurstsBitesAtOnePointForAnyThreads) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const auto [machine, listing] = testing::random_case(seed, false);
    if (!testing::step_through(listing, machine)) continue;
    const auto has_path = [&listing = listing, &machine = machine](int threads, std::int64_t most_bursts) {
      const RunOptions options{{.threads = threads}, true, {.most_bursts = most_bursts}};
      return !simulate(ListedProgram(listing), listing.mesh, machine, options).history.path.empty();
    };
    std::int64_t enough = 1;
    while (!has_path(1, enough)) ++enough;
    EXPECT_TRUE(has_path(2, enough)) << seed;
    EXPECT_FALSE(has_path(2, enough - 1)) << seed;
  }
}

TEST(Stepper, AgreesOnThePlainRules) { compare(0, 3000, false, 1); }
TEST(Stepper, AgreesOnTheExtensions) { compare(10'000'000, 3000, true, 1); }
TEST(Stepper, AgreesAcrossTwoThreads) { compare(20'000'000, 150, true, 2); }
TEST(Stepper, AgreesAcrossFiveThreads) { compare(30'000'000, 40, true, 5); }

}  // namespace
}  // namespace wafersim::fabric
