#include "core/record/session/backend_set.hpp"

#include "options/parsing.hpp"

namespace gpuprof::session {

using namespace core;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t min_buffer_bytes = 2 * Chunk::capacity;
constexpr std::size_t max_buffer_bytes = std::size_t{4} << 30;

bool is_named(const Options& options, std::string_view backend) {
  return std::ranges::find(options.backends, backend) != options.backends.end();
}

}  // namespace

bool is_selected(const Options& options, const Backend& backend) {
  return options.backends.empty() || is_named(options, backend.describe().name);
}

Backend* find_backend(const Backends& backends, std::string_view name) {
  const auto found = std::ranges::find(
      backends, name, [](const auto& backend) { return backend->describe().name; });
  return found != backends.end() ? found->get() : nullptr;
}

void Attached::check_names(const Options& options, const Backends& all) {
  for (Diagnostic& note : options::ignored_variables()) diagnostics.push_back(std::move(note));
  std::string known;
  for (const auto& backend : all) known.append(backend->describe().name).append(", ");
  for (const std::string& name : options.backends) {
    if (name != "none" && find_backend(all, name) == nullptr) {
      diagnostics.push_back({"unknown_backend", Severity::error, "core",
                             "There is no backend named \"" + name + "\".",
                             "Choose from " + known + "none."});
    }
  }
}

std::string validate(const Options& options) {
  if (options.buffer_bytes < min_buffer_bytes || options.buffer_bytes > max_buffer_bytes) {
    return "Options::buffer_bytes is " + std::to_string(options.buffer_bytes) +
           ", and must be between 64 KiB and 4 GiB.";
  }
  const CounterOptions& counters = options.counters;
  if (!counters.metrics.empty() && !counters.sampled.empty())
    return "Options::counters.metrics and Options::counters.sampled exclude each other, because "
           "the hardware serves one at a time.";
  if (counters.pc_sampling && !(counters.metrics.empty() && counters.sampled.empty()))
    return std::string("Options::counters.pc_sampling and Options::counters.") +
           (counters.metrics.empty() ? "sampled" : "metrics") +
           " exclude each other, because the hardware serves one at a time.";
  if (counters.pc_sampling_period < 5 || counters.pc_sampling_period > 31)
    return "Options::counters.pc_sampling_period must be between 5 and 31.";
  if (counters.sample_interval < 10us || counters.sample_interval > 1s)
    return "Options::counters.sample_interval must be between 10 us and 1 s.";
  if (wants_counters(options) && options.summary_only)
    return "Options::summary_only excludes counters, which need single events.";
  if (options.stacks != Stacks::off && options.summary_only)
    return "Options::summary_only excludes Options::stacks, which need single events.";
  return options.keep_last.count() < 0 ? "Options::keep_last must not be negative." : "";
}

void Attached::attach(Backend& backend, const Options& options) {
  const std::string name(backend.describe().name);
  try {
    backend.configure(options);
    if (backend.attach(is_named(options, name), diagnostics)) backends.push_back(&backend);
  } catch (const std::exception& error) {
    diagnostics.push_back({"backend_failed", Severity::error, name,
                           "The " + name + " backend failed: " + error.what(),
                           "Run `gpuprof doctor`."});
  }
}

}  // namespace gpuprof::session
