// The course of a solve, as a series of things that happen to PEs and routers. It is gone through once for each
// candidate, to predict its cycles, and once more for the winner, to write the tables.
#pragma once

#include <span>

#include "kernels/sptrsv/tables.hpp"

namespace wafersim::kernels::sptrsv {

/// A mesh row or a mesh column.
struct Lane {
  Axis axis;
  std::int32_t number;

  fabric::Coord at(std::int32_t position) const {
    return axis == Axis::row ? fabric::Coord{position, number} : fabric::Coord{number, position};
  }
};

/// A number that is added to a place on a PE of its lane. Deliveries from one place to other PEs travel as one word.
struct Delivery {
  std::int32_t from;
  Place source;
  std::int32_t to;
  Place target;

  Way way() const { return to > from ? high : low; }
};

/// The numbers that a PE moves in one exchange.
struct Party {
  std::int32_t sent = 0;
  std::array<std::int32_t, 2> received{};  ///< by Way
};

/// Hears the course of a solve, in the global order.
class Listener {
 public:
  virtual ~Listener() = default;

  /// A multiply comes with its entry of the triangle, and a solve with its pivot and row.
  virtual void work(fabric::Coord at, Instruction instruction, std::int64_t entry, sparse::Index row) = 0;
  virtual void catch_up(fabric::Coord at, std::int32_t serial) = 0;

  /// A router's next step for the words that travel to `side`. Unless it `is_new`, it lengthens the last one.
  virtual void route(fabric::Coord at, fabric::Side side, Switch step, bool is_new) = 0;
  /// A word that has been routed passes its targets. Its sender sent `earlier` ones in this exchange.
  virtual void carry(Lane /*lane*/, std::span<const Delivery> /*word*/, std::int32_t /*earlier*/) {}
  /// Comes for each PE of an exchange after all its words.
  virtual void exchange(Lane lane, std::int32_t position, Party party) = 0;

  /// A row's reduce, a column's multicast or, with `sources`, its chain broadcast.
  virtual void wave(Lane lane, Wave wave, std::span<const std::int32_t> sources) = 0;
};

/// The cells that a PE ends up with.
struct Cells {
  std::int32_t all = 0;
  std::int32_t pivots = 0;
};

/// Returns the cells by `Mesh::index`.
std::vector<Cells> go_through(const Problem& problem, const sparse::Mapping& mapping, Collectives collectives,
                              Listener& listener);

/// The place of a router's side among all, such that those along a lane are adjacent.
inline std::int64_t port_index(fabric::Mesh mesh, fabric::Coord at, fabric::Side side) {
  const bool in_row = side == fabric::Side::west || side == fabric::Side::east;
  return index(side) * mesh.size() + (in_row ? mesh.index(at) : std::int64_t{at.x} * mesh.height + at.y);
}

}  // namespace wafersim::kernels::sptrsv
