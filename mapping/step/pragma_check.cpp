#include "mapping/step/pragma_check.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "mapping/step/simplify.hpp"

namespace wafersim::step {

PragmaCheck::PragmaCheck(const ir::Function& function, const ir::Interpreter& interpreter)
    : function_(function), interpreter_(interpreter), claims_around_(function.blocks.size()) {
  const ir::LoopForest forest(function);
  for (const ir::Loop& loop : forest.loops) {
    if (!function.blocks[loop.header].parallel || loop.preheader == ir::none) continue;
    Claim claim{.header = loop.header, .preheader = loop.preheader, .level = claims_around_[loop.header].size()};
    for (const ir::Value access : accesses_in(function, loop)) {
      if (is_store(function[access]))
        claim.shift = std::min<unsigned>(claim.shift, std::countr_zero(size_of(function[access].type())));
    }
    for (const ir::BlockId block : loop.blocks) claims_around_[block].push_back(claims_.size());
    claims_.push_back(claim);
  }
}

void PragmaCheck::touch(Claim& claim, ir::Value access, ir::Address address) {
  if (!claim.holds) return;
  while (shadows_.size() <= claim.level) shadows_.emplace_back([](ir::Address, ir::Memory::PageBytes) { return true; });
  const std::vector<std::uint64_t>& visits = interpreter_.visits();
  if (std::exchange(claim.iteration, visits[claim.header]) != claim.iteration) claim.stamp = stamps_ += 2;
  if (std::exchange(claim.run, visits[claim.preheader]) != claim.run) claim.first_stamp = claim.stamp;
  const ir::Bits stores = is_store(function_[access]) ? 1 : 0;
  const std::size_t grains =
      ((address % (1U << claim.shift) + size_of(function_[access].type()) - 1) >> claim.shift) + 1;
  for (std::size_t i = 0; i < grains && claim.holds; ++i) {
    const ir::Address place = ((address >> claim.shift) + i) * sizeof(ir::Bits);
    const ir::Bits mark = shadows_[claim.level].load(place, ir::Type::i64);
    if (mark >= claim.first_stamp && mark < claim.stamp) {
      claim.holds = ((mark | stores) & 1) == 0;
    } else {
      shadows_[claim.level].store(place, ir::Type::i64, std::max(mark, claim.stamp + stores));
    }
  }
}

std::vector<ir::BlockId> PragmaCheck::conclude() {
  shadows_.clear();
  std::vector<ir::BlockId> headers;
  for (Claim& claim : claims_) {
    if (std::exchange(claim.holds, true)) headers.push_back(claim.header);
  }
  std::ranges::sort(headers);
  return headers;
}

}  // namespace wafersim::step
