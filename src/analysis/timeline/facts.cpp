#include "analysis/timeline/facts.hpp"

#include "analysis/timeline/release_0_4.hpp"
#include "options/table.hpp"

namespace gpuprof::analysis {

void DeclaredFacts::add(const core::ApiFacts& record) {
  (apis_[std::string(record.backend)] = record).backend = {};
}

void DeclaredFacts::add(const core::CallRole& record) {
  (roles_[std::string(record.name)] = record).name = {};
}

void DeclaredFacts::add(const core::DriverCost& record) {
  driver_costs_[{std::string(record.backend), record.device}] = record.operation_ns;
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
  apis_.merge(other.apis_);
  roles_.merge(other.roles_);
  driver_costs_.merge(other.driver_costs_);
}

void DeclaredFacts::write(core::Capture& capture) const {
  for (const Fact fact : window_facts_) capture.append_record(core::WindowFact{fact});
  for (auto [backend, record] : apis_) {
    record.backend = backend;
    capture.append_record(record);
  }
  for (auto [name, record] : roles_) {
    record.name = name;
    capture.append_record(record);
  }
  for (const auto& [device, ns] : driver_costs_)
    capture.append_record(core::DriverCost{device.first, device.second, ns});
}

Origin DeclaredFacts::origin() const {
  if (has(Fact::imported)) return Origin::imported;
  if (has(Fact::run_by_command)) return Origin::command;
  return has(Fact::run_by_environment) ? Origin::environment : Origin::linked;
}

core::ApiFacts DeclaredFacts::api(std::string_view backend) const {
  const auto declared = apis_.find(backend);
  return declared != apis_.end() ? declared->second : release_0_4::api_named(backend);
}

core::CallRole DeclaredFacts::role(std::string_view call) const {
  const auto declared = roles_.find(call);
  return declared != roles_.end() ? declared->second : release_0_4::role_of(call);
}

std::optional<std::uint64_t> DeclaredFacts::driver_cost_ns(const Device& device) const {
  const auto declared = driver_costs_.find({device.backend, device.index});
  if (declared != driver_costs_.end()) return declared->second;
  const auto derived = release_0_4::driver_cost(device);
  return derived ? std::optional(derived->operation_ns) : std::nullopt;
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
