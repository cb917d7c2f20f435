// Computes a body's values over many cells, an operation at a time, in loops that the host vectorises.
#pragma once

#include <span>
#include <vector>

#include "mapping/stencil/body.hpp"
#include "mapping/stencil/grid.hpp"

namespace wafersim::stencil {

/// Where the evaluator gets the values of taps.
class TapReader {
 public:
  /// The values of the body's tap number `tap` for `cells`, in the order of Box::index: in `scratch`, or in place.
  virtual const Word* read(std::size_t tap, const Box& cells, Word* scratch) const = 0;

 protected:
  ~TapReader() = default;
};

class Evaluator {
 public:
  explicit Evaluator(const Body& body);

  /// Computes the cells of `part`, which is `whole` or a range of its rows or layers. Each of `outputs` holds a value
  /// for each cell of `whole`. A cell plus `origin` is its index in the stream. Several threads may call this at once.
  void run(Box part, Box whole, Point origin, const TapReader& taps, std::span<Word* const> outputs) const;

  struct Step;
  /// Computes `count` values of a step.
  using Loop = void (*)(const Step& step, Word* result, const Word* a, const Word* b, const Word* c, int count);

  struct Step {
    Node node;  ///< with registers as its operands
    std::array<ir::Type, 3> operand_types{};
    std::uint32_t result = 0;
    Loop loop = nullptr;
  };

 private:
  void run_chunk(const Box& chunk, std::int64_t first, Point origin, const TapReader& taps,
                 std::span<Word* const> outputs) const;

  std::vector<Step> steps_;
  std::vector<Step> results_;
  int chunk_cells_ = 1;
};

/// The loop for an operation.
Evaluator::Loop loop_for(ir::Operation operation);

/// A grid of zeros for each plane.
std::vector<Grid> grids_for(std::span<const Plane> planes, Box box);

/// Fills `outputs`, which share one box, straight from whole grids, beyond whose edges `boundary` applies.
void evaluate_directly(const Body& body, std::span<const Grid> inputs, Boundary boundary, std::span<Grid> outputs);
/// The same with the body's evaluator at hand, for grids whose rows may go round a stream of `height` rows.
void evaluate_directly(const Body& body, const Evaluator& evaluator, std::span<const Grid> inputs, Boundary boundary,
                       std::span<Grid> outputs, std::int32_t height);

}  // namespace wafersim::stencil
