// The state of a SCAD machine's units: their buffers, and what waits in them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "engine/time.hpp"
#include "fabric/scad/move_code.hpp"

namespace wafersim::fabric::scad {

/// A queue of fixed depth that remembers how full it has been, and has storage for no more.
template <class T>
class Fifo {
 public:
  explicit Fifo(std::uint32_t depth) : depth_(depth) {}

  std::uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == depth_; }
  std::uint32_t peak() const { return peak_; }

  /// Oldest first.
  T& operator[](std::uint32_t place) { return items_[(head_ + place) & mask_]; }
  const T& front() const { return items_[head_]; }

  void push(const T& item) {
    if (size_ == peak_) raise_peak();
    (*this)[size_++] = item;
  }
  T pop() {
    --size_;
    return items_[std::exchange(head_, (head_ + 1) & mask_)];
  }

 private:
  [[gnu::noinline]] void raise_peak() {
    if (++peak_ <= items_.size()) return;
    std::rotate(items_.begin(), items_.begin() + std::exchange(head_, 0), items_.end());
    items_.resize(std::bit_ceil(peak_));
    mask_ = items_.size() - 1;
  }

  std::vector<T> items_;
  std::uint32_t mask_ = 0, depth_, head_ = 0, size_ = 0, peak_ = 0;
};

/// A place in an input buffer, which a move reserved for a word from its source.
struct InputSlot {
  Word word = 0;
  Cycle filled = never;  ///< when the word arrives; `never` until it has been sent
  std::uint32_t move = 0;
  UnitId source = control_unit;
};

/// A move that waits in an output buffer for a value.
struct Target {
  Cycle queued;  ///< when it arrives over the move bus
  std::uint32_t move;
};

/// A value in an output buffer. It has its place from the cycle in which its unit fires.
struct OutputValue {
  Word word;
  Cycle computed;
};

struct UnitState {
  UnitState(UnitKind unit_kind, std::uint32_t input_depth, std::uint32_t output_depth)
      : kind(unit_kind),
        inputs{Fifo<InputSlot>(input_depth), Fifo<InputSlot>(input_depth), Fifo<InputSlot>(input_depth),
               Fifo<InputSlot>(input_depth)},
        targets(output_depth),
        values(output_depth) {}

  Fifo<InputSlot>& input(Port port) { return inputs[static_cast<int>(port)]; }
  const Fifo<InputSlot>& input(Port port) const { return inputs[static_cast<int>(port)]; }
  /// When the head of an input buffer is filled, if that is known yet.
  Cycle filled(Port port) const { return input(port).empty() ? never : input(port).front().filled; }

  UnitKind kind;
  std::array<Fifo<InputSlot>, port_names.size()> inputs;
  Fifo<Target> targets;
  Fifo<OutputValue> values;

  /// The last result, with the copies of it that have no room yet. The unit cannot fire while there are any.
  OutputValue result{};
  std::uint32_t held_copies = 0;

  Cycle wake = never;  ///< its next event
};

/// A set of input buffers, as in Operation::operands.
constexpr unsigned bit(Port port) { return 1U << static_cast<int>(port); }

/// The input buffers whose heads the unit's next firing takes, as far as is known.
inline unsigned needed_inputs(const UnitState& unit, const MoveCode& code) {
  if (unit.kind == UnitKind::control) return bit(Port::in0) | bit(Port::in1);
  if (unit.kind == UnitKind::reorder) return bit(Port::in0);
  if (unit.filled(Port::opc) == never) return bit(Port::opc);
  const Word word = unit.input(Port::opc).front().word;
  const std::uint32_t operation = Opcode::of(word).operation;
  const bool valid = Opcode::marks(word) && operation < code.operations.size();
  return bit(Port::opc) | (valid ? code.operations[operation].operands : 0U);
}

}  // namespace wafersim::fabric::scad
