#include "kernels/step/shipping.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace wafersim::step {
namespace {

constexpr std::size_t page_bytes = ir::Memory::page_size;

struct Packer {
  void field(const auto& value) { engine::pack(bytes, value); }
  void list(const auto& items) { pack_list(bytes, items); }
  void count(const auto& items) { field(items.size()); }

  engine::Bytes& bytes;
};

struct Reader {
  template <class T>
  void field(T& value) {
    value = reader.read<T>();
  }
  void list(auto& items) { read_list(reader, items); }
  void count(auto& items) { items.resize(reader.read<std::size_t>()); }

  engine::Unpacker& reader;
};

/// The one description of the layout, for both directions.
void transfer(auto&& way, auto& program) {
  way.field(program.shape);
  way.field(program.handshakes);
  way.field(program.shared_registers);
  way.field(program.own_registers);
  way.count(program.forks);
  for (auto& fork : program.forks) {
    way.list(fork.inductions);
    way.field(fork.entry);
  }
  way.count(program.configurations);
  for (auto& block : program.configurations) {
    way.list(block.ops);
    way.list(block.switches);
    way.field(block.threaded);
    way.count(block.exits);
    for (auto& exit : block.exits) {
      way.field(exit.condition);
      way.field(exit.when);
      way.field(exit.target);
      way.list(exit.writes);
    }
  }
}

}  // namespace

void pack_program(engine::Bytes& bytes, const Program& program) { transfer(Packer{bytes}, program); }

Program read_program(engine::Unpacker& reader) {
  Program program;
  transfer(Reader{reader}, program);
  return program;
}

void pack_threads(engine::Bytes& bytes, const Threads& threads) {
  engine::pack(bytes, threads.fork);
  engine::pack(bytes, threads.firsts.size());
  for (const auto& firsts : threads.firsts) pack_list(bytes, firsts);
}

Threads read_threads(engine::Unpacker& reader) {
  Threads threads{reader.read<std::uint32_t>()};
  threads.firsts.resize(reader.read<std::size_t>());
  for (auto& firsts : threads.firsts) read_list(reader, firsts);
  return threads;
}

std::set<ir::Address> pages_in_reach(const Fork& fork, std::int64_t first, std::int64_t last,
                                     std::span<const Bits> parameters, const Inspection& inspection) {
  std::set<ir::Address> pages;
  for (const Footprint& footprint : fork.footprints) {
    const auto touched = inspection.pages.find(footprint.object);
    if (touched == inspection.pages.end()) continue;
    auto from = touched->second.begin();
    auto to = touched->second.end();
    if (footprint.parameter != ir::none) {
      const auto [least, most] = std::minmax({first * footprint.stride, last * footprint.stride});
      const ir::Address low = parameters[footprint.parameter] + least + footprint.low;
      const ir::Address high = parameters[footprint.parameter] + most + footprint.high;
      // A loose bound can wrap around, and then says nothing.
      if (low <= high) {
        from = touched->second.lower_bound(low - low % page_bytes);
        to = touched->second.lower_bound(high);
      }
    }
    pages.insert(from, to);
  }
  return pages;
}

engine::Bytes pack_pages(const std::set<ir::Address>& pages, ir::Memory& memory) {
  engine::Bytes bytes;
  bytes.reserve(pages.size() * (sizeof(ir::Address) + page_bytes));
  std::array<std::uint8_t, page_bytes> page{};
  for (const ir::Address address : pages) {
    memory.copy_page(address, page);
    engine::pack(bytes, address);
    engine::pack(bytes, page);
  }
  return bytes;
}

ir::Memory::Source page_source(const engine::Bytes& packed) {
  std::unordered_map<ir::Address, const std::byte*> pages;
  for (std::span rest(packed); !rest.empty(); rest = rest.subspan(sizeof(ir::Address) + page_bytes)) {
    pages[engine::Unpacker(rest).read<ir::Address>()] = rest.data() + sizeof(ir::Address);
  }
  return [pages = std::move(pages)](ir::Address address, ir::Memory::PageBytes bytes) {
    const auto found = pages.find(address);
    if (found != pages.end()) std::memcpy(bytes.data(), found->second, page_bytes);
    return found != pages.end();
  };
}

void pack_stores(engine::Bytes& bytes, const ir::Memory& memory) {
  for (const ir::Memory::Run& run : memory.changes(true)) {
    engine::pack(bytes, run.address);
    pack_list(bytes, run.bytes);
  }
}

void apply_stores(const engine::Bytes& bytes, ir::Memory& memory) {
  std::vector<std::uint8_t> run;
  for (engine::Unpacker reader(bytes); !reader.done();) {
    const auto address = reader.read<ir::Address>();
    read_list(reader, run);
    memory.write(address, run);
  }
}

}  // namespace wafersim::step
