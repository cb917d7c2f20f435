// How a function passes from the lowering program to the library: as bytes that only the same build can read.
#pragma once

#include <cstdint>
#include <istream>
#include <ostream>
#include <type_traits>

#include "mapping/ir/function.hpp"

namespace wafersim::ir {

/// Raise this when the graph's structs or opcodes change, or the lowering program's arguments.
constexpr std::uint32_t transfer_version = 2;

/// Writes `item` to an output stream, or reads it from an input stream.
template <class Stream, class Item>
void transfer(Stream& stream, Item& item) {
  const auto fields = [&](auto&... field) { (transfer(stream, field), ...); };
  if constexpr (std::is_same_v<Item, Function>) {
    fields(item.name, item.files, item.parameters, item.values, item.blocks, item.result);
  } else if constexpr (std::is_same_v<Item, Parameter>) {
    fields(item.name, item.kind, item.value, item.bytes, item.contents);
  } else if constexpr (std::is_same_v<Item, Instruction>) {
    fields(item.operation, item.operands, item.immediate, item.block, item.base, item.no_signed_wrap, item.location);
  } else if constexpr (std::is_same_v<Item, Block>) {
    fields(item.phis, item.body, item.predecessors, item.successors, item.condition, item.parallel, item.location);
  } else if constexpr (!std::is_trivially_copyable_v<Item>) {
    std::size_t size = item.size();
    fields(size);
    item.resize(size);
    for (auto& element : item) fields(element);
  } else if constexpr (std::is_base_of_v<std::istream, Stream>) {
    stream.read(reinterpret_cast<char*>(&item), sizeof item);
  } else {
    stream.write(reinterpret_cast<const char*>(&item), sizeof item);
  }
}

}  // namespace wafersim::ir
