#include "mapping/ir/memory.hpp"

#include <algorithm>

#include "engine/error.hpp"
#include "engine/memory.hpp"

namespace wafersim::ir {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Allocated storage starts above any address that a program can have, at a pattern that data is unlikely to hold.
constexpr Address first_allocation = 0x5afe'c0d0'0000'0000;

constexpr std::size_t pages_between_checks = 1 << 14;

}  // namespace

Memory::Memory(Source source) : source_(std::move(source)) {
  // An empty slot holds the address of a page that belongs in another slot.
  for (std::size_t i = 0; i < slots_.size(); ++i) slots_[i] = {(i + 1) * page_size, nullptr, nullptr};
}

Memory::Page* Memory::find(Address address) {
  const Address start = address - address % page_size;
  Slot& slot = slot_of(address);
  if (slot.address == start) return slot.page;
  auto found = pages_.find(start);
  if (found == pages_.end()) {
    auto page = std::make_unique<Page>();
    const auto allocation = allocations_.upper_bound(start);
    const bool allocated = allocation != allocations_.end() && allocation->second <= start;
    if (!allocated && !(source_ && source_(start, page->bytes))) return nullptr;
    if ((pages_.size() + 1) % pages_between_checks == 0) {
      // Twice what the next pages take with their marks.
      engine::require_memory(
          4.0 * pages_between_checks * page_size,
          fmt::format("the kernel has touched {} MiB, and going on", (pages_.size() + 1) * page_size >> 20));
    }
    found = pages_.emplace(start, std::move(page)).first;
  }
  Page* const page = found->second.get();
  slot = {start, page, page->written.empty() ? nullptr : page->written.data()};
  return slot.page;
}

Bits Memory::load_slowly(Address address, Type type) {
  std::array<std::uint8_t, sizeof(Bits)> bytes{};
  read(address, std::span(bytes).first(size_of(type)));
  return truncate(std::bit_cast<Bits>(bytes), type);
}

void Memory::store_slowly(Address address, Type type, Bits bits) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(Bits)>>(bits);
  write(address, std::span(bytes).first(size_of(type)));
}

void Memory::read(Address address, std::span<std::uint8_t> bytes) {
  for (std::size_t count = 0; !bytes.empty(); address += count, bytes = bytes.subspan(count)) {
    const std::size_t offset = address % page_size;
    count = std::min(bytes.size(), page_size - offset);
    if (const Page* page = find(address)) {
      std::copy_n(page->bytes.begin() + offset, count, bytes.begin());
    } else {
      std::fill_n(bytes.begin(), count, 0);
      ++wild_loads_;
    }
  }
}

void Memory::write(Address address, std::span<const std::uint8_t> bytes) {
  for (std::size_t count = 0; !bytes.empty(); address += count, bytes = bytes.subspan(count)) {
    const std::size_t offset = address % page_size;
    count = std::min(bytes.size(), page_size - offset);
    if (Page* page = find(address)) {
      std::copy_n(bytes.begin(), count, page->bytes.begin() + offset);
      page->written.resize(page_size);
      slot_of(address).written = page->written.data();
      std::fill_n(page->written.begin() + offset, count, 0xff);
    } else {
      ++wild_stores_;
    }
  }
}

Address Memory::allocate(std::uint64_t bytes) {
  // A page is left out after each, so that running off its end is noticed.
  const Address start = allocations_.empty() ? first_allocation : allocations_.rbegin()->first + page_size;
  allocations_.emplace(start + (bytes / page_size + 1) * page_size, start);
  return start;
}

bool Memory::copy_page(Address address, PageBytes bytes) {
  const Page* page = find(address);
  if (page != nullptr) std::ranges::copy(page->bytes, bytes.begin());
  return page != nullptr;
}

std::vector<Memory::Run> Memory::changes(bool allocated_too) const {
  std::map<Address, const Page*> ordered;
  for (const auto& [address, page] : pages_) {
    if (!page->written.empty() && (allocated_too || address < first_allocation)) ordered.emplace(address, page.get());
  }
  std::vector<Run> runs;
  for (const auto& [address, page] : ordered) {
    const auto next = [page = page](std::size_t from, int mark) -> std::size_t {
      const void* found = std::memchr(page->written.data() + from, mark, page_size - from);
      return found == nullptr ? page_size : static_cast<const std::uint8_t*>(found) - page->written.data();
    };
    for (std::size_t first = next(0, 0xff), last = 0; first < page_size; first = next(last, 0xff)) {
      last = next(first, 0);
      if (runs.empty() || runs.back().address + runs.back().bytes.size() != address + first) {
        runs.push_back({address + first, {}});
      }
      runs.back().bytes.insert(runs.back().bytes.end(), page->bytes.begin() + first, page->bytes.begin() + last);
    }
  }
  return runs;
}

}  // namespace wafersim::ir
