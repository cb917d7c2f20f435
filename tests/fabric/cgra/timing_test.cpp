// The run-ahead timing of arrays, against steppers that follow the rules one cycle at a time.
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "fabric/cgra/control.hpp"
#include "fabric/cgra/pipeline.hpp"
#include "fabric/cgra/tiling.hpp"

namespace wafersim::fabric::cgra {
namespace {

struct Stepped {
  std::vector<Cycle> issues, retires, blocked;
};

Stepped step_channels(const std::vector<int>& tails, const std::vector<Channel>& channels,
                      const std::vector<Cycle>& ready) {
  std::vector<std::deque<Cycle>> words(channels.size());
  std::vector<std::deque<Cycle>> credits;
  credits.reserve(channels.size());
  for (const Channel& channel : channels) credits.emplace_back(channel.depth, 0);
  std::vector<std::size_t> moved(tails.size());
  Stepped result{{}, std::vector<Cycle>(ready.size()), std::vector<Cycle>(tails.size())};
  for (Cycle now = 0; *std::ranges::min_element(moved) < ready.size(); ++now) {
    const auto has = [&](const std::deque<Cycle>& tokens) { return !tokens.empty() && tokens.front() <= now; };
    for (std::uint32_t node = 0; node < tails.size(); ++node) {
      bool fed = moved[node] < ready.size() && (node != 0 || ready[moved[0]] <= now);
      bool credited = true;
      for (std::size_t i = 0; i < channels.size(); ++i) {
        fed &= channels[i].to != node || has(words[i]);
        credited &= channels[i].from != node || has(credits[i]);
      }
      result.blocked[node] += fed && !credited ? 1 : 0;
      if (!fed || !credited) continue;
      for (std::size_t i = 0; i < channels.size(); ++i) {
        if (channels[i].to != node && channels[i].from != node) continue;
        (channels[i].to == node ? words : credits)[i].pop_front();
        (channels[i].to == node ? credits : words)[i].push_back(now + channels[i].latency);
      }
      if (node == 0) result.issues.push_back(now);
      Cycle& retire = result.retires[moved[node]++];
      retire = std::max(retire, now + tails[node]);
    }
  }
  return result;
}

TEST(ArrayTiming, StreamsMatchAPerCycleStepper) {
  std::mt19937 random(1);
  Stream stream;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<int> tails{0};
    std::vector<Channel> channels;
    const bool roomy = trial % 2 == 0;  // so that the stream reaches one thread a cycle, and coasts
    for (std::uint32_t node = 1, size = 2 + random() % 12; node < size; ++node) {
      tails.push_back(random() % 4 == 0 ? 7 : 0);
      for (unsigned inputs = 1 + random() % 3; inputs > 0; --inputs) {
        channels.push_back({static_cast<std::uint32_t>(random() % node), node, static_cast<int>(1 + random() % 3),
                            static_cast<int>(1 + random() % 6 + (roomy ? 14 : 0))});
      }
    }
    std::vector<Cycle> ready(1 + random() % 200);
    for (std::size_t i = 0; i < ready.size(); ++i) ready[i] = random() % 40 == 0 ? 2 * i + random() % 30 : 0;

    const Pipeline pipeline(tails, channels);
    Stepped got{.blocked = std::vector<Cycle>(tails.size())};
    stream.start(pipeline, got.blocked);
    for (const Cycle earliest : ready) {
      const Passage passage = stream.pass(earliest);
      got.issues.push_back(passage.issue);
      got.retires.push_back(passage.retire);
    }
    const Stepped expected = step_channels(tails, channels, ready);
    ASSERT_EQ(got.issues, expected.issues) << trial;
    ASSERT_EQ(got.retires, expected.retires) << trial;
    ASSERT_EQ(got.blocked, expected.blocked) << trial;
  }
}

TEST(ArrayTiming, LockstepMatchesAPerCycleStepper) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Cycle scheduled = 1 + random() % 6;
    const Cycle length = 50;
    Lockstep lockstep(scheduled);
    std::vector<Cycle> returns(length + scheduled + 1);  // by the time at which they are due
    Cycle now = 0;
    for (Cycle time = 0; time < std::ssize(returns); ++time, ++now) {
      while (now < returns[time]) ++now;
      for (unsigned loads = time < length ? random() % 3 : 0; loads > 0; --loads) {
        const Cycle latency = 1 + random() % 12;
        returns[time + scheduled] = std::max(returns[time + scheduled], now + latency);
        lockstep.load(time, latency);
      }
    }
    ASSERT_EQ(lockstep.finish(), now - std::ssize(returns)) << trial;
  }
}

TEST(ArrayTiming, TheSpareBufferHidesOnlyTheLoadThatItForesaw) {
  ConfigurationBuffers buffers(4, 8);
  EXPECT_EQ(buffers.switch_to(0, 0), 8);
  EXPECT_EQ(buffers.switch_to(1, 10), 16);
  EXPECT_EQ(buffers.switch_to(2, 100), 100);
  EXPECT_EQ(buffers.switch_to(1, 200), 208);
  EXPECT_EQ(buffers.switch_to(2, 209), 209);
  EXPECT_EQ(buffers.switch_to(2, 210), 210);
}

TEST(ArrayTiming, MessagesTakeACycleALink) {
  const Tiling tiling({22, 16}, Array(Machine().set("array.height", 3)));
  std::vector<Cycle> times(23, 100);
  relay(tiling, std::ssize(times), Flow::outward, times, {});
  for (int array = 0; array < std::ssize(times); ++array) EXPECT_EQ(times[array], 100 + array % 5 * 4 + array / 5 * 3);
  times[7] = 1000;
  relay(tiling, std::ssize(times), Flow::inward, times, {});
  EXPECT_EQ(times[0], 1000 + 2 * 4 + 3);
}

}  // namespace
}  // namespace wafersim::fabric::cgra
