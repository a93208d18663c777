#pragma once

#include <atomic>
#include <memory>
#include <new>
#include <utility>

namespace gpuprof::inline base {

/// Carries values from any threads to one reader, in order, without a lock.
template <class T>
class Inbox {
 public:
  /// `make` gives the value. False if there is no memory for it.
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

  /// What is left when `read` throws comes first in the next call.
  template <class Read>
  void take(Read&& read) {
    for (bool fetched = false; oldest_ != nullptr || !std::exchange(fetched, true);) {
      if (oldest_ == nullptr) {
        for (Node* node = newest_.exchange(nullptr); node != nullptr;)
          oldest_ = std::exchange(node, std::exchange(node->next, oldest_));
        continue;
      }
      const std::unique_ptr<Node> node(std::exchange(oldest_, oldest_->next));
      read(std::move(node->value));
    }
  }

  /// For a forked child, in which the reader may have been at work.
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
