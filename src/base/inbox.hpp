#pragma once

#include <atomic>
#include <memory>
#include <new>
#include <utility>

namespace gpuprof::inline base {

/// A lock-free queue with any number of producers and one consumer.
template <class T>
class Inbox {
 public:
  /// Queues the value that `make` returns. False if there is no memory for it.
  template <class Make>
  bool post(Make&& make) noexcept {
    try {
      auto* node = new Node{make(), newest_.load(std::memory_order_relaxed)};
      while (!newest_.compare_exchange_weak(node->next, node)) {
      }
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  /// Passes each value to `read`. If that throws, the next call resumes with the remaining ones.
  template <class Read>
  void take(Read&& read) {
    for (bool fetched = false; oldest_ != nullptr || !std::exchange(fetched, true);) {
      if (oldest_ == nullptr) {
        for (Node* node = newest_.exchange(nullptr); node != nullptr;)
          oldest_ = std::exchange(node, std::exchange(node->next, oldest_));
        continue;
      }
      const std::unique_ptr<Node> node(std::exchange(oldest_, oldest_->next));
      // The next node was last written on a producer's core.
      for (std::size_t offset = 0; oldest_ != nullptr && offset < sizeof(Node); offset += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(oldest_) + offset, 1);
      read(std::move(node->value));
    }
  }

  /// Leaks the contents. A forked child needs this, since the consumer may have been mid-update.
  void forget() noexcept { newest_ = oldest_ = nullptr; }

 private:
  struct Node {
    T value;
    Node* next;
  };
  std::atomic<Node*> newest_{nullptr};
  Node* oldest_ = nullptr;
};

}  // namespace gpuprof::inline base
