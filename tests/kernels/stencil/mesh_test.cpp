// The mesh programs against a cell-by-cell evaluation, on seeded stencils, shapes, meshes and boundaries.
#include <gtest/gtest.h>

#include <random>

#include "engine/error.hpp"
#include "fabric/simulate.hpp"
#include "kernels/stencil/check.hpp"
#include "kernels/stencil/stencil.hpp"
#include "kernels/stencil/tile_program.hpp"
#include "mapping/ir/evaluate.hpp"
#include "mapping/ir/front_end.hpp"

namespace wafersim::stencil {
namespace {

using ir::Opcode;

/// A weighted sum of the taps. If not `linear`, some terms enter by their maximum.
Body body_of(const std::vector<Tap>& taps, ir::Type type = ir::Type::f32, bool linear = true) {
  BodyBuilder builder;
  Body body{.name = "test", .outputs = {{"o", type}}};
  NodeId total = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    body.inputs.resize(std::max<std::size_t>(body.inputs.size(), taps[i].input + 1), {"in", type});
    const NodeId weight = builder.real(type, (1 + 0.37 * i) / (taps.size() * taps.size()));
    const NodeId term = builder.apply({Opcode::fmul, type}, builder.tap(taps[i], type), weight);
    total = i == 0 ? term : builder.apply({linear || i % 3 != 2 ? Opcode::fadd : Opcode::fmax, type}, total, term);
  }
  if (!linear)
    total = builder.apply({Opcode::fadd, type}, total,
                          builder.apply({Opcode::sitofp, type, ir::Type::i32}, builder.index(taps.size() % 3)));
  body.results = {total};
  return builder.finish(body);
}

Grid cell_by_cell(const Body& body, const Problem& problem) {
  std::vector<Grid> inputs = problem.first_grids(body.inputs);
  Grid output(problem.box(), body.outputs[0].type);
  for (int step = 0; step < problem.steps; ++step, inputs[0] = output) {
    problem.box().for_each([&](Point cell) {
      std::vector<ir::Bits> values;
      for (const Node& node : body.nodes) {
        ir::Bits value = node.kind == Node::Kind::index ? cell[node.immediate] : node.immediate;
        if (node.kind == Node::Kind::operation) {
          value = ir::evaluate(node.operation, values[node.operands[0]], values[node.operands[1]]);
        } else if (node.kind == Node::Kind::tap) {
          const Tap& tap = body.taps[node.immediate];
          const auto source = resolve(cell + tap.offset, problem.size, problem.boundary);
          value = source ? inputs[tap.input].at(*source) : 0;
        }
        values.push_back(value);
      }
      output.set(cell, values[body.results[0]]);
    });
  }
  return output;
}

struct Case {
  Body body;
  Problem problem;
  fabric::Mesh mesh;
  fabric::Machine machine;
};

Case random_case(unsigned seed, bool linear) {
  std::mt19937 random(seed);
  const auto from = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  const int dimensions = from(1, 3);
  const bool deep = seed % 16 == 5;
  Point size{from(1, dimensions == 1 ? 70 : 14), dimensions > 1 ? from(1, 12) : 1, dimensions > 2 ? from(1, 5) : 1};
  if (seed % 8 == 0) size = {27, 8, 1};
  if (deep) size = {from(2, 5), from(2, 4), from(128, 200)};
  const int reach = from(1, 5);
  std::vector<Tap> taps{{0, {from(1, reach), 0, 0}}};
  for (int count = seed % 5 == 1 ? 40 : from(0, 7); count > 0; --count) {
    Point offset{from(-reach, reach), dimensions > 1 ? from(-reach, reach) : 0,
                 dimensions > 2 || deep ? from(-2, 2) : 0};
    if (deep && offset.z != 0) offset = {0, 0, offset.z};
    taps.push_back({static_cast<std::uint32_t>(from(0, 3) / 3), offset});
  }
  const Problem problem{size, static_cast<Boundary>(from(0, 2)), from(1, 3), {{0, 0}}, {}, seed};
  return {body_of(taps, from(0, 3) == 0 ? ir::Type::f64 : ir::Type::f32, linear), problem, {from(1, 9), from(1, 7)}};
}

struct Finished {
  fabric::Result result;
  Grid output;
};

/// `core` may also be "sums".
Finished run_on(const Case& test, std::string_view core, bool every_tile = false) {
  const Tiling tiling(test.problem.size, test.mesh, test.problem.boundary);
  const auto compiled =
      find_named(cores(), "core", core == "sums" ? "scalar" : core).compile(test.body, {test.machine});
  const auto program = core == "sums" ? make_sums_program(test.body, test.problem, tiling, test.machine)
                                      : make_halo_program(*compiled, test.problem, tiling, test.machine, every_tile);
  Finished finished{fabric::simulate(*program, test.mesh, test.machine)};
  finished.output = program->gather(std::move(finished.result.outputs))[0];
  return finished;
}

TEST(StencilMesh, HalosGiveTheSameBits) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    const Case test = random_case(seed, false);
    ASSERT_EQ(run_on(test, "scalar").output, cell_by_cell(test.body, test.problem)) << "seed " << seed;
  }
}

