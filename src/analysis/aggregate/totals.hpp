#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analysis/aggregate/distribution.hpp"
#include "analysis/aggregate/projection.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "analysis/timeline/names.hpp"
#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

/// Events added up by name and by scope. Totals can be added to one another, and stored.
class Totals {
 public:
  struct Row {
    std::uint64_t calls = 0;
    Distribution time;
    std::optional<std::uint64_t> bytes = 0;
    bool runs_on_host = false;
    Distribution replayed = {};  // the times of counter replay

    /// Call compact after the last of these.
    void merge(const Row& other);
    void compact() {
      time.compact();
      replayed.compact();
    }
  };
  struct ActivityKey {
    Index name;  // mangled
    ActivityKind kind;
    Index backend;
    std::uint64_t device;

    bool operator<(const ActivityKey& other) const {
      return std::tie(name, kind, backend, device) <
             std::tie(other.name, other.kind, other.backend, other.device);
    }
  };
  struct Scope {
    Index parent;
    Index name;
    Index depth;
    core::ScopeTotal figures;  // includes nested scopes; its number, parent and texts are unused
    std::map<ActivityKey, Row> own;
    Distribution host_per_call = {};
    Distribution busy_per_call = {};
  };

  static constexpr Index whole = 0;    // the parent of the outermost scopes
  static constexpr Index outside = 1;  // the work in no scope

  static constexpr std::size_t usual_max_scopes = std::size_t{1} << 16;
  static constexpr std::string_view other_scopes = "(other scopes)";

  Totals();

  /// Finds or makes a scope. Once there are `max_scopes`, new ones share a row for each parent.
  Index child(Index parent, std::string_view name);

  /// Finds or makes a scope's row for an activity; `key.name` is ignored. If there is a limit on
  /// scopes, there are limits on kernel names and rows too, past which kernels share a row.
  Row& activity(Index scope, std::string_view name, ActivityKey key);

  /// How much went into the shared rows.
  std::uint64_t calls_of_other_scopes() const;
  std::uint64_t launches_of_other_kernels() const;

  /// Adds the totals of windows that began `offset_ns` after ours, and overlap none of them.
  void add(const Totals& other, std::int64_t offset_ns);

  void add(const core::WindowTotal& more);

  /// Rounds the durations if there are more distinct ones than this.
  void limit_values(std::size_t count);
  bool rounded() const;

  /// True if no event was counted.
  bool empty() const {
    return (window.kept | window.invalid | window.untimed | window.pending) == 0;
  }

  void write(core::Capture& capture) const;

  /// Reads what one call of write stored. Accepts any bytes.
  class Reader;

  Names names;
  std::vector<Scope> scopes;                     // parents come first
  std::map<std::pair<Index, Index>, Row> calls;  // by name and backend
  core::WindowTotal window;
  std::optional<Projection> projection;  // of always-on mode
  std::size_t max_scopes = ~std::size_t{0};

 private:
  std::unordered_map<std::uint64_t, Index> children_;
  std::unordered_set<Index> kernel_names_;
  std::size_t kernel_rows_ = 0;
};

class Totals::Reader {
 public:
  /// Takes a record of the class `total`.
  void read(core::RecordKind kind, std::string_view body);

  /// Empty if there was no record of totals.
  std::optional<Totals> totals;

 private:
  void add(const core::WindowTotal& record) { totals->add(record); }
  void add(const core::ScopeTotal& record);
  void add(const core::ActivityTotal& record);
  void add(const core::CallTotal& record);
  void add(const core::ProjectedRun& record) { projection().add(record); }
  void add(const core::ProjectedRow& record) { projection().add(record); }
  Projection& projection() {
    return totals->projection ? *totals->projection : totals->projection.emplace();
  }

  std::unordered_map<std::uint64_t, Index> scopes_;
};

}  // namespace gpuprof::analysis
