#include "kernels/stencil/reduce.hpp"

#include <algorithm>
#include <cmath>

#include "engine/error.hpp"
#include "fabric/rules.hpp"
#include "kernels/collectives/allreduce.hpp"
#include "kernels/stencil/check.hpp"
#include "kernels/stencil/core_timer.hpp"
#include "mapping/ir/evaluate.hpp"
#include "mapping/stencil/evaluator.hpp"

namespace wafersim::stencil {
namespace {

/// Reduces values that lie one after another, with a plane for each component.
class Folder {
 public:
  explicit Folder(const Body& body) : body_(body), evaluator_(body), words_(words_of(body.outputs[0].type)) {}

  /// Joins the last half of the values with the first until one is left, and returns its components.
  fabric::Words fold(std::span<Word* const> planes, std::int64_t count) const {
    std::vector<Word> joined(count / 2 * words_ * planes.size());
    for (; count > 1; count -= count / 2) {
      const Box half{{}, {static_cast<std::int32_t>(count / 2), 1, 1}};
      std::vector<Word*> outputs(planes.size());
      for (std::size_t i = 0; i < planes.size(); ++i) outputs[i] = joined.data() + i * half.size.x * words_;
      evaluator_.run(half, half, {}, Halves(*this, planes, count - count / 2), outputs);
      for (std::size_t i = 0; i < planes.size(); ++i) std::copy_n(outputs[i], half.cells() * words_, planes[i]);
    }
    std::vector<Word> result;
    for (const Word* plane : planes) result.insert(result.end(), plane, plane + words_);
    return fabric::Words::of(result);
  }

  fabric::Words fold(std::vector<Grid> grids) const {
    std::vector<Word*> planes(grids.size());
    std::ranges::transform(grids, planes.begin(), [](Grid& grid) { return grid.words.data(); });
    return fold(planes, grids[0].box.cells());
  }

 private:
  class Halves final : public TapReader {
   public:
    Halves(const Folder& folder, std::span<Word* const> planes, std::int64_t last_half)
        : folder_(folder), planes_(planes), last_half_(last_half) {}

    const Word* read(std::size_t tap, const Box& cells, Word* /*scratch*/) const override {
      const std::size_t input = folder_.body_.taps[tap].input;
      const std::int64_t first = cells.first.x + (input < planes_.size() ? last_half_ : 0);
      return planes_[input % planes_.size()] + first * folder_.words_;
    }

   private:
    const Folder& folder_;
    std::span<Word* const> planes_;
    std::int64_t last_half_;
  };

  const Body& body_;
  Evaluator evaluator_;
  int words_;
};

class ReduceProgram final : public fabric::Program {
 public:
  ReduceProgram(const TileCore& core, const Problem& problem, const Tiling& tiling, const fabric::Machine& machine)
      : planes_(core.body().outputs),
        problem_(problem),
        tiling_(tiling),
        folder_(core.body()),
        allreduce_(
            tiling.mesh(), kernels::Allreduce::Over::mesh,
            {.words = std::ssize(planes_) * words_of(planes_[0].type), .buffer = total, .sum = fabric::Sum::custom},
            fabric::Rules(machine)) {
    CoreTimer timer(core);
    for (const std::int32_t x : {0, tiling.cut(0).tiles - 1}) {
      for (const std::int32_t y : {0, tiling.cut(1).tiles - 1}) {
        const std::int64_t cells = tiling.box({x, y}).cells();
        Cycle cycles = 0;
        for (auto left = static_cast<std::int32_t>(cells); left > 1; left -= left / 2)
          cycles += timer.cycles({left / 2, 1, 1});
        fold_cycles_[cells] = cycles;
      }
    }
  }

  void setup(fabric::Setup& pe) const override {
    if (tiling_.mesh().contains(pe.at())) allreduce_.route(pe);
  }

