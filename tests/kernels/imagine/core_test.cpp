// The Imagine core against direct evaluation, and against the bounds that its units set.
#include "kernels/imagine/core.hpp"

#include <gmock/gmock.h>

#include <random>

#include "engine/error.hpp"
#include "mapping/ir/evaluate.hpp"
#include "mapping/stencil/evaluator.hpp"

namespace wafersim::imagine {
namespace {

using ir::Opcode;
using ir::Type;
using stencil::Body;
using stencil::Box;
using stencil::NodeId;
using stencil::Point;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// No two weights are equal, so no product is shared.
Body convolution(int width, int height) {
  stencil::BodyBuilder builder;
  NodeId total = 0;
  for (int i = 0; i < width * height; ++i) {
    const NodeId tap = builder.tap({0, {i % width - width / 2, i / width - height / 2}}, Type::f32);
    const NodeId term = builder.apply({Opcode::fmul, Type::f32}, tap, builder.real(Type::f32, i + 2));
    total = i == 0 ? term : builder.apply({Opcode::fadd, Type::f32}, total, term);
  }
  return builder.finish({"convolve", {{"u"}}, {{"o"}}, {}, {}, {total}});
}

int between(std::mt19937& random, int least, int most) { return std::uniform_int_distribution(least, most)(random); }

/// In 1 to 3 dimensions, with several inputs and outputs. A linear one stays exact on small whole numbers.
Body random_body(std::mt19937& random, bool linear) {
  stencil::BodyBuilder builder;
  const Type type = random() % 4 == 0 ? Type::f64 : Type::f32;
  const int dimensions = between(random, 1, 3);
  const int radius = between(random, 0, 18 / dimensions / dimensions);
  Body body{"random", std::vector<stencil::Plane>(between(random, 1, 3), {"u", type})};
  const auto tap = [&] {
    Point offset;
    for (int axis = 0; axis < dimensions; ++axis) offset[axis] = between(random, -radius, radius / 2 + 1);
    return builder.tap({static_cast<std::uint32_t>(random() % body.inputs.size()), offset}, type);
  };
  std::vector<NodeId> pool{builder.apply({Opcode::sitofp, type, Type::i32}, builder.index(random() % dimensions))};
  for (int count = between(random, 1, 60); count > 0; --count) {
    const NodeId a = pool.back();
    const NodeId b = linear || random() % 2 == 0 ? tap() : pool[random() % pool.size()];
    const NodeId scaled = builder.apply({Opcode::fmul, type}, b, builder.real(type, between(random, -3, 3)));
    const std::array choices{
        builder.apply({Opcode::fadd, type}, a, scaled),
        builder.apply({Opcode::fsub, type}, a, b),
        builder.apply({Opcode::fmin, type}, b, a),
        builder.apply({Opcode::sin, type}, b),
        builder.apply({Opcode::fdiv, type}, a, builder.apply({Opcode::fma, type}, b, b, builder.real(type, 1))),
        builder.apply({Opcode::select, type}, builder.apply({Opcode::flt, Type::i1, type}, a, b), tap(), a)};
    pool.push_back(choices[random() % (linear || random() % 2 == 0 ? 2 : choices.size())]);
  }
  for (int count = between(random, 1, 3); count > 0; --count) {
    body.outputs.push_back({"o", type});
    body.results.push_back(body.results.empty() ? pool.back() : pool[random() % pool.size()]);
  }
  return builder.finish(body);
}

stencil::Tile random_tile(const Body& body, Box box, std::mt19937& random, float unit = 1) {
  stencil::Tile tile{box, stencil::grids_for(body.inputs, body.reach().around(box))};
  for (stencil::Grid& grid : tile.inputs) {
    grid.box.for_each([&](Point cell) {
      const float value = unit * between(random, 1, 9);
      grid.set(cell, grid.type == Type::f32 ? ir::to_bits(value) : ir::to_bits(double{value}));
    });
  }
  return tile;
}

/// A node at a time, for each cell.
std::vector<stencil::Grid> evaluate_tile(const Body& body, const stencil::Tile& tile) {
  auto outputs = stencil::grids_for(body.outputs, tile.box);
  tile.box.for_each([&](Point cell) {
    std::vector<ir::Bits> values;
    for (const auto& [kind, computed, operands, immediate] : body.nodes) {
      using enum stencil::Node::Kind;
      values.push_back(immediate);
      if (kind == tap) values.back() = tile.inputs[body.taps[immediate].input].at(cell + body.taps[immediate].offset);
      if (kind == index) values.back() = static_cast<std::uint32_t>(cell[static_cast<int>(immediate)]);
      if (kind > index)
        values.back() = ir::evaluate(computed, values[operands[0]], values[operands[1]], values[operands[2]]);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].set(cell, values[body.results[i]]);
  });
  return outputs;
}

TEST(Imagine, RandomBodiesOnRandomCoresMatchDirectEvaluation) {
  int spilled = 0, merged = 0, slowed = 0;
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    fabric::Machine machine;
    if (seed % 4 != 0) {
      machine.set("imagine.registers", between(random, 4, 12)).set("imagine.scratchpad_ports", between(random, 1, 2));
      machine.set("imagine.clusters", between(random, 1, 11)).set("imagine.streams", between(random, 2, 8));
      for (const char* name : {"adders", "multipliers", "dividers", "communicators", "add", "logic", "communicate",
                               "scratchpad_latency", "stream_latency"}) {
        machine.set(std::string("imagine.") + name, between(random, 1, 3));
      }
    }
    const Architecture architecture(machine);
    const bool linear = random() % 2 == 0;
    const Body body = random_body(random, linear);
    const Options options{static_cast<Tree>(random() % 3), between(random, 0, 12), static_cast<Scheduler>(random() % 2),
                          between(random, 0, 1) * between(random, 1, 3)};
    const auto sums = static_cast<Sums>(random() % 3);
    const Compiled compiled = compile(body, sums, options, architecture);
    const Point size =
        seed % 5 == 0 ? Point{27, 8, 1} : Point{between(random, 1, 20), between(random, 1, 3), between(random, 1, 4)};
    const stencil::Tile tile = random_tile(body, {{5, 0, 2}, size}, random, linear ? 1 : 0.1F);
    const bool exact = linear || sums == Sums::as_written;
    ASSERT_TRUE(run_tile(compiled, architecture, tile).outputs == evaluate_tile(exact ? body : compiled.body, tile));
    spilled += compiled.kernel.allocation.scratchpad_words > 0 ? 1 : 0;
    merged += compiled.consolidation.size() > 1 ? 1 : 0;
    slowed += compiled.kernel.limit == "registers" ? 1 : 0;
  }
  EXPECT_GT(spilled, 20);
  EXPECT_GT(merged, 20);
  EXPECT_GT(slowed, 2);
}

TEST(Imagine, ConvolutionsComeNearTheBoundOfTheirUnits) {
  const Architecture architecture{fabric::Machine()};
  std::mt19937 random(1);
  for (const auto& [width, height] : {std::pair{3, 1},
                                      {5, 1},
                                      {15, 1},
                                      {64, 1},
                                      {4, 3},
                                      {3, 3},
                                      {1, 3},
                                      {1, 5},
                                      {5, 5},
                                      {6, 6},
                                      {7, 7},
                                      {25, 4},
                                      {16, 9}}) {
    for (const Sums sums : {Sums::as_written, Sums::reordered, Sums::partial}) {
      SCOPED_TRACE(fmt::format("{}x{}, sums {}", width, height, static_cast<int>(sums)));
      const Body body = convolution(width, height);
      const Compiled compiled = compile(body, sums, {}, architecture);
      const stencil::Tile tile = random_tile(body, {{}, {4000, 1, 1}}, random);
      const stencil::TileResult result = run_tile(compiled, architecture, tile);
      EXPECT_TRUE(result.outputs == evaluate_tile(body, tile));
      const int communications = std::min(width - 1, 7) * (sums == Sums::partial ? 1 : height);
      const double bound = std::max<double>(width * height / 2.0, communications) * 4000 / 8;
      EXPECT_GE(result.cycles, bound);
      EXPECT_LE(result.cycles, 1.15 * bound);
    }
  }
}

TEST(Imagine, CyclesAreThoseOfTheSchedule) {
  const Architecture architecture{fabric::Machine()};
  std::mt19937 random(1);
  const Body body = convolution(1, 1);
  const Compiled compiled = compile(body, Sums::as_written, {}, architecture);
  // A read, a product and a write take 1 + 4 + 1 cycles, and a new iteration starts in every cycle.
  EXPECT_EQ(run_tile(compiled, architecture, random_tile(body, {{}, {1, 1, 1}}, random)).cycles, 6);
  EXPECT_EQ(run_tile(compiled, architecture, random_tile(body, {{}, {27, 8, 1}}, random)).cycles, 6 + 26);
  const Compiled serial = compile(body, Sums::as_written, {.stages = 1}, architecture);
  EXPECT_EQ(run_tile(serial, architecture, random_tile(body, {{}, {27, 8, 1}}, random)).cycles, 6 * 27);
  EXPECT_EQ(serial.kernel.limit, "dependences");
}

TEST(Imagine, ItIsTheMicrocodeThatRuns) {
  const Architecture architecture{fabric::Machine()};
  std::mt19937 random(1);
  const Body body = convolution(5, 3);
  const Compiled compiled = compile(body, Sums::as_written, {}, architecture);
  const stencil::Tile tile = random_tile(body, {{}, {27, 8, 1}}, random);
  const auto expected = evaluate_tile(body, tile);
  for (std::size_t cycle = 0; cycle < compiled.kernel.code.instructions.size(); ++cycle) {
    for (std::size_t i = 0; i < compiled.kernel.code.instructions[cycle].size(); ++i) {
      Compiled broken = compiled;
      auto& op = broken.kernel.code.instructions[cycle][i];
      if (op.destinations.empty()) continue;
      op.destinations[0].index += 5;
      EXPECT_FALSE(run_tile(broken, architecture, tile).outputs == expected);
    }
  }
  Compiled crowded = compiled;
  crowded.kernel.code.instructions[0].push_back(compiled.kernel.code.instructions[0][0]);
  EXPECT_THAT([&] { run_tile(crowded, architecture, tile); }, ThrowsMessage<Error>(HasSubstr("while it is busy")));
}

TEST(Imagine, TreesTradeTheCriticalPathForRegisters) {
  const Architecture architecture{fabric::Machine()};
  const Body body = convolution(64, 1);
  const auto path = [&](const Options& options) {
    std::vector<int> depths;
    for (const stencil::Node& node : compile(body, Sums::reordered, options, architecture).body.nodes) {
      depths.push_back(node.opcode() == Opcode::fadd ? 1 + std::max(depths[node.operands[0]], depths[node.operands[1]])
                                                     : 0);
    }
    return depths.back();
  };
  EXPECT_EQ(path({Tree::chain}), 63);
  EXPECT_EQ(path({Tree::balanced}), 6);
  for (const int most : {6, 10, 17, 32, 63}) EXPECT_EQ(path({Tree::asymmetric, most}), most);

  const auto live = [&](Tree tree, Scheduler scheduler) {
    return compile(convolution(7, 7), Sums::reordered, {tree, 0, scheduler, 1}, architecture)
        .kernel.allocation.pressure.total;
  };
  EXPECT_GT(live(Tree::balanced, Scheduler::lazy), 1.5 * live(Tree::asymmetric, Scheduler::lazy));
  EXPECT_GT(live(Tree::balanced, Scheduler::lazy), 1.5 * live(Tree::balanced, Scheduler::lifetime));
}

TEST(Imagine, ASortingNetworkRunsAtTheBoundOfItsUnits) {
  constexpr int side = 7, count = side * side;
  stencil::BodyBuilder builder;
  std::vector<NodeId> values(count);
  for (int i = 0; i < count; ++i) values[i] = builder.tap({0, {i % side, i / side}}, Type::f32);
  for (int i = 0; i <= count / 2; ++i) {
    for (int j = i + 1; j < count; ++j) {
      const NodeId less = builder.apply({Opcode::flt, Type::i1, Type::f32}, values[i], values[j]);
      const NodeId least = builder.apply({Opcode::select, Type::f32}, less, values[i], values[j]);
      values[j] = builder.apply({Opcode::select, Type::f32}, less, values[j], values[i]);
      values[i] = least;
    }
  }
  const Body median = builder.finish({"median", {{"u"}}, {{"o"}}, {}, {}, {values[count / 2]}});
  const Architecture architecture{fabric::Machine()};
  const Kernel kernel = compile(median, Sums::as_written, {}, architecture).kernel;
  EXPECT_LE(kernel.allocation.schedule.interval, 1.03 * least_interval(kernel.loop, architecture));
}

TEST(Imagine, PartialSumsSaveStorage) {
  const Architecture architecture{fabric::Machine()};
  const auto stored = [&](int width, int height, Sums sums) {
    return stored_words(compile(convolution(width, height), sums, {}, architecture).kernel.loop);
  };
  EXPECT_EQ(stored(128, 1, Sums::reordered), 128 - 8);
  EXPECT_EQ(stored(128, 1, Sums::partial), 128 / 8);
  EXPECT_EQ(stored(16, 9, Sums::reordered), 9 * (16 - 8));
  EXPECT_EQ(stored(16, 9, Sums::partial), 9 + 1);
}

TEST(Imagine, WhatDoesNotFitIsRefused) {
  const auto compiling = [](const char* setting, int value) {
    return [=] {
      compile(convolution(200, 1), Sums::reordered, {Tree::balanced},
              Architecture(fabric::Machine().set("imagine.registers", 4).set(setting, value)));
    };
  };
  EXPECT_THAT(compiling("imagine.microcode", 99), ThrowsMessage<Error>(HasSubstr("needs 100 instructions")));
  EXPECT_THAT(compiling("imagine.scratchpad", 0), ThrowsMessage<Error>(HasSubstr("raise imagine.scratchpad")));
}

}  // namespace
}  // namespace wafersim::imagine
