#include "kernels/sptrsv/sptrsv.hpp"

#include <gmock/gmock.h>

#include "engine/error.hpp"
#include "io/machine_file.hpp"
#include "mapping/sparse/assemble.hpp"
#include "mapping/sparse/generators.hpp"
#include "mapping/sparse/random.hpp"

namespace wafersim::kernels {
namespace {

using sparse::Index;
using ::testing::HasSubstr;

/// A diagonally dominant triangle with a few long rows and columns.
sparse::Factor random_triangle(sparse::Random& random, bool complex, bool upper) {
  const Index size = 1 + random.below(random.below(8) == 0 ? 700 : 40);
  const std::int64_t count = std::int64_t{size} * (1 + random.below(4));
  sparse::Entries entries(count, complex);
  for (std::int64_t k = 0; k < count; ++k) {
    const Index i = k < size ? k : k % 7 == 0 ? size - 1 : random.below(size);
    const Index j = k < size ? k : k % 5 == 0 ? 0 : random.below(i + 1);
    entries.set(k, upper ? j : i, upper ? i : j, k < size ? 4.0 * size : random.value());
    if (complex) entries.values.imag[k] = random.value();
  }
  return make_factor("given", assemble(size, size, std::move(entries), sparse::Symmetry::general), false);
}

/// Tight buffers, wide links, few switch positions and cores that run one op at a time.
fabric::Machine random_machine(sparse::Random& random) {
  fabric::Machine machine;
  for (const char* name : {"link.depth", "inject.depth", "eject.depth", "link.latency", "link.width"}) {
    machine.set(name, 1 + random.below(3));
  }
  for (const char* name : {"router.positions", "router.rewrite", "core.group_size", "core.op_start"}) {
    machine.set(name, random.below(5));
  }
  return machine;
}

fabric::Result simulate_solve(const sparse::Factor& factor, const Sptrsv& solve) {
  return solve.run(multiply(factor.matrix, sparse::default_vector(factor.matrix.rows))).run;
}

TEST(Sptrsv, EveryMappingAndCollectiveFindsTheKnownSolution) {
  std::vector<std::string_view> mappings{"auto", "wavefront"};
  for (const auto& policy : sparse::mapping_policies()) mappings.push_back(policy.name);
  std::vector<std::string_view> broadcasts;
  for (const Choice& choice : broadcast_choices()) broadcasts.push_back(choice.is_none() ? "auto" : choice.name);
  sparse::Random random(1, 0);
  for (const std::string_view mapping : mappings) {
    for (const std::string_view broadcast : broadcasts) {
      for (const Choice& reduce : reduce_choices()) {
        for (const Precision precision : {Precision::f32, Precision::f64}) {
          const ProductRequest request{.mesh = fabric::Mesh{1 + random.below(7), 1 + random.below(7)},
                                       .mapping = std::string(mapping),
                                       .broadcast = std::string(broadcast),
                                       .reduce = std::string(reduce.name),
                                       .format = {precision, random.below(3) == 0},
                                       .effort = random.below(3)};
          SCOPED_TRACE(fmt::format("{} {} {}", mapping, broadcast, reduce.name));
          const sparse::Factor factor = random_triangle(random, request.format.complex, random.below(2) == 0);
          const sparse::Values expected = sparse::default_vector(factor.matrix.rows);
          const sparse::Values rhs = multiply(factor.matrix, expected);
          const Sptrsv solve(factor, request, random_machine(random));
          const SptrsvResult result = solve.run(rhs);
          for (std::size_t i = 0; i < expected.size(); ++i) {
            ASSERT_LT(std::abs(result.x[i] - expected[i]), 64 * request.format.roundoff()) << i;
          }
          ASSERT_EQ(check_solve(factor.matrix, rhs, result.x, request.format).fault, std::nullopt);
          ASSERT_GE(result.run.cycles(), solve.least_cycles());
          ASSERT_LE(result.run.totals.most_memory, solve.chosen().plan.most_bytes);
        }
      }
    }
  }
}

TEST(Sptrsv, CyclesAreThoseOfTheTimingRules) {
  const sparse::Factor factor = make_factor("lower", sparse::generate("banded:2:1", 0), false);
  const fabric::Machine wse3 = io::load_machine("wse3");
  const Cycle loop = wse3[fabric::setting::loop_start];
  const Cycle arithmetic = 2 * (wse3[fabric::setting::divide] + 1) + wse3[fabric::setting::nonzero];
  EXPECT_EQ(simulate_solve(factor, {factor, {.mesh = fabric::Mesh{1, 1}}, wse3}).cycles(), loop + arithmetic);

  // x[0] crosses five links southward, to the PE that multiplies by it and solves x[1].
  const ProductRequest request{.own_mapping = sparse::edge_owned({1, 6}, {0, 5}, {0, 0})};
  const fabric::Rules rules(wse3);
  const Cycle message = 1 + rules.op_start + rules.inject.latency + 5 * rules.link.latency + rules.eject.latency + 1 +
                        wse3[fabric::setting::scatter];
  const fabric::Result result = simulate_solve(factor, {factor, request, wse3});
  EXPECT_EQ(result.cycles(), 2 * loop + arithmetic + message);
  EXPECT_EQ(result.word_hops(), 5);
}

TEST(Sptrsv, LevelZeroNeedsNoCommunication) {
  const sparse::Factor factor = make_factor("given", sparse::generate("banded:100:0", 0), false);
  const ProductRequest request{fabric::Mesh{4, 4}, "level-set", {}, "chain", "chain"};
  EXPECT_EQ(simulate_solve(factor, {factor, request, {}}).word_hops(), 0);
}

TEST(Sptrsv, AutoBeatsLevelSetWithChainsAndPredictsItsCycles) {
  const sparse::Factor factor = make_factor("lower", sparse::generate("laplace2d:40", 0), false);
  const fabric::Machine wse3 = io::load_machine("wse3");
  const Sptrsv chosen(factor, {.mesh = fabric::Mesh{64, 64}}, wse3);
  const Sptrsv fixed(factor, {fabric::Mesh{64, 64}, "level-set", {}, "chain", "chain"}, wse3);
  const auto cycles = [&](const Sptrsv& solve) {
    const auto simulated = static_cast<double>(simulate_solve(factor, solve).cycles());
    EXPECT_NEAR(static_cast<double>(solve.chosen().plan.predicted_cycles) / simulated, 1, 0.05);
    return simulated;
  };
  EXPECT_LT(3 * cycles(chosen), cycles(fixed));
}

TEST(Sptrsv, TheCheckNoticesAnErrorOfAFewRoundings) {
  const sparse::Factor factor = make_factor("lower", sparse::generate("laplace2d:5", 0), false);
  sparse::Values x = sparse::default_vector(25);
  const sparse::Values rhs = multiply(factor.matrix, x);
  x.real[24] *= 1 + 0x1p-19;
  EXPECT_THAT(check_solve(factor.matrix, rhs, x, {}).fault.value_or(""), HasSubstr("row 25 has a backward error"));
  x.real[3] = std::nan("");
  EXPECT_THAT(check_solve(factor.matrix, rhs, x, {}).fault.value_or(""), HasSubstr("row 4 of x overflowed"));
}

TEST(Sptrsv, SharesOfTheEquationsTogetherCheckEveryRow) {
  sparse::Random random(2, 0);
  for (int trial = 0; trial < 40; ++trial) {
    const NumberFormat format{Precision::f32, trial % 2 == 0};
    const sparse::Matrix triangle = random_triangle(random, format.complex, trial % 4 < 2).matrix;
    sparse::Values x = sparse::default_vector(triangle.rows);
    const sparse::Values rhs = multiply(triangle, x);
    x.real[random.below(triangle.rows)] *= 1.01;
    const int parts = 2 + random.below(60);
    SolveCheck together;
    for (int part = 0; part < parts; ++part) {
      const SolveCheck own = Equations(triangle, rhs, format, part, parts).check(x);
      together = {std::max(together.backward_error, own.backward_error), together.fault ? together.fault : own.fault};
    }
    const SolveCheck whole = check_solve(triangle, rhs, x, format);
    ASSERT_TRUE(whole.fault);
    EXPECT_EQ(together.fault, whole.fault);
    EXPECT_EQ(together.backward_error, whole.backward_error);
  }
}

TEST(Sptrsv, APlacedSolveOutlivesItsInputs) {
  const PlacedSolve placed = [] {
    const sparse::Factor factor = make_factor("pattern", sparse::generate("laplace2d:6", 0), false);
    const Sptrsv solve(factor, {.mesh = fabric::Mesh{3, 2}}, {});
    EXPECT_THROW(PlacedSolve(solve, sparse::default_vector(35)), Error);
    return PlacedSolve(solve, multiply(factor.matrix, sparse::default_vector(36)));
  }();
  EXPECT_EQ(placed.run().x, sparse::default_vector(36));
}

}  // namespace
}  // namespace wafersim::kernels