  bool resume(fabric::Core& core) const override {
    if (!tiling_.mesh().contains(core.at())) return false;
    if (core.stage() > 0) {
      core.output(0, core[total]);
      return false;
    }
    const Box box = tiling_.box(*tiling_.tile_at(core.at()));
    const std::int64_t words = box.cells() * std::ssize(planes_) * words_of(planes_[0].type);
    core.reserve(words * std::int64_t{sizeof(Word)});
    core.touch(3 * words);
    std::vector<Grid> tile = grids_for(planes_, box);
    for (std::uint32_t i = 0; i < tile.size(); ++i) problem_.first_values(i, tile[i].type, box, tile[i].words.data());
    core.set(total, folder_.fold(std::move(tile)));
    core.compute(fold_cycles_.at(box.cells()));
    core.phase(1);
    allreduce_.run(core);
    return core.at() == fabric::Coord{};
  }

  fabric::Words combine(const fabric::Words& received, const fabric::Words& loaded) const override {
    std::vector<Grid> pair = grids_for(planes_, {{}, {2, 1, 1}});
    for (const int x : {0, 1}) {
      const std::vector<Grid> cell = grids_of_cell(planes_, x == 0 ? loaded : received);
      for (std::size_t i = 0; i < pair.size(); ++i) pair[i].set({x, 0, 0}, cell[i].at({}));
    }
    return folder_.fold(std::move(pair));
  }

  int buffers(fabric::Coord /*at*/) const override { return 1; }
  std::vector<std::string> phases() const override { return {"compute", "allreduce"}; }

 private:
  static constexpr fabric::Buffer total{0};

  const std::vector<Plane>& planes_;
  const Problem& problem_;
  const Tiling& tiling_;
  Folder folder_;
  kernels::Allreduce allreduce_;
  std::map<std::int64_t, Cycle> fold_cycles_;  ///< by the cells of a tile
};

}  // namespace

Tiling tiling_to_reduce(Point size, fabric::Mesh mesh) {
  if (Box{{}, size}.cells() > INT32_MAX) refuse("a reduce kernel takes at most {} cells", INT32_MAX);
  const std::int32_t width = std::clamp(size.x, 1, mesh.width);
  return {size, {width, std::clamp(size.y == 1 ? size.x / width : size.y, 1, mesh.height)}, Boundary::clamp};
}

std::unique_ptr<fabric::Program> make_reduce_program(const TileCore& core, const Problem& problem, const Tiling& tiling,
                                                     const fabric::Machine& machine) {
  return std::make_unique<ReduceProgram>(core, problem, tiling, machine);
}

std::vector<Grid> grids_of_cell(const std::vector<Plane>& planes, fabric::Words words) {
  std::vector<Grid> grids = grids_for(planes, {{}, {1, 1, 1}});
  for (std::size_t i = 0; i < grids.size(); ++i) {
    grids[i].set({}, load_bits(words.view<Word>().data(), static_cast<std::int64_t>(i), grids[i].type));
  }
  return grids;
}

bool check_reduction(const Body& body, const Problem& problem, const std::vector<Grid>& result, fabric::Mesh mesh) {
  const Folder folder(body);
  std::vector<Grid> values = problem.first_grids(body.outputs);
  const std::vector<Grid> expected = grids_of_cell(body.outputs, folder.fold(values));
  // Where terms cancel, the error goes by the sum of their magnitudes.
  for (Grid& grid : values) {
    if (!ir::is_float(grid.type)) continue;
    grid.box.for_each([&](Point cell) { grid.set(cell, ir::evaluate({ir::Opcode::fabs, grid.type}, grid.at(cell))); });
  }
  const double scale = std::max(largest_magnitude(expected),
                                largest_magnitude(grids_of_cell(body.outputs, folder.fold(std::move(values)))));
  return within_rounding(result, expected, 64.0 + mesh.width + mesh.height + std::sqrt(problem.box().cells()), scale);
}

}  // namespace wafersim::stencil
