// A halo exchange, as a part of a fabric program. Stencils and structured CG both use it.
//
//   setup:   route_halos(pe, ...), and put the tile's cells in each plane's buffer, in the order of Box::index
//   resume:  round = exchange.advance(core, round, overlap), from round 0, once in each resume until it gives `done`;
//            from the next resume on, Reader(exchange, core) has the values of the taps
#pragma once

#include <span>
#include <vector>

#include "fabric/program.hpp"
#include "mapping/stencil/evaluator.hpp"
#include "mapping/stencil/halo.hpp"

namespace wafersim::stencil {

struct ExchangeBuffers {
  std::vector<fabric::Buffer> planes;
  fabric::Buffer halo = fabric::Buffer::none;
  fabric::Buffer outbox = fabric::Buffer::none;  ///< it keeps the last message that was packed
};

/// Routes the flows that taps of this reach need, on a PE that has a tile. It takes the colours below
/// `tiling.colors()`, which exchanges that follow one another share.
void route_halos(fabric::Setup& pe, const Tiling& tiling, Reach reach);

class HaloExchange {
  struct Class;

 public:
  static constexpr int done = -1;

  /// What a Reader is made for.
  enum class Reads { nothing, slabs, all_layers };

  HaloExchange(const Tiling& tiling, std::vector<Plane> planes, std::vector<Tap> taps, ExchangeBuffers buffers,
               Reads reads = Reads::all_layers);

  const Halos& halos() const { return halos_; }
  Slab all_layers() const { return {0, tiling_.size().z}; }
  /// For a PE that has a tile, as are all the calls below.
  const HaloPlan& plan(fabric::Coord at) const { return halos_.plans()[halos_.class_of(*tiling_.tile_at(at))]; }

  /// Queues a round, with its share of `overlap` cycles of computing beside it. Returns the round to go on with in the
  /// next resume, or `done`. The halo holds one slab.
  int advance(fabric::Core& core, int round, Cycle overlap, Slab slab) const;
  int advance(fabric::Core& core, int round, Cycle overlap) const {
    return advance(core, round, overlap, all_layers());
  }

  /// The same in reverse, for planes of floats: what the halo holds goes to the tiles that own those cells, and is
  /// added to them. It takes one resume more than there are rounds, and queues nothing in the last.
  int send_back(fabric::Core& core, int round, Cycle overlap, Slab slab) const;

  /// Reads a PE's tile and halo, at cells that count from the tile's first. It lasts until either changes.
  class Reader final : public TapReader {
   public:
    Reader(const HaloExchange& exchange, fabric::Pe& pe, Slab slab);
    Reader(const HaloExchange& exchange, fabric::Pe& pe) : Reader(exchange, pe, exchange.all_layers()) {}

    const Word* read(std::size_t tap, const Box& cells, Word* scratch) const override;

   private:
    const HaloExchange& exchange_;
    fabric::Pe& pe_;
    Slab slab_;
    const Class& class_;
    std::vector<Grid> surroundings_;  ///< for each plane, if any is laid out
  };

 private:
  /// From a buffer to an outbox or to a tap's values.
  struct Copy {
    fabric::Buffer buffer;
    std::int64_t from_word, to_word;  ///< that the runs count from
    int words;                        ///< of a value
    Runs runs;

    void run(fabric::Pe& pe, Word* to) const;
  };

  /// How a round's message is sent: straight from its plane where it lies there in one piece, and else from the outbox.
  struct Message {
    fabric::Op send;
    std::vector<Copy> packing;
  };

  struct Reading {
    std::vector<Piece> pieces;
    bool has_zeros = false;
    std::vector<Copy> of_tile;
  };

  /// What is worked out once for the tiles of one plan. With small tiles, that would take longer than the copying.
  struct Class {
    Box tile;
    std::vector<Message> messages;           ///< for each round, with all layers
    std::vector<Reading> readings;           ///< for each tap, unless its plane is laid out
    std::vector<std::vector<Copy>> layouts;  ///< for each plane
  };

  void choose_layouts();
  void plan_reading(const HaloPlan& plan, Class& alike) const;
  Copy copy_of(const Piece& piece, Box cells, Slab slab) const;
  Message message_of(const Round& round, Slab slab) const;
  /// Fills the outbox if need be, and writes the op that sends the message.
  void pack(fabric::Core& core, const Message& message, fabric::Op& send) const;
  void add_received(fabric::Core& core, const Round& round, Slab slab) const;

  Tiling tiling_;
  std::vector<Plane> planes_;
  std::vector<Tap> taps_;
  ExchangeBuffers buffers_;
  Halos halos_;
  /// For each plane, unless none has one: the reach over which a Reader lays it out once, for its many taps to share.
  std::vector<std::optional<Reach>> laid_out_;
  std::vector<Class> classes_;
};

}  // namespace wafersim::stencil
