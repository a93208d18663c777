#pragma once

#include <gpuprof/events.hpp>

#include <map>
#include <set>

#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

using core::Fact;

/// Who recorded a profile, which decides how its user can change an option.
enum class Origin : std::uint8_t { linked, environment, command, imported };

/// Rewrites the options that diagnostics name as this origin's user can set them.
void respell_options(std::vector<Diagnostic>& diagnostics, Origin origin);

/// The facts that a profile's windows declare. A fact of any one window holds for the profile.
class DeclaredFacts {
 public:
  void add(const core::WindowFact& record) { window_facts_.insert(record.fact); }
  void add(const core::ApiFacts& record) { keep(record.backend, 0, record); }
  void add(const core::CallRole& record) { keep(record.name, 0, record); }
  void add(const core::DriverCost& record) { keep(record.backend, record.device, record); }
  void add(const core::PartialCalls& record) { keep(record.name, 0, record); }
  void add(const core::RunMark& record);
  void add(const core::DiagnosticRecord& record);
  void merge(DeclaredFacts other);
  void write(core::Capture& capture) const;

  bool has(Fact fact) const { return window_facts_.contains(fact); }
  /// If the windows differ, the one that comes last in the enumeration.
  Origin origin() const;
  core::ApiFacts api(std::string_view backend) const;
  core::CallRole role(std::string_view call) const;
  /// Whether some window recorded only its first calls of this function.
  bool is_partial(std::string_view call) const;
  /// For each operation. Empty if it is not known.
  std::optional<std::uint64_t> driver_cost_ns(const Device& device) const;

 private:
  template <class Record>
  void keep(std::string_view name, std::uint64_t device, const Record& record) {
    records_[{Record::record_kind, std::string(name), device}] = core::encoded(record);
  }
  template <class Record>
  std::optional<Record> find(std::string_view name, std::uint64_t device = 0) const;

  std::set<Fact> window_facts_;
  // By kind, name and device. They stay encoded, because a record does not own its texts.
  std::map<std::tuple<core::RecordKind, std::string, std::uint64_t>, std::string> records_;
};

}  // namespace gpuprof::analysis
