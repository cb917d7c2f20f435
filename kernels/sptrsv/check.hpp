// Checks the x of a triangular solve against the host. It holds each row to the backward error of substitution in any
// order of summing, whatever the matrix's condition.
#pragma once

#include <optional>
#include <string>

#include "kernels/numbers.hpp"

namespace wafersim::kernels {

struct SolveCheck {
  /// The largest |b - T x| / (|T| |x|) over the rows, less what underflow explains.
  double backward_error = 0;
  /// What is wrong with the first row that is.
  std::optional<std::string> fault;
};

/// Some rows of T x = b, so that several checkers can each keep a share of the triangle.
class Equations {
 public:
  /// Keeps the `part`-th of `parts` runs of rows, which have about as many entries each.
  Equations(sparse::Matrix triangle, sparse::Values rhs, NumberFormat format, int part = 0, int parts = 1);

  /// `x` is whole. The largest error and the first fault of all parts, in order, are those of the whole triangle.
  SolveCheck check(const sparse::Values& x) const;

 private:
  std::optional<std::string> overflow_in(const sparse::Values& x) const;

  NumberFormat format_;
  bool lower_;
  sparse::Index first_row_ = 0;
  sparse::Matrix rows_;
  sparse::Values rhs_;
};

/// Checks all rows.
SolveCheck check_solve(const sparse::Matrix& triangle, const sparse::Values& rhs, const sparse::Values& x,
                       NumberFormat format);

}  // namespace wafersim::kernels
