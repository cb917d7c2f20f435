// Runs a solve's tables on the mesh.
#pragma once

#include "fabric/simulate.hpp"
#include "kernels/sptrsv/tables.hpp"

namespace wafersim::kernels::sptrsv {

/// The tables take the north-west corner of `mesh`. A PE's output is x for its pivots, keyed by its index on the
/// corner.
fabric::Result run_tables(const Arithmetic& arithmetic, const Tables& tables, fabric::Mesh mesh,
                          const fabric::Machine& machine, const fabric::RunOptions& options);

}  // namespace wafersim::kernels::sptrsv
