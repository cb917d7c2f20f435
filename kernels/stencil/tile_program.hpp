// What the mesh programs of a stencil share: a tile of each plane on each PE, and the loop over steps.
#pragma once

#include <memory>

#include "fabric/machine.hpp"
#include "fabric/result.hpp"
#include "kernels/stencil/core.hpp"
#include "kernels/stencil/exchange.hpp"
#include "kernels/stencil/problem.hpp"

namespace wafersim::stencil {

/// When a PE computes, within one step.
struct Schedule {
  Cycle before = 0;           ///< the exchange
  std::vector<Cycle> beside;  ///< the exchange of each slab
  Cycle after = 0;
};

class TileProgram : public fabric::Program {
 public:
  void setup(fabric::Setup& pe) const override;
  bool resume(fabric::Core& core) const override;
  int buffers(fabric::Coord /*at*/) const override { return buffer_count_; }
  std::size_t state_bytes() const override { return sizeof(Progress); }
  std::vector<std::string> phases() const override { return {"exchange", "compute"}; }

  /// Views of the tiles that a run handed over.
  std::vector<Patch> patches(std::vector<fabric::Output>& tiles) const;
  /// Puts them together.
  std::vector<Grid> gather(std::vector<fabric::Output> tiles) const;

  /// The number of slabs that z is cut into.
  int slabs() const { return (tiling_.size().z + slab_depth_ - 1) / slab_depth_; }

 protected:
  enum Phase { exchanging, computing };

  struct Progress {
    std::int32_t step;
    std::int32_t slab;
    std::int32_t round;
    bool prepared;
  };

  /// The arguments must outlive the program. `may_cut` allows slabs.
  TileProgram(const Body& body, const Problem& problem, const Tiling& tiling, bool may_cut);

  /// Queues more of a step. Returns true once it has queued the last of it and filled the outputs' buffers.
  virtual bool work(fabric::Core& core, TileIndex tile, Progress& progress) const = 0;

  std::vector<fabric::Buffer> new_buffers(std::size_t count);
  fabric::Buffer new_buffer() { return new_buffers(1)[0]; }
  Slab slab(int number) const;

  /// The buffer of an output, which is made when a step first needs it.
  Word* output_words(fabric::Core& core, std::size_t output, Box tile) const;
  /// Computes one slab of the outputs, into their buffers.
  void evaluate(fabric::Core& core, TileIndex tile, const Evaluator& evaluator, const TapReader& taps, Slab slab) const;
  /// Room for the halo of a second slab, which travels while the first is computed.
  void reserve_second_halo(fabric::Core& core, const HaloPlan& plan) const;

  const Body& body_;
  const Problem& problem_;
  const Tiling& tiling_;
  int buffer_count_ = 0;
  const std::vector<fabric::Buffer> inputs_ = new_buffers(body_.inputs.size());
  const std::vector<fabric::Buffer> outputs_ = new_buffers(body_.outputs.size());
  const fabric::Buffer outbox_ = new_buffer();

 private:
  Reach reach_;
  std::int32_t slab_depth_;
};

/// Exchanges halos of the inputs. With `every_tile`, the core itself computes each tile in each step; otherwise it is
/// simulated once for each size of tile, and the evaluator gives the same values.
std::unique_ptr<TileProgram> make_halo_program(const TileCore& core, const Problem& problem, const Tiling& tiling,
                                               const fabric::Machine& machine, bool every_tile);

/// Exchanges partial sums, on the scalar core. A body that is not associative is refused.
std::unique_ptr<TileProgram> make_sums_program(const Body& body, const Problem& problem, const Tiling& tiling,
                                               const fabric::Machine& machine);

}  // namespace wafersim::stencil
