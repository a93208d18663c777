#include "analysis/timeline/facts.hpp"

#include "analysis/timeline/release_0_4.hpp"
#include "options/table.hpp"

namespace gpuprof::analysis {

template <class Record>
std::optional<Record> DeclaredFacts::find(std::string_view name, std::uint64_t device) const {
  std::optional<Record> found;
  const auto entry = records_.find({Record::record_kind, std::string(name), device});
  if (entry != records_.end())
    core::for_each<Record>(entry->second, [&](const Record& record) { found = record; });
  return found;
}

void DeclaredFacts::add(const core::RunMark& record) {
  if (!record.text.empty())
    window_facts_.insert(record.linked ? Fact::run_by_environment : Fact::run_by_command);
}

void DeclaredFacts::add(const core::DiagnosticRecord& record) {
  if (const auto fact = release_0_4::fact_behind(record.code)) window_facts_.insert(*fact);
}

void DeclaredFacts::merge(DeclaredFacts other) {
  window_facts_.merge(other.window_facts_);
  records_.merge(other.records_);
}

void DeclaredFacts::write(core::Capture& capture) const {
  for (const Fact fact : window_facts_) capture.append_record(core::WindowFact{fact});
  for (const auto& [key, record] : records_) capture.append_in_memory(ThreadId::none, record);
}

Origin DeclaredFacts::origin() const {
  if (has(Fact::imported)) return Origin::imported;
  if (has(Fact::run_by_command)) return Origin::command;
  return has(Fact::run_by_environment) ? Origin::environment : Origin::linked;
}

core::ApiFacts DeclaredFacts::api(std::string_view backend) const {
  return find<core::ApiFacts>(backend).value_or(release_0_4::api_named(backend));
}

core::CallRole DeclaredFacts::role(std::string_view call) const {
  return find<core::CallRole>(call).value_or(release_0_4::role_of(call));
}

bool DeclaredFacts::is_partial(std::string_view call) const {
  return find<core::PartialCalls>(call).has_value();
}

std::optional<std::uint64_t> DeclaredFacts::driver_cost_ns(const Device& device) const {
  auto cost = find<core::DriverCost>(device.backend, device.index);
  if (!cost) cost = release_0_4::driver_cost(device);
  return cost ? std::optional(cost->operation_ns) : std::nullopt;
}

void respell_options(std::vector<Diagnostic>& diagnostics, Origin origin) {
  const auto spelling = origin == Origin::command       ? options::Spelling::flag
                        : origin == Origin::environment ? options::Spelling::variable
                                                        : options::Spelling::field;
  for (Diagnostic& diagnostic : diagnostics) {
    diagnostic.message = options::respell(std::move(diagnostic.message), spelling);
    diagnostic.fix = options::respell(std::move(diagnostic.fix), spelling);
  }
}

}  // namespace gpuprof::analysis