TEST(StencilMesh, TheHostsCheckGivesTheSameBits) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Case test = random_case(seed, false);
    test.problem.steps = 1;
    std::vector<Grid> outputs = grids_for(test.body.outputs, test.problem.box());
    evaluate_directly(test.body, test.problem.first_grids(test.body.inputs), test.problem.boundary, outputs);
    ASSERT_EQ(outputs[0], cell_by_cell(test.body, test.problem)) << "seed " << seed;
  }
}

TEST(StencilMesh, PartialSumsDifferByRoundingOnly) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const Case test = random_case(seed, true);
    ASSERT_TRUE(within_rounding({run_on(test, "sums").output}, {cell_by_cell(test.body, test.problem)}, 8, 1))
        << "seed " << seed;
  }
}

TEST(StencilMesh, EveryCoreGivesTheSameBitsOnEveryTile) {
  for (const CoreKind& core : cores()) {
    for (unsigned seed = 0; seed < 24; ++seed) {
      const Case test = random_case(seed, false);
      const Finished each = run_on(test, core.name, true);
      ASSERT_EQ(each.output, cell_by_cell(test.body, test.problem)) << core.name << ", seed " << seed;
      ASSERT_EQ(each.result.totals.digest, run_on(test, core.name).result.totals.digest);
    }
  }
}

TEST(StencilMesh, TheCheckOfABandFindsOneWrongCell) {
  if (!ir::has_front_end()) GTEST_SKIP() << "this build has no C front end";
  const brook::Kernel kernel = brook::compile(R"(kernel void drift(float u[][], out float o<>) {
    float2 p = indexof(o).xy;
    o = 0.5 * u[p.y - 2][p.x] + 0.25 * u[p.y + 1][p.x + 1] + p.y; })",
                                              "drift.br", {});
  for (const Boundary boundary : {Boundary::clamp, Boundary::periodic, Boundary::zero}) {
    const Problem problem{{4096, 190, 1}, boundary, 3, {{0, 0}}};
    const std::int32_t rows = band_rows(kernel.body, problem);
    ASSERT_LT(rows, problem.size.y);
    Options options{.mesh = fabric::Mesh{3, 5}, .gather = false};
    const Outcome outcome = run_stencil(kernel, problem, {}, options);
    ASSERT_EQ(outcome.tiles.size(), 15U);
    EXPECT_TRUE(verify(kernel, problem, options, outcome));
    options.core_options.reorder = boundary == Boundary::zero;
    for (const std::int32_t y : {0, rows - 1, rows, 189}) {
      const Point cell{4094, y, 0};
      const Patch& tile = *std::ranges::find_if(
          outcome.tiles, [&](const Patch& patch) { return !intersect(patch.box, {cell, {1, 1, 1}}).empty(); });
      Word value = tile.words[tile.box.index(cell)];
      const std::array patch{Patch{0, {cell, {1, 1, 1}}, &value}};
      EXPECT_TRUE(check_stencil(kernel, problem, patch, options.core_options.reorder));
      value += options.core_options.reorder ? 1 << 22 : 1;
      EXPECT_FALSE(check_stencil(kernel, problem, patch, options.core_options.reorder));
    }
  }
}

const std::vector<Tap> five_points{{0, {}}, {0, {-1, 0}}, {0, {1, 0}}, {0, {0, -1}}, {0, {0, 1}}};

std::int64_t words_moved(const std::vector<Tap>& taps, int steps = 1, std::string_view core = "scalar") {
  return run_on({body_of(taps), {{24, 24, 1}, Boundary::clamp, steps, {{0, 0}}}, {3, 3}}, core).result.word_hops();
}

TEST(StencilMesh, MovesOnlyTheWordsThatAreRead) {
  const std::int64_t one_side = 6 * 8;  // six tiles have a neighbour on a given side, along eight cells
  EXPECT_EQ(words_moved(five_points), 4 * one_side);
  EXPECT_EQ(words_moved({{0, {-3, 0}}, {0, {1, 0}}}), 4 * one_side);
  EXPECT_EQ(words_moved({{0, {1, 1}}}), 2 * one_side + 4);
  EXPECT_EQ(words_moved({{0, {0, 2}}, {0, {1, 1}}}), 3 * one_side + 4) << "only the nearer row has a corner";
  EXPECT_EQ(words_moved({{0, {10, 0}}}), 8 * one_side + 2 * 24) << "a whole tile, and two columns passed on";
  EXPECT_EQ(words_moved({{0, {1, 0}}, {1, {1, 0}}}, 5), 6 * one_side) << "what no output feeds moves once";
  EXPECT_EQ(words_moved({{0, {1, 0}}, {1, {1, 0}}, {2, {1, 0}}}, 1, "sums"), one_side) << "one sum for three inputs";
}

TEST(StencilMesh, TheInteriorHidesTheExchange) {
  const Case test{body_of(five_points), {{96, 96, 1}, Boundary::clamp, 3, {{0, 0}}}, {3, 3}};
  EXPECT_EQ(run_on(test, "scalar").result.cycles(), 3 * 32 * 32 * 5) << "five multiply-adds a cell, and nothing else";
}

TEST(StencilMesh, APeriodicStepTakesNoLongerOnALargerMesh) {
  const auto cycles = [](int side) {
    return run_on({body_of(five_points), {{side, side, 1}, Boundary::periodic}, {side, side}}, "scalar")
        .result.cycles();
  };
  EXPECT_EQ(cycles(40), cycles(8));
}

}  // namespace
}  // namespace wafersim::stencil
