#include "backends/backend.hpp"

namespace gpuprof::core {
namespace {

class AbsentBackend final : public Backend {
 public:
  AbsentBackend(std::string_view name, std::string_view fix) : name_(name), fix_(fix) {}

  SourceDef describe() const override { return {{}, name_, name_}; }

  BackendInfo inspect() override {
    BackendInfo info{.name = name_};
    attach(true, info.diagnostics);
    return info;
  }

  bool attach(bool requested, std::vector<Diagnostic>& diagnostics) override {
    diagnostics.push_back({"backend_not_built", requested ? Severity::error : Severity::info, name_,
                           "This gpuprof was built without the " + name_ + " backend.", fix_});
    return false;
  }

  // Never reached, since attach fails.
  void start(Sink, const Options&) override {}
  void stop(const Deadline&) override {}
  bool collect() override { return true; }
  void finish() override {}

 private:
  std::string name_;
  std::string fix_;
};

}  // namespace

std::string counters_unavailable(const CounterOptions& requested, const std::string& cause,
                                 const std::string& fix) {
  const std::string message = std::string(requested.pc_sampling ? "PC samples" : "Counters") +
                              " are unavailable: " + cause + ".";
  std::string records =
      encoded(DiagnosticRecord{Severity::warning, "counters_unavailable", "core", message, fix});
  for (const std::string& name : requested.metrics) encode_onto(records, MetricMissing{name});
  return records;
}

std::unique_ptr<Backend> make_absent_backend(std::string_view name, std::string_view fix) {
  return std::make_unique<AbsentBackend>(name, fix);
}

}  // namespace gpuprof::core
