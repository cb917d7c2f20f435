// What is timed on the host is the work that was simulated.
#include "kernels/host/timing.hpp"

#include <gtest/gtest.h>

#include "mapping/sparse/factor.hpp"

namespace wafersim::kernels {
namespace {

void expect_near(const sparse::Values& values, const sparse::Values& expected, double tolerance) {
  ASSERT_EQ(values.size(), expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) ASSERT_LT(std::abs(values[i] - expected[i]), tolerance) << i;
}

TEST(HostTiming, MultipliesRealAndComplexNumbers) {
  sparse::Matrix matrix = sparse::generate("random:3000:9", 1);
  const sparse::Values x = sparse::default_vector(matrix.cols);
  const HostTiming real = time_spmv(matrix, x, {}, 2);
  expect_near(real.result, multiply(matrix, x), 1e-4);
  EXPECT_EQ(real.bytes, 8 * matrix.nnz() + 4 * 3001 + 2 * 4 * 3000);
  matrix.values.imag = matrix.values.real;
  expect_near(time_spmv(matrix, x, {Precision::f64, true}, 1).result, multiply(matrix, x), 1e-12);
}

TEST(HostTiming, SolvesEitherTriangleWithAndWithoutThreads) {
  const sparse::Matrix lower = make_factor("lower", sparse::generate("laplace2d:66", 1), false).matrix;
  // The transpose of a Laplacian's triangle is its mirror image through the centre.
  sparse::Matrix upper = transposed_pattern(lower);
  upper.values.real.assign(lower.values.real.rbegin(), lower.values.real.rend());
  const sparse::Values x = sparse::default_vector(lower.cols);
  for (const sparse::Matrix& triangle : {lower, upper}) {
    for (const int threads : {1, 2}) {
      expect_near(time_sptrsv(triangle, level_sets(triangle), multiply(triangle, x), {}, threads).result, x, 1e-5);
    }
  }
}

TEST(HostTiming, RunsTheIterationsThatTheMeshRuns) {
  const sparse::Matrix matrix = sparse::generate("laplace2d:20", 1);
  const sparse::Values b = multiply(matrix, sparse::default_vector(matrix.cols));
  const fabric::Machine machine;
  for (const bool jacobi : {false, true}) {
    const CgSettings settings{{Precision::f64}, jacobi, 0, 7};
    const auto laplacian = laplace_operator({20, 20}, fabric::Mesh{2, 2}, settings.format, machine);
    const CgResult simulated = run_cg(*laplacian, positive_diagonal(matrix, "A"), b, settings, machine);
    expect_near(time_cg(matrix, b, settings, 1).result, simulated.x, 1e-10);
  }
}

}  // namespace
}  // namespace wafersim::kernels
