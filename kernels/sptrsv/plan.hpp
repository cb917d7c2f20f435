// What is known of a triangular solve before any PE's tables are written: its cycles, and the size of those tables.
//
// A solve follows one global order, level by level, so that the earliest unfinished transfer can always move and
// nothing deadlocks. A PE's tables hold only what it takes part in, so their size follows the matrix, not the mesh.
#pragma once

#include <array>

#include "engine/memory.hpp"
#include "kernels/spmv/plan.hpp"
#include "mapping/sparse/levels.hpp"

namespace wafersim::kernels::sptrsv {

/// The numbers of a solve, and what the machine charges for them.
struct Arithmetic {
  NumberFormat format;
  bool unit_diagonal;
  fabric::Rules rules;
  Costs costs;

  /// Words from one number to the next where routers tell numbers apart, which takes whole flits.
  std::int64_t stride() const { return rules.padded(format.words()); }
  /// Cycles to turn sums into solved values.
  Cycle solves(std::int64_t count) const {
    return costs.multiplies(count) + (unit_diagonal ? 0 : costs.divisions(count));
  }
};

/// What stays the same whatever the mapping and the collectives.
struct Problem : Arithmetic {
  const sparse::Matrix& triangle;
  const sparse::Levels& levels;
};

struct Collectives {
  Choice broadcast{"sparse-multicast"};
  Choice reduce{"sparse-star"};
};

struct PePlan {
  std::int32_t cells = 0;        ///< numbers that it keeps
  std::int32_t pivots = 0;       ///< rows that it solves, whose cells come first, by ascending row
  std::int64_t table_bytes = 0;  ///< of its entries, right-hand sides, indices and route steps, on the machine
  std::int64_t code_words = 0;   ///< of its instructions, on the host
  std::array<std::uint32_t, 4> switches{};  ///< by the Side that the words travel to
};

struct Plan {
  fabric::Mesh mesh;
  Collectives collectives;
  engine::LargeVector<PePlan> pes;

  Cycle predicted_cycles = 0;
  std::int64_t hops = 0;  ///< that messages make, whatever their length
  /// The PE that needs most memory, and a bound on its bytes.
  fabric::Coord fullest;
  std::int64_t most_bytes = 0;
};

/// Row i is solved on PE (col_to_x[i], row_to_y[i]), which holds its pivot; the mapping's owners play no part.
Plan make_plan(const Problem& problem, const sparse::Mapping& mapping, Collectives collectives);

}  // namespace wafersim::kernels::sptrsv
