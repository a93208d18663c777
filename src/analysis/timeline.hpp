// A profile's records, joined and placed on one time line. All analyses start from here.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/events.hpp>

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/records.hpp"

namespace gpuprof::analysis {

/// A position in one of the Timeline's vectors.
using Index = std::uint32_t;
inline constexpr Index no_index = ~Index{0};

template <class T>
Index add_to(std::vector<T>& items, T item) {
  items.push_back(std::move(item));
  return static_cast<Index>(items.size() - 1);
}

/// Each distinct string once, so that equal indexes mean equal text.
class Names {
 public:
  Names() = default;
  Names(Names&&) = default;  // a copy's keys would point into the original
  Names& operator=(Names&&) = default;
  ~Names() = default;

  Index intern(std::string_view text) {
    if (const auto known = indexes_.find(text); known != indexes_.end()) return known->second;
    const auto index = static_cast<Index>(texts_.size());
    indexes_.emplace(texts_.emplace_back(text), index);
    return index;
  }

  const std::string& operator[](Index index) const { return texts_[index]; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Index> indexes_;
};

struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - start; }
};

/// An event's times, which mean something only if it was kept.
struct Timed : Interval {
  Timing timing = Timing::kept;

  bool kept() const { return timing == Timing::kept; }
};

struct Thread {
  std::uint64_t id;
  Index name;
};

struct Queue {
  Index device;
  std::uint64_t context;
  std::uint64_t stream;
  bool out_of_order;
};

struct Shape {
  core::ShapeDef def;
  Index name;
  Index mangled_name;
  Index backend;  // a name
};

/// A node of the scope tree. Parents come before their children.
struct Path {
  Index parent;
  Index name;
  Index depth;
};
inline constexpr Index root_path = 0;

/// One pass through a scope. Parents come first; each window's top is a span of the root path.
struct Span : Timed {
  bool cut = false;
  Index path = root_path;
  Index parent = no_index;
  Index thread = no_index;
};

struct HostCall : Timed {
  bool nested = false;  // inside another call with the same correlation, which covers its time
  Index name = 0;
  Index backend = 0;
  Index thread = 0;
  Index span = 0;
  std::uint64_t correlation = 0;
  std::optional<std::int32_t> result;
};

struct DeviceOperation : Timed {
  Index shape = 0;
  Index queue = 0;
  Index call = no_index;
  Index span = 0;
  std::uint64_t correlation = 0;
  std::optional<std::uint64_t> bytes;
};

struct Dependency {
  WaitKind kind;
  Index call;
  Index awaited_call;  // or no_index
  std::optional<std::uint64_t> stream;
  std::optional<std::uint64_t> awaited_stream;
};

/// Times are nanoseconds from the first window's start. Later windows follow without a gap.
struct Timeline {
  Names names;
  std::vector<Device> devices;
  std::vector<Clock> clocks;
  std::vector<Thread> threads;
  std::vector<Queue> queues;
  std::vector<Shape> shapes;
  std::vector<Path> paths{{no_index, no_index, 0}};

  std::vector<Span> spans;
  std::vector<HostCall> calls;              // by window, then source and correlation
  std::vector<DeviceOperation> operations;  // by start; those without times by their launch
  std::vector<Dependency> dependencies;

  std::int64_t duration_ns = 0;
  Completeness completeness;
  std::vector<Diagnostic> diagnostics;

  bool complete() const;
  ScopePath path_names(Index path) const;
  const std::string& name_of(const DeviceOperation& operation, bool demangled = true) const {
    const Shape& shape = shapes[operation.shape];
    return names[demangled ? shape.name : shape.mangled_name];
  }
};

}  // namespace gpuprof::analysis
