// Millions of queues, nearly all empty or short, that draw their nodes from one pool.
#pragma once

#include <cstdint>
#include <utility>

#include "engine/memory.hpp"
#include "engine/prefetch.hpp"

namespace wafersim::engine {

template <class T>
class QueuePool {
 public:
  /// A queue is four bytes: its last node, which links round to its first.
  struct Queue {
    std::uint32_t last = 0;
    bool empty() const { return last == 0; }
  };

  /// References last until the next push to any queue of the pool.
  T& front(Queue queue) { return nodes_[nodes_[queue.last].next].value; }
  const T& front(Queue queue) const { return nodes_[nodes_[queue.last].next].value; }
  T& back(Queue queue) { return nodes_[queue.last].value; }

  /// Fetches the queue's last node, which is its first too unless it is long.
  void prefetch(Queue queue) const { prefetch_line(&nodes_[queue.last]); }

  /// Appends a place, for the caller to fill.
  [[gnu::always_inline]] T& push(Queue& queue) {
    if (free_ == 0) grow();
    const std::uint32_t node = std::exchange(free_, nodes_[free_].next);
    nodes_[node].next = queue.empty() ? node : std::exchange(nodes_[queue.last].next, node);
    queue.last = node;
    return nodes_[node].value;
  }

  T pop(Queue& queue) {
    const std::uint32_t node = nodes_[queue.last].next;
    nodes_[queue.last].next = nodes_[node].next;
    if (node == queue.last) queue.last = 0;
    nodes_[node].next = std::exchange(free_, node);
    return std::move(nodes_[node].value);
  }

 private:
  struct Node {
    T value{};
    std::uint32_t next = 0;
  };

  [[gnu::noinline]] void grow() {
    free_ = static_cast<std::uint32_t>(nodes_.size());
    nodes_.emplace_back();
  }

  LargeVector<Node> nodes_ = LargeVector<Node>(1);  ///< node 0 stands for none
  std::uint32_t free_ = 0;
};

}  // namespace wafersim::engine
