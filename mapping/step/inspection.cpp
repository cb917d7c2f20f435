#include "mapping/step/inspection.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mapping/ir/rewriting.hpp"

namespace wafersim::step {
namespace {

struct Extent {
  ir::Address low = ~ir::Address{0};
  ir::Address high = 0;  ///< past the end
};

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

/// For each pointer, the least one among those that overlap it, directly or through others.
std::vector<std::uint32_t> group_overlaps(const std::vector<Extent>& extents) {
  std::vector<std::uint32_t> object(extents.size());
  std::iota(object.begin(), object.end(), 0);
  std::vector<std::uint32_t> sorted = object;
  std::ranges::sort(sorted, {}, [&](std::uint32_t pointer) { return extents[pointer].low; });
  for (auto first = sorted.begin(); first != sorted.end();) {
    ir::Address high = extents[*first].high;
    auto last = first + 1;
    for (; last != sorted.end() && extents[*last].low < high; ++last) high = std::max(high, extents[*last].high);
    const std::uint32_t least = *std::min_element(first, last);
    for (; first != last; ++first) object[*first] = least;
  }
  return object;
}

}  // namespace

void Inspection::assume_nothing() {
  facts = {.objects = std::move(facts.objects)};
  for (auto& access : facts.objects) access.second = 0;
  std::set<ir::Address> all;
  for (auto& object : pages) all.merge(object.second);
  pages = {{0, std::move(all)}};
}

Inspector::Inspector(const ir::Function& function)
    : function_(function),
      interpreter_(function),
      pragmas_(function, interpreter_),
      pointer_(function.values.size()),
      pointers_(function.parameters.size()) {
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.body) {
      if (!is_access(function[value])) continue;
      accesses_.push_back(value);
      pointer_[value] = function[value].base == ir::none ? pointers_++ : function[value].base;
    }
  }
  shaping_ = shaping_parameters(function, accesses_);
}

Inspection Inspector::inspect(std::span<const Bits> parameters, ir::Memory& memory, bool with_pages) {
  constexpr ir::Address page = ir::Memory::page_size;
  std::vector<Extent> extents(pointers_);
  std::vector<std::set<ir::Address>> pages(with_pages ? pointers_ : 0);
  std::vector<ir::Address> last_page(with_pages ? function_.values.size() : 0);
  pragmas_.start();
  interpreter_.watch([&](ir::Value access, ir::Address address) {
    pragmas_.note(access, address);
    const ir::Address end = address + size_of(function_[access].type());
    Extent& extent = extents[pointer_[access]];
    extent = {std::min(extent.low, address), std::max(extent.high, end)};
    if (!with_pages) return;
    for (const ir::Address start : {address / page * page, (end - 1) / page * page}) {
      if (std::exchange(last_page[access], start) != start) pages[pointer_[access]].insert(start);
    }
  });
  const auto blocks = [&] { return std::reduce(interpreter_.visits().begin(), interpreter_.visits().end()); };
  const std::uint64_t before = blocks();
  ir::Memory copy([&](ir::Address address, ir::Memory::PageBytes bytes) { return memory.copy_page(address, bytes); });
  interpreter_.run(parameters, copy);
  interpreter_.watch({});

  Inspection found{.facts = {.independent = pragmas_.finish()}, .blocks = blocks() - before};
  const std::vector<std::uint32_t> object = group_overlaps(extents);
  for (const ir::Value access : accesses_) found.facts.objects[access] = object[pointer_[access]];
  for (const std::uint32_t i : shaping_) {
    found.facts.arguments[i] = truncate(parameters[i], function_[function_.parameters[i].value].type());
  }
  for (std::size_t pointer = 0; pointer < pages.size(); ++pointer) found.pages[object[pointer]].merge(pages[pointer]);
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
