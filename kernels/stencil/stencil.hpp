// Runs a Brook kernel on the mesh, and checks the result on the host.
#pragma once

#include <optional>
#include <string>

#include "fabric/simulate.hpp"
#include "kernels/stencil/core.hpp"
#include "kernels/stencil/problem.hpp"
#include "mapping/brook/kernel.hpp"

namespace wafersim::stencil {

struct Options {
  std::optional<fabric::Mesh> mesh;  ///< if none, `choose_mesh` gives it
  std::string core = "scalar";
  CoreOptions core_options;
  /// Simulate the core on each tile in each step, and not just once for each size of tile. The result is the same.
  bool every_tile = false;
  /// Put the outputs together on the root. Otherwise those of a large stream stay with the ranks that computed them.
  bool gather = true;
};

struct Outcome {
  fabric::Result result;
  /// One for each output of the body, on the root, if they were gathered. Those of a reduce kernel have one cell.
  std::vector<Grid> outputs;
  /// If they were not: this rank's tiles, whose words are in `result`.
  std::vector<Patch> tiles;

  Point tile;  ///< the largest
  int slabs = 1;
  bool exchanged_sums = false;  ///< and not inputs
  std::unique_ptr<TileCore> core;
};

/// Tiles of about 64 cells that are as wide as the halo, on the real part if the stream fits its memory.
fabric::Mesh choose_mesh(const Body& body, Point size, const fabric::Machine& machine);

/// The feeds that pairs "OUTPUT=INPUT" name. With none, the first output feeds the first gather, or else the first
/// stream.
std::vector<Feed> feeds_named(const brook::Kernel& kernel, const std::vector<std::string>& pairs);

/// Collective.
Outcome run_stencil(const brook::Kernel& kernel, const Problem& problem, const fabric::Machine& machine,
                    const Options& options, const fabric::RunOptions& run_options = {});

/// Whether the host computes the same outputs, as far as this rank has them: to the bit, unless the options reorder
/// sums or the kernel reduces.
bool verify(const brook::Kernel& kernel, const Problem& problem, const Options& options, const Outcome& outcome);

}  // namespace wafersim::stencil
