// The messages that give each tile its halo. They depend only on the tiling and the taps.
//
// Columns move along x first and then along y, so that corners ride with the rows and need no routes of their own.
// A halo wider than a tile takes a round for each tile that it spans, in which a PE passes on what it last received.
// Each plane travels only as far as its own taps reach, and each row only as wide; no word crosses a link twice.
#pragma once

#include <span>
#include <vector>

#include "mapping/stencil/body.hpp"
#include "mapping/stencil/pieces.hpp"

namespace wafersim::stencil {

/// A block of an outgoing message, and where the sender holds its cells.
struct Parcel {
  Block block;  ///< its offset is within the message
  std::vector<Piece> sources;
};

/// A tile sends one message with the flow and receives one. Either may be empty. Words are for each layer of z.
struct Round {
  Flow flow;
  std::vector<Parcel> parcels;
  std::int64_t sent = 0;
  std::int64_t received = 0;
  std::int64_t received_at = 0;   ///< within the halo
  std::int64_t words_so_far = 0;  ///< of the longer message of each round, up to and with this one
};

/// What the tiles of one class hold, send and receive.
struct HaloPlan {
  TileIndex tile{};  ///< one of the class
  Box box;           ///< from 0
  Box interior;      ///< the cells that read nothing from other tiles
  std::vector<Block> blocks;
  std::vector<Round> rounds;
  std::int64_t halo_words = 0;  ///< for each layer of z
};

/// Tiles share a plan unless they are near an edge, or near the place where the tiles get smaller.
class Halos {
 public:
  Halos(const Tiling& tiling, std::span<const Plane> planes, std::span<const Tap> taps);

  const std::vector<HaloPlan>& plans() const { return plans_; }
  std::size_t class_of(TileIndex tile) const { return classes_[1][tile[1]] * classes_across_ + classes_[0][tile[0]]; }

 private:
  std::array<std::vector<std::uint32_t>, 2> classes_;
  std::size_t classes_across_ = 0;
  std::vector<HaloPlan> plans_;
};

}  // namespace wafersim::stencil
