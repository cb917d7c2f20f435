#include "mapping/sparse/mapping.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "engine/error.hpp"
#include "io/matrix/mapping_file.hpp"
#include "mapping/sparse/assemble.hpp"
#include "mapping/sparse/generators.hpp"
#include "mapping/sparse/levels.hpp"
#include "mapping/sparse/random.hpp"
#include "mapping/sparse/refine.hpp"

namespace wafersim::sparse {
namespace {

using ::testing::ElementsAre;

Matrix scattered(Index rows, Index cols, std::int64_t count, Random& random) {
  Entries entries(count, false);
  for (std::int64_t k = 0; k < count; ++k) {
    const Index row = random.below(rows);
    entries.set(k, row, random.below(cols), 1);
  }
  return assemble(rows, cols, std::move(entries), Symmetry::general);
}

/// The same graph, with its vertices renumbered at random.
Matrix shuffled(const Matrix& matrix) {
  std::vector<Index> number(matrix.rows);
  std::ranges::iota(number, 0);
  Random(1, 0).shuffle(number);
  Entries entries(matrix.nnz(), false);
  std::int64_t k = 0;
  for (Index i = 0; i < matrix.rows; ++i) {
    for (const Index j : matrix.row(i)) entries.set(k++, number[i], number[j], 1);
  }
  return assemble(matrix.rows, matrix.cols, std::move(entries), Symmetry::general);
}

std::int64_t heaviest(const Matrix& matrix, const Mapping& mapping) {
  return std::ranges::max(nonzeros_per_pe(matrix, mapping));
}

TEST(Mappings, SimpleOnesFollowTheirFormulas) {
  const Matrix matrix = generate("banded:7:1", 0);
  const Mapping block = make_mapping("block", matrix, {3, 2}, 0);
  EXPECT_THAT(block.col_to_x, ElementsAre(0, 0, 0, 1, 1, 1, 2));
  EXPECT_THAT(block.row_to_y, ElementsAre(0, 0, 0, 0, 1, 1, 1));
  EXPECT_THAT(nonzeros_per_pe(matrix, block), ElementsAre(8, 3, 0, 0, 6, 2));
  EXPECT_THAT(make_mapping("cyclic", matrix, {3, 2}, 0).col_to_x, ElementsAre(0, 1, 2, 0, 1, 2, 0));
}

// The file reader checks every size and range, so the round trip tests both.
TEST(Mappings, AllAreValidForAnyShapeAndSurviveAFile) {
  Random random(1, 0);
  for (int trial = 0; trial < 150; ++trial) {
    const Index rows = random.below(60);
    const Index cols = trial % 2 == 0 ? rows : random.below(60);
    const Matrix matrix = scattered(rows, cols, random.below(4) * std::min(rows, cols), random);
    const fabric::Mesh mesh{1 + random.below(trial % 3 == 0 ? 90 : 4), 1 + random.below(6)};
    for (const MappingPolicy& policy : mapping_policies()) {
      const Mapping mapping = policy.make(matrix, mesh, trial);
      ASSERT_EQ(mapping, policy.make(matrix, mesh, trial)) << policy.name;
      for (const Mapping& each : {mapping, refine(matrix, mapping, {0.3, 0.03})}) {
        ASSERT_EQ(io::parse_mapping(io::format_mapping(each), policy.name, matrix), each);
      }
    }
  }
}

TEST(Mappings, RcmRecoversABand) {
  const Matrix matrix = shuffled(generate("banded:200:2", 0));
  const Mapping mapping = make_mapping("rcm", matrix, {200, 200}, 0);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (const Index j : matrix.row(i)) ASSERT_LE(std::abs(mapping.row_to_y[i] - mapping.col_to_x[j]), 3);
  }
}

TEST(Mappings, BalancedCutsAreOptimalOnALine) {
  Random random(2, 0);
  for (int trial = 0; trial < 30; ++trial) {
    const Matrix matrix = scattered(12, 40, 60, random);
    const auto& start = matrix.row_start;
    std::int64_t best = matrix.nnz();
    for (Index a = 0; a <= 12; ++a) {
      for (Index b = a; b <= 12; ++b) {
        best = std::min(best, std::max({start[a], start[b] - start[a], matrix.nnz() - start[b]}));
      }
    }
    const Mapping mapping = make_mapping("balanced", matrix, {1, 3}, 0);
    EXPECT_EQ(heaviest(matrix, mapping), best);
    EXPECT_TRUE(std::ranges::is_sorted(mapping.row_to_y));
  }
  const Matrix skewed = generate("rmat:11:8", 0);
  EXPECT_LT(3 * heaviest(skewed, make_mapping("balanced", skewed, {8, 8}, 0)),
            heaviest(skewed, make_mapping("block", skewed, {8, 8}, 0)));
}

TEST(Mappings, PartitionKeepsNeighboursTogether) {
  const Matrix matrix = shuffled(generate("laplace2d:64", 0));
  const Mapping mapping = make_mapping("partition", matrix, {4, 4}, 0);
  std::int64_t apart = 0;
  for (Index i = 0; i < matrix.rows; ++i) {
    for (const Index j : matrix.row(i)) apart += mapping.col_to_x[i] != mapping.col_to_x[j];
  }
  EXPECT_LT(apart, matrix.nnz() / 15);
  EXPECT_LT(heaviest(matrix, mapping), 1.1 * matrix.nnz() / 16);
}

TEST(Mappings, LevelSetPutsLowLevelsAboveHighOnes) {
  const Matrix matrix = generate("laplace2d:3", 0);
  EXPECT_THAT(level_sets(matrix).of_row, ElementsAre(0, 1, 2, 1, 2, 3, 2, 3, 4));
  const Mapping bands = make_mapping("level-set", matrix, {3, 3}, 0);
  EXPECT_THAT(bands.row_to_y, ElementsAre(0, 0, 1, 0, 1, 2, 1, 2, 2));
  EXPECT_THAT(bands.col_to_x, ElementsAre(0, 1, 0, 2, 1, 0, 2, 1, 2));
}

TEST(Refine, ComesCloseToAnEvenLoad) {
  const Matrix matrix = generate("laplace2d:100", 0);
  const Mapping start = make_mapping("random", matrix, {32, 32}, 0);
  const double mean = matrix.nnz() / 1024.0;
  EXPECT_GT(heaviest(matrix, start), 1.3 * mean);
  EXPECT_LT(heaviest(matrix, refine(matrix, start)), 1.07 * mean);
}

TEST(Refine, GivesFarPesLessToDo) {
  const Matrix matrix = generate("laplace2d:100", 0);
  const auto counts = nonzeros_per_pe(matrix, refine(matrix, make_mapping("random", matrix, {32, 32}, 0), {1, 0}));
  for (int pe = 0; pe < 1024; ++pe) ASSERT_LT(counts[pe] + pe % 32, matrix.nnz() / 1024.0 + 15.5 + 4);
}

TEST(MappingFiles, AreReadAsTypedAndRefusedByLine) {
  const Matrix matrix = generate("banded:2:1", 0);
  const auto parse = [&](const std::string& body) {
    return io::parse_mapping("# mine\r\nwafersim-mapping 1\r\nMesh 2 3\r\n" + body, "m", matrix);
  };
  EXPECT_EQ(parse("col_to_x 1 0 # swapped\n\nROW_TO_Y\n2.0e+00\n0"), edge_owned({2, 3}, {2, 0}, {1, 0}));
  const auto expect_refused = [&](const std::string& body, const std::string& message) {
    EXPECT_THAT([&] { parse(body); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(message)));
  };
  expect_refused("row_to_y 0\n3\n", "line 5: the row_to_y \"3\" is outside 0 to 2");
  expect_refused("row_to_y 0 1 2\n", "line 4: row_to_y has 3 numbers");
  expect_refused("row_to_y 0 1\n", "no col_to_x");
  expect_refused("row_to_y 0 1\nrow_to_y 0 1\n", "twice");
  expect_refused("rows_to_y 0 1\n", "row_to_y");
}

}  // namespace
}  // namespace wafersim::sparse
