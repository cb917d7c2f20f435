// The byte-addressed memory that a kernel runs against: a private copy, fetched a page at a time, of the memory of a
// program elsewhere, and storage of its own. No address can harm the host.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "mapping/ir/operation.hpp"

namespace wafersim::ir {

using Address = std::uint64_t;

/// For one thread at a time. A program's addresses differ from run to run: let no cycle count or digest depend on them.
class Memory {
 public:
  static constexpr std::size_t page_size = 4096;
  using PageBytes = std::span<std::uint8_t, page_size>;
  /// Fills in the page that starts at an address, or returns false if there is none.
  using Source = std::function<bool(Address, PageBytes)>;

  /// Consecutive bytes that were stored to.
  struct Run {
    Address address;
    std::vector<std::uint8_t> bytes;

    bool operator==(const Run&) const = default;
  };

  explicit Memory(Source source = {});

  /// Gives 0 at a wild address, and counts it.
  Bits load(Address address, Type type) {
    const Slot& slot = slot_of(address);
    const Address offset = address - slot.address;
    if (offset > page_size - sizeof(Bits)) return load_slowly(address, type);
    Bits bits;
    std::memcpy(&bits, slot.page->bytes.data() + offset, sizeof bits);
    return truncate(bits, type);
  }

  /// Does nothing at a wild address, and counts it.
  void store(Address address, Type type, Bits bits) {
    const Slot& slot = slot_of(address);
    const Address offset = address - slot.address;
    if (offset > page_size - sizeof(Bits) || slot.written == nullptr) return store_slowly(address, type, bits);
    put(slot.page->bytes.data() + offset, size_of(type), bits);
    put(slot.written + offset, size_of(type), ~Bits{0});
  }

  /// As many loads or stores of a byte.
  void read(Address address, std::span<std::uint8_t> bytes);
  void write(Address address, std::span<const std::uint8_t> bytes);

  /// Zeroed storage that the program does not see, for local arrays and spills. It starts a page, costs only the
  /// pages that are touched, and has the same address whenever the same sizes are asked for in the same order.
  Address allocate(std::uint64_t bytes);

  /// Copies out a page as it now is, or returns false: the `Source` of another Memory, such as another rank's.
  bool copy_page(Address address, PageBytes bytes);

  /// What was stored, in order of address: to the program's memory, and if asked to allocated storage too.
  std::vector<Run> changes(bool allocated_too = false) const;

  std::uint64_t wild_loads() const { return wild_loads_; }
  std::uint64_t wild_stores() const { return wild_stores_; }

 private:
  struct Page {
    std::array<std::uint8_t, page_size> bytes{};
    std::vector<std::uint8_t> written;  ///< 0xff for each byte that was stored to; empty until one is
  };
  /// An entry of a direct-mapped cache of `pages_`.
  struct Slot {
    Address address;
    Page* page;
    std::uint8_t* written;
  };

  static void put(std::uint8_t* to, unsigned size, Bits bits) {
    if (size == 8) {
      std::memcpy(to, &bits, 8);
    } else if (size == 4) {
      std::memcpy(to, &bits, 4);
    } else {
      for (unsigned i = 0; i < size; ++i) to[i] = static_cast<std::uint8_t>(bits >> (8 * i));
    }
  }

  Slot& slot_of(Address address) { return slots_[address / page_size % slots_.size()]; }
  Page* find(Address address);
  Bits load_slowly(Address address, Type type);
  void store_slowly(Address address, Type type, Bits bits);

  Source source_;
  std::array<Slot, 512> slots_;
  std::unordered_map<Address, std::unique_ptr<Page>> pages_;
  std::map<Address, Address> allocations_;  ///< from the end of each to its start
  std::uint64_t wild_loads_ = 0, wild_stores_ = 0;
};

}  // namespace wafersim::ir
