// Arrays that tile a mesh, and the messages that start and end their threads. Those travel along a tree: down the
// western arrays, and from each of them east along its row.
#pragma once

#include <vector>

#include "engine/run.hpp"
#include "fabric/cgra/array.hpp"

namespace wafersim::fabric::cgra {

/// Arrays are numbered row by row. PEs past the last whole array stay idle.
struct Tiling {
  /// Refuses a mesh that does not hold one array.
  Tiling(Mesh whole, const Array& array);

  std::int64_t parent(std::int64_t array) const { return array - (array % grid.width == 0 ? grid.width : 1); }
  /// The way from an array's parent to it, and the links between their north-west PEs.
  Side side(std::int64_t array) const { return array % grid.width == 0 ? Side::south : Side::east; }
  int hops(std::int64_t array) const { return side(array) == Side::south ? shape.height : shape.width; }
  /// An array's PE, as a place on the mesh.
  Coord locate(std::int64_t array, Coord pe) const;

  /// Cycles from the first flit of a train to its last, on links whose credits may hold it back.
  Cycle train_cycles(std::int64_t flits) const;

  Mesh mesh;
  Mesh shape;
  Mesh grid;
  Cycle link_latency;
  std::int64_t link_depth;
};

/// The first `arrays` arrays, in even runs over the parts of an engine run.
struct Crew {
  std::int64_t arrays = 1;
  int parts = 1;

  std::int64_t first(int part) const { return (arrays * part + parts - 1) / parts; }
  int part_of(std::int64_t array) const { return static_cast<int>(array * parts / arrays); }
};

enum class Flow : std::uint8_t { outward, inward };

/// Passes a message along the tree, on the engine. An array sends it on once it has heard from all before it in the
/// flow, and no earlier than its entry in `times`, which becomes the cycle in which it did. `times` holds this rank's
/// even run of the first `arrays`. Collective. It takes one host thread, since a window holds only a few events.
engine::RunCost relay(const Tiling& tiling, std::int64_t arrays, Flow flow, std::span<Cycle> times,
                      const engine::Ranks& ranks);

}  // namespace wafersim::fabric::cgra
