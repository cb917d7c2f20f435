// Runs a program on a mesh.
#pragma once

#include <optional>

#include "engine/host.hpp"
#include "fabric/machine.hpp"
#include "fabric/program.hpp"
#include "fabric/result.hpp"

namespace wafersim::fabric {

/// Where a program's work is, so that threads and ranks can share it evenly. It changes no result.
struct Busy {
  Mesh corner;                ///< in the north-west; PEs outside it do little or nothing
  double hops_per_cycle = 0;  ///< that messages make, over all PEs
};

/// How to carry out a run. Kernels pass it on unread, and may add `busy`.
struct RunOptions {
  engine::Host host;
  /// Keep every PE's counters and the activity over time, as a trace needs them.
  bool details = false;
  HistoryOptions history{};  ///< counts only with `details`
  std::optional<Busy> busy{};
  /// Otherwise each rank keeps the outputs of its own PEs, in no set order.
  bool gather_outputs = true;
};

/// Collective over the host's ranks. Throws Failure::input if the program breaks a rule or limit of the machine, and
/// Failure::deadlock if it stops with an op unfinished or a word undelivered.
Result simulate(const Program& program, Mesh mesh, const Machine& machine, const RunOptions& options = {});

/// Refuses a mesh that is past the limit or that the host's memory cannot hold. simulate() does so too; call this
/// before any costly preparation.
void require_room(Mesh mesh, const engine::Host& host);

/// Whether this rank will be asked for each PE, by Mesh::index, so that a kernel can leave out the data of the rest.
/// Collective.
std::vector<bool> local_pes(Mesh mesh, const Machine& machine, const engine::Host& host, std::optional<Busy> busy = {});

}  // namespace wafersim::fabric
