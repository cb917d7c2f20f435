#include "kernels/stencil/tile_program.hpp"

#include <algorithm>

#include "mapping/sparse/parallel.hpp"

namespace wafersim::stencil {
namespace {

/// A tile whose cells all read other tiles has nothing to compute during the exchange, and a halo larger than itself.
/// So a deep one goes in slabs, of which one travels while another is computed.
std::int32_t choose_slab_depth(const Tiling& tiling, Reach reach) {
  constexpr std::int32_t least_depth = 64;
  constexpr std::int32_t most_slabs = 10;
  const auto is_narrow = [&](int axis) {
    return tiling.cut(axis).tiles > 1 && tiling.cut(axis).least <= reach.most[axis] - reach.least[axis];
  };
  const std::int32_t depth = tiling.size().z;
  const std::int32_t slabs = is_narrow(0) || is_narrow(1) ? std::clamp(depth / least_depth, 1, most_slabs) : 1;
  return (depth + slabs - 1) / slabs;
}

/// A small tile is copied, so that the tiles stay in the order of their PEs in the host's memory.
void feed_back(fabric::Core& core, fabric::Buffer output, fabric::Buffer input) {
  constexpr std::int64_t most_copied = 256;
  if (core[output].size() > most_copied) return core.set(input, core[output]);
  core[output].copy_to(core.edit<Word>(input).data());
}

}  // namespace

TileProgram::TileProgram(const Body& body, const Problem& problem, const Tiling& tiling, bool may_cut)
    : body_(body),
      problem_(problem),
      tiling_(tiling),
      reach_(body.reach()),
      slab_depth_(may_cut ? choose_slab_depth(tiling, reach_) : tiling.size().z) {}

std::vector<fabric::Buffer> TileProgram::new_buffers(std::size_t count) {
  std::vector<fabric::Buffer> buffers(count);
  for (fabric::Buffer& buffer : buffers) buffer = fabric::Buffer{buffer_count_++};
  return buffers;
}

Slab TileProgram::slab(int number) const {
  const std::int32_t first = number * slab_depth_;
  return {first, std::min(slab_depth_, tiling_.size().z - first)};
}

void TileProgram::setup(fabric::Setup& pe) const {
  const auto tile = tiling_.tile_at(pe.at());
  if (!tile) return;
  route_halos(pe, tiling_, reach_);
  const Box box = tiling_.box(*tile);
  for (std::uint32_t input = 0; input < inputs_.size(); ++input) {
    const ir::Type type = body_.inputs[input].type;
    pe.set(inputs_[input], fabric::Words::unset(box.cells() * words_of(type)));
    problem_.first_values(input, type, box, pe.edit<Word>(inputs_[input]).data());
  }
}

bool TileProgram::resume(fabric::Core& core) const {
  const auto tile = tiling_.tile_at(core.at());
  if (!tile) return false;
  auto& progress = core.state<Progress>();
  if (!work(core, *tile, progress)) return true;
  progress = {progress.step + 1, 0, 0, true};
  if (progress.step == problem_.steps) {
    std::int64_t key = tiling_.mesh().index(core.at()) * std::ssize(outputs_);
    for (const fabric::Buffer output : outputs_) core.output(key++, core.take(output));
    for (int buffer = 0; buffer < buffer_count_; ++buffer) core.take(fabric::Buffer{buffer});
    return false;
  }
  for (const Feed& feed : problem_.feeds) feed_back(core, outputs_[feed.output], inputs_[feed.input]);
  for (const fabric::Buffer output : outputs_) core.take(output);
  return true;
}

std::vector<Patch> TileProgram::patches(std::vector<fabric::Output>& tiles) const {
  std::vector<Patch> patches(tiles.size());
  sparse::for_each_index(std::ssize(tiles), 1 << 12, [&](std::int64_t i) {
    const auto [pe, output] = std::div(tiles[i].key, std::int64_t{std::ssize(outputs_)});
    patches[i] = {static_cast<std::uint32_t>(output), tiling_.box(*tiling_.tile_at(tiling_.mesh().at(pe))),
                  tiles[i].words.view<Word>().data()};
  });
  return patches;
}

std::vector<Grid> TileProgram::gather(std::vector<fabric::Output> tiles) const {
  std::vector<Grid> grids = grids_for(body_.outputs, {{}, tiling_.size()});
  const std::vector<Patch> all = patches(tiles);
  sparse::for_each_index(std::ssize(all), 256, [&](std::int64_t i) {
    auto [output, box, words] = all[i];
    const std::int64_t row = std::int64_t{box.size.x} * box.size.z * words_of(grids[output].type);
    for (Point cell = box.first; cell.y < box.end().y; ++cell.y, words += row)
      std::copy_n(words, row, grids[output].address(cell));
  });
  return grids;
}

Word* TileProgram::output_words(fabric::Core& core, std::size_t output, Box tile) const {
  if (core[outputs_[output]].empty()) {
    core.set(outputs_[output], fabric::Words::unset(tile.cells() * words_of(body_.outputs[output].type)));
  }
  return core.edit<Word>(outputs_[output]).data();
}

void TileProgram::evaluate(fabric::Core& core, TileIndex tile, const Evaluator& evaluator, const TapReader& taps,
                           Slab slab) const {
  const Box box = tiling_.box(tile);
  const Box own{{}, box.size};
  std::array<Word*, most_planes> words;
  for (std::size_t i = 0; i < outputs_.size(); ++i) words[i] = output_words(core, i, box);
  evaluator.run(slab.of(own), own, box.first, taps, words);
}

void TileProgram::reserve_second_halo(fabric::Core& core, const HaloPlan& plan) const {
  if (slabs() > 1) core.reserve(plan.halo_words * slab_depth_ * std::int64_t{sizeof(Word)});
}

}  // namespace wafersim::stencil
