// One sparse triangular solve on the mesh. docs/sptrsv.md describes the algorithm.
#pragma once

#include "fabric/simulate.hpp"
#include "kernels/sptrsv/check.hpp"
#include "kernels/sptrsv/choice.hpp"
#include "kernels/sptrsv/tables.hpp"
#include "mapping/sparse/factor.hpp"

namespace wafersim::kernels {

struct SptrsvResult {
  fabric::Result run;
  sparse::Values x;  ///< where `run.has_outputs`
};

/// A solve whose mapping and collectives are settled. The factor must outlive it.
class Sptrsv {
 public:
  /// Maps and plans as `request` allows. Refuses a pivot that is too small for the precision.
  Sptrsv(const sparse::Factor& factor, const ProductRequest& request, const fabric::Machine& machine);
  Sptrsv(const Sptrsv&) = delete;
  Sptrsv& operator=(const Sptrsv&) = delete;

  const sparse::Levels& levels() const { return levels_; }
  const sptrsv::Chosen& chosen() const { return chosen_; }

  /// No mapping onto the mesh beats the arithmetic along the longest chain of rows, nor an even share of all of it.
  Cycle least_cycles() const;

  /// Places the solve and runs it. Collective.
  SptrsvResult run(const sparse::Values& rhs, const fabric::RunOptions& options = {}) const;

 private:
  friend class PlacedSolve;

  fabric::Machine machine_;
  sparse::Levels levels_;
  sptrsv::Problem problem_;
  sptrsv::Chosen chosen_;
};

/// The share of a solve that this rank's PEs hold. It keeps no reference to the solve, its factor or the right-hand
/// side, which the caller may free before the mesh is built.
class PlacedSolve {
 public:
  /// Collective. `rhs` must fit the request's format.
  PlacedSolve(const Sptrsv& solve, const sparse::Values& rhs, const fabric::RunOptions& options = {});

  /// Collective.
  SptrsvResult run() const;

 private:
  fabric::Machine machine_;
  fabric::Mesh mesh_;
  fabric::RunOptions options_;
  sptrsv::Arithmetic arithmetic_;
  std::vector<sparse::Index> rows_;  ///< in the order of the outputs
  sptrsv::Tables tables_;
};

}  // namespace wafersim::kernels
