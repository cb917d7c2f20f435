// What passes between ranks at a fork: the program, the pages that a rank's threads can touch, and what they stored.
#pragma once

#include "engine/bytes.hpp"
#include "kernels/step/threads.hpp"
#include "mapping/step/inspection.hpp"

namespace wafersim::step {

template <engine::Plain T>
void pack_list(engine::Bytes& bytes, const std::vector<T>& items) {
  engine::pack(bytes, items.size());
  engine::pack_all<T>(bytes, items);
}

template <engine::Plain T>
void read_list(engine::Unpacker& reader, std::vector<T>& items) {
  items.resize(reader.read<std::size_t>());
  reader.read_all<T>(items);
}

/// Packs what threads need of a program.
void pack_program(engine::Bytes& bytes, const Program& program);
Program read_program(engine::Unpacker& reader);

void pack_threads(engine::Bytes& bytes, const Threads& threads);
Threads read_threads(engine::Unpacker& reader);

/// Of the pages that the call touches, those within reach of a fork's threads whose first index is `first` to `last`.
std::set<ir::Address> pages_in_reach(const Fork& fork, std::int64_t first, std::int64_t last,
                                     std::span<const Bits> parameters, const Inspection& inspection);

engine::Bytes pack_pages(const std::set<ir::Address>& pages, ir::Memory& memory);
/// A source of the packed pages, which must outlive it. Several threads may call it at once.
ir::Memory::Source page_source(const engine::Bytes& packed);

void pack_stores(engine::Bytes& bytes, const ir::Memory& memory);
void apply_stores(const engine::Bytes& bytes, ir::Memory& memory);

}  // namespace wafersim::step
