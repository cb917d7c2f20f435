#include "mapping/step/pragma_check.hpp"

#include <algorithm>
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
      if (is_store(function[access])) claim.grain = std::min(claim.grain, size_of(function[access].type()));
    }
    for (const ir::BlockId block : loop.blocks) claims_around_[block].push_back(claims_.size());
    claims_.push_back(claim);
  }
}

void PragmaCheck::start() {
  for (Claim& claim : claims_) {
    claim.holds = true;
    if (claim.level == shadows_.size()) shadows_.emplace_back([](ir::Address, ir::Memory::PageBytes) { return true; });
  }
}

void PragmaCheck::touch(Claim& claim, ir::Value access, ir::Address address) {
  if (!claim.holds) return;
  const std::vector<std::uint64_t>& visits = interpreter_.visits();
  if (std::exchange(claim.iteration, visits[claim.header]) != claim.iteration) claim.stamp = stamps_ += 2;
  if (std::exchange(claim.run, visits[claim.preheader]) != claim.run) claim.first_stamp = claim.stamp;
  const ir::Bits stores = is_store(function_[access]) ? 1 : 0;
  const std::size_t grains = (address % claim.grain + size_of(function_[access].type()) - 1) / claim.grain + 1;
  for (std::size_t i = 0; i < grains && claim.holds; ++i) {
    const ir::Address place = (address / claim.grain + i) * sizeof(ir::Bits);
    const ir::Bits mark = shadows_[claim.level].load(place, ir::Type::i64);
    if (mark >= claim.first_stamp && mark < claim.stamp) {
      claim.holds = ((mark | stores) & 1) == 0;
    } else {
      shadows_[claim.level].store(place, ir::Type::i64, std::max(mark, claim.stamp + stores));
    }
  }
}

std::vector<ir::BlockId> PragmaCheck::finish() {
  shadows_.clear();
  std::vector<ir::BlockId> headers;
  for (const Claim& claim : claims_) {
    if (claim.holds) headers.push_back(claim.header);
  }
  std::ranges::sort(headers);
  return headers;
}

}  // namespace wafersim::step
