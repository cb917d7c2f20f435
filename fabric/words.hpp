// The values that PEs hold and send: a slice of 32-bit words that is shared until someone writes to it. So a million
// PEs can hold the same broadcast vector, and a train of words crosses a router for the price of a pointer.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "engine/bytes.hpp"
#include "engine/prefetch.hpp"

namespace wafersim::fabric {

/// How an op joins a received word with a loaded one.
enum class Sum : std::uint8_t {
  f32,
  f64,     ///< a number is two words
  custom,  ///< by Program::combine, over the whole op
};

/// Zeros take no host memory, and mostly-zero words only that of their entries. The form never shows in a value.
class Words {
 public:
  static constexpr std::int64_t most = (std::int64_t{1} << 31) - 2;

  Words() = default;
  Words(const Words& other) : content_(other.content_), offset_(other.offset_), size_(other.size_) {
    if (Block* shared = block()) shared->users.fetch_add(1, std::memory_order_relaxed);
  }
  Words(Words&& other) noexcept
      : content_(other.content_), offset_(std::exchange(other.offset_, 0)), size_(std::exchange(other.size_, 0)) {}
  Words& operator=(Words other) noexcept {
    swap(other);
    return *this;
  }
  void swap(Words& other) noexcept {
    std::swap(content_, other.content_);
    std::swap(offset_, other.offset_);
    std::swap(size_, other.size_);
  }
  ~Words() {
    if (Block* shared = block()) release(shared);
  }

  static Words zeros(std::int64_t size);
  /// Words whose values the caller goes on to set through edit().
  static Words unset(std::int64_t size);

  /// A copy of a contiguous range of numbers, each of one word or more.
  template <class Range>
  static Words of(const Range& numbers) {
    const auto bytes = std::as_bytes(std::span(numbers));
    Words words = unset(std::ssize(bytes) / 4);
    if (!bytes.empty()) std::memcpy(words.writable(), bytes.data(), bytes.size());
    return words;
  }

  /// `count` floats or doubles, all zero but for `values` at the ascending `places`. A -0 is stored as +0.
  template <class T>
  static Words sparse(std::int64_t count, std::span<const std::uint32_t> places, std::span<const T> values);

  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_zeros() const { return size_ > inline_words && content_.block == nullptr; }

  Words slice(std::int64_t first, std::int64_t count) const { return count == size_ ? *this : part(first, count); }
  /// Overwrites the words from `first` on.
  void write(std::int64_t first, const Words& words);
  /// Cuts words off the end, or appends zeros.
  void resize(std::int64_t size);
  void copy_to(void* destination) const;

  /// The words as numbers. The span lasts until this object changes or moves.
  template <class T>
  std::span<const T> view() {
    return {static_cast<const T*>(readable(alignof(T))), size_ * std::size_t{4} / sizeof(T)};
  }
  template <class T>
  std::span<T> edit() {
    readable(alignof(T));
    return {static_cast<T*>(writable()), size_ * std::size_t{4} / sizeof(T)};
  }
  template <class T>
  std::vector<T> to_vector() const {
    std::vector<T> numbers(size_ * std::size_t{4} / sizeof(T));
    slice(0, numbers.size() * sizeof(T) / 4).copy_to(numbers.data());
    return numbers;
  }

  /// Adds equally many words to these, number by number. `sum` is f32 or f64. Either's storage may serve the result.
  [[gnu::always_inline]] void add(Words&& other, Sum sum) {
    if (size_ != 1) return add_many(std::move(other), sum);
    const float total = std::bit_cast<float>(content_.words[0]) + std::bit_cast<float>(other.content_.words[0]);
    // One store of all eight bytes, since that is how they are next read.
    content_ = std::bit_cast<Content>(std::bit_cast<std::uint64_t>(std::array{total, 0.0F}));
  }

  /// Asks the host's cache for the start of the words.
  void prefetch() const { engine::prefetch_line(block() != nullptr ? static_cast<const void*>(block()) : this); }

  void pack(engine::Bytes& bytes) const;
  static Words unpack(engine::Unpacker& reader);

 private:
  static constexpr std::int64_t inline_words = 2;

  /// Heads the numbers. In a sparse block they are followed by the word offset of each.
  struct alignas(16) Block {
    std::atomic<std::uint32_t> users;
    std::uint32_t entries;    ///< of a sparse block; 0 for a dense one
    std::uint8_t tidy_bytes;  ///< if not 0, the block holds numbers of this size and none is -0

    std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
    std::uint32_t* places() { return reinterpret_cast<std::uint32_t*>(data() + std::size_t{entries} * tidy_bytes); }
  };

  union Content {
    Block* block;
    std::uint32_t words[inline_words];
  };

  static Words with_block(std::int64_t size, std::size_t bytes);
  static Words with_entries(std::int64_t size, std::size_t entries, std::size_t number_bytes);
  static void release(Block* block);
  template <class T>
  static Words add_as(Words a, Words b);
  template <class T>
  static Words merge(const Words& a, const Words& b);

  void add_many(Words&& other, Sum sum);
  Words part(std::int64_t first, std::int64_t count) const;
  Block* block() const { return size_ > inline_words ? content_.block : nullptr; }
  bool is_dense() const { return size_ <= inline_words || (content_.block != nullptr && content_.block->entries == 0); }
  bool is_shared() const { return block() != nullptr && block()->users.load(std::memory_order_acquire) > 1; }
  /// The range of a sparse block's entries that overlap this slice.
  std::pair<std::size_t, std::size_t> entry_range() const;
  const void* dense_data() const;
  const void* readable(std::size_t alignment);
  void* writable();
  void make_private();

  Content content_{};
  std::uint32_t offset_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace wafersim::fabric
