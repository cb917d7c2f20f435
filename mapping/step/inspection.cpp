#include "mapping/step/inspection.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mapping/ir/rewriting.hpp"

namespace wafersim::step {
namespace {

std::vector<std::uint32_t> shaping_parameters(const ir::Function& function, std::span<const ir::Value> accesses) {
  std::vector<ir::Value> pending;
  for (const ir::Value access : accesses) pending.push_back(function[access].operands[0]);
  for (const ir::Block& block : function.blocks) {
    if (block.condition != ir::none) pending.push_back(block.condition);
  }
  const std::vector<bool> shapes = reached_from(function, std::move(pending));
  std::vector<std::uint32_t> found;
  for (std::uint32_t i = 0; i < function.parameters.size(); ++i) {
    const ir::Parameter& parameter = function.parameters[i];
    const bool integer = parameter.kind == ir::Parameter::Kind::scalar && !is_float(function[parameter.value].type());
    if (integer && shapes[parameter.value]) found.push_back(i);
  }
  return found;
}

}  // namespace

void Inspection::assume_nothing() {
  facts = {.objects = std::move(facts.objects)};
  for (auto& access : facts.objects) access.second = 0;
  std::set<ir::Address> all;
  for (auto& object : pages) all.merge(object.second);
  pages = {{0, std::move(all)}};
}

Inspector::Inspector(const ir::Function& function, bool with_pages)
    : function_(function),
      interpreter_(function),
      pragmas_(function, interpreter_),
      with_pages_(with_pages),
      by_value_(function.values.size()),
      pointers_(function.parameters.size()) {
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.body) {
      const ir::Instruction& it = function[value];
      if (!is_access(it)) continue;
      accesses_.push_back(value);
      by_value_[value] = {it.base == ir::none ? static_cast<std::uint32_t>(pointers_.size()) : it.base,
                          size_of(it.type())};
      if (it.base == ir::none) pointers_.emplace_back();
    }
  }
  shaping_ = shaping_parameters(function, accesses_);
  interpreter_.watch([this](ir::Value access, ir::Address address) { note(access, address); });
}

inline void Inspector::note(ir::Value access, ir::Address address) {
  constexpr ir::Address page = ir::Memory::page_size;
  pragmas_.note(access, address);
  Access& it = by_value_[access];
  Pointer& pointer = pointers_[it.pointer];
  pointer.low = std::min(pointer.low, address);
  pointer.high = std::max(pointer.high, address + it.bytes);
  if (!with_pages_) return;
  for (const ir::Address start : {address / page * page, (address + it.bytes - 1) / page * page}) {
    if (std::exchange(it.last_page, start) != start) pointer.pages.insert(start);
  }
}

/// For each pointer, the least one among those that overlap it, directly or through others.
std::vector<std::uint32_t> Inspector::group_overlaps() const {
  std::vector<std::uint32_t> object(pointers_.size());
  std::ranges::iota(object, 0);
  std::vector<std::uint32_t> sorted = object;
  std::ranges::sort(sorted, {}, [&](std::uint32_t pointer) { return pointers_[pointer].low; });
  for (auto first = sorted.begin(); first != sorted.end();) {
    ir::Address high = pointers_[*first].high;
    auto last = first + 1;
    for (; last != sorted.end() && pointers_[*last].low < high; ++last) high = std::max(high, pointers_[*last].high);
    const std::uint32_t least = *std::min_element(first, last);
    for (; first != last; ++first) object[*first] = least;
  }
  return object;
}

Inspection Inspector::conclude(std::span<const Bits> parameters) {
  const std::uint64_t blocks = std::reduce(interpreter_.visits().begin(), interpreter_.visits().end());
  Inspection found{.facts = {.independent = pragmas_.conclude()},
                   .blocks = blocks - std::exchange(blocks_before_, blocks)};
  const std::vector<std::uint32_t> object = group_overlaps();
  for (const ir::Value access : accesses_) {
    found.facts.objects[access] = object[by_value_[access].pointer];
    by_value_[access].last_page = 0;
  }
  for (const std::uint32_t i : shaping_) {
    found.facts.arguments[i] = truncate(parameters[i], function_[function_.parameters[i].value].type());
  }
  for (std::size_t i = 0; i < pointers_.size(); ++i) {
    if (with_pages_) found.pages[object[i]].insert(pointers_[i].pages.begin(), pointers_[i].pages.end());
    pointers_[i] = {};
  }
  return found;
}

ir::Function specialise(ir::Function function, const Facts& facts) {
  for (const auto& [parameter, bits] : facts.arguments) {
    ir::Instruction& it = function[function.parameters[parameter].value];
    it.operation.opcode = Opcode::constant;
    it.immediate = bits;
  }
  for (const auto& [access, object] : facts.objects) function[access].base = object;
  for (ir::Block& block : function.blocks) block.parallel = false;
  for (const ir::BlockId header : facts.independent) function.blocks[header].parallel = true;
  return function;
}

}  // namespace wafersim::step
