#include <gpuprof/gpuprof.h>
#include <gpuprof/gpuprof.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "api/c_calls.hpp"
#include "base/pattern.hpp"
#include "core/record/task_scopes.hpp"
#include "report/view_table.hpp"

namespace {

using gpuprof::api::guarded;
using gpuprof::api::or_else;
using gpuprof::api::required;
using gpuprof::api::set_error;
using gpuprof::api::values_of;

// A fixed array, so that reporting a failure cannot fail. It is reached through a pointer because
// all of a library's thread-local storage counts against the scarce initial-exec space.
using ErrorText = std::array<char, 1024>;
thread_local std::unique_ptr<ErrorText> last_error;

/// gpuprof_options is frozen: new options are keys of the settings.
gpuprof::Options options_from(const gpuprof_options* theirs) {
  gpuprof::Options options;
  if (theirs == nullptr) return options;
  // The size of the oldest layout. A later field may be read only if `size` covers it.
  constexpr std::uint64_t smallest_size = 48;
  if (theirs->size < smallest_size) {
    throw gpuprof::Error("gpuprof_options.size is too small: set it to sizeof(gpuprof_options)");
  }
  gpuprof_options known{};
  std::memcpy(&known, theirs, std::min<std::uint64_t>(theirs->size, sizeof known));
  const gpuprof_options* given = &known;
  options.backends = gpuprof::listed_in(or_else(given->backends, ""));
  if (given->stop_timeout_ms != 0) {
    options.stop_timeout =
        std::chrono::milliseconds(std::max<std::int64_t>(given->stop_timeout_ms, 0));
  }
  if (given->buffer_bytes != 0) options.buffer_bytes = given->buffer_bytes;
  if (given->memory_bytes != 0) options.memory_bytes = given->memory_bytes;
  options.opencl_tracked_only = given->opencl_tracked_only != 0;
  options.stream_to = or_else(given->stream_to, "");
  options.keep_last = std::chrono::milliseconds(given->keep_last_ms);
  options.summary_only = given->summary_only != 0;
  options.auto_detach = given->detach_after_ms >= 0;
  if (given->detach_after_ms > 0)
    options.detach_after = std::chrono::milliseconds(given->detach_after_ms);
  options.nvtx = given->no_nvtx == 0;
  options.unified_memory = given->no_unified_memory == 0;
  gpuprof::CounterOptions& counters = options.counters;
  counters.metrics = gpuprof::listed_in(or_else(given->metrics, ""));
  counters.kernels = gpuprof::listed_in(or_else(given->metric_kernels, ""));
  counters.sampled = gpuprof::listed_in(or_else(given->sampled_metrics, ""));
  counters.max_launches = given->metric_launches;
  counters.single_pass = given->single_pass != 0;
  if (given->sample_interval_us != 0) {
    counters.sample_interval =
        std::chrono::microseconds(std::min<std::uint64_t>(given->sample_interval_us, INT32_MAX));
  }
  return options;
}

gpuprof_profile* handle_to(gpuprof::Profile profile) {
  return guarded<gpuprof_profile*>(nullptr,
                                   [&] { return new gpuprof_profile{std::move(profile)}; });
}

gpuprof::Options options_from(const gpuprof_settings* settings) {
  return values_of(settings).options;
}

gpuprof_status code_of(const gpuprof::Status& status) {
  if (status.code != gpuprof::Status::Code::ok) set_error(status.message);
  return static_cast<gpuprof_status>(status.code);
}

template <class Source>
gpuprof_status start_always_on(double budget, int64_t window_ms, const Source* options) {
  return guarded(GPUPROF_FAILED, [&] {
    gpuprof::AlwaysOnOptions all{.recording = options_from(options)};
    if (budget != 0) all.budget = budget;
    if (window_ms != 0) all.window = std::chrono::milliseconds(window_ms);
    return code_of(gpuprof::always_on_start(all));
  });
}

}  // namespace

void gpuprof::api::set_error(std::string_view message) noexcept {
  if (!last_error) last_error.reset(new (std::nothrow) ErrorText);
  if (last_error) (*last_error)[message.copy(last_error->data(), last_error->size() - 1)] = 0;
}

const char* gpuprof_version() {
  return gpuprof::version();
}

const char* gpuprof_last_error() {
  return last_error ? last_error->data() : "";
}

gpuprof_settings* gpuprof_settings_new() {
  return guarded<gpuprof_settings*>(nullptr, [] { return new gpuprof_settings; });
}

gpuprof_status gpuprof_settings_set(gpuprof_settings* settings, const char* key,
                                    const char* value) {
  using namespace gpuprof;
  return guarded(GPUPROF_FAILED, [&] {
    options::Given given = required(settings, "settings")->given;
    const options::Option& option = options::find(required(key, "key"));
    if ((option.places & options::in_c) == 0) {
      throw Error(std::string(key) + " is an option of the gpuprof command alone: use " +
                  option.name(options::Spelling::flag) + " or " +
                  option.name(options::Spelling::variable));
    }
    if (value != nullptr) {
      given.add(option, value);
    } else {
      std::erase_if(given.items, [&](const auto& item) { return item.first == &option; });
    }
    given.values();  // throws for a bad value
    settings->given = std::move(given);
    return GPUPROF_OK;
  });
}

const char* gpuprof_settings_key(uint64_t index) {
  using namespace gpuprof;
  return guarded<const char*>(nullptr, [&]() -> const char* {
    for (const options::Option& option : options::all()) {
      if ((option.places & options::in_c) != 0 && index-- == 0) return option.key.c_str();
    }
    return nullptr;
  });
}

void gpuprof_settings_free(gpuprof_settings* settings) {
  delete settings;
}

gpuprof_status gpuprof_prepare(const gpuprof_options* options) {
  return guarded(GPUPROF_FAILED, [&] { return code_of(gpuprof::prepare(options_from(options))); });
}

gpuprof_status gpuprof_profile_start(const gpuprof_options* options) {
  return guarded(GPUPROF_FAILED,
                 [&] { return code_of(gpuprof::profile_start(options_from(options))); });
}

gpuprof_status gpuprof_prepare_with(const gpuprof_settings* settings) {
  return guarded(GPUPROF_FAILED, [&] { return code_of(gpuprof::prepare(options_from(settings))); });
}

gpuprof_status gpuprof_profile_start_with(const gpuprof_settings* settings) {
  return guarded(GPUPROF_FAILED,
                 [&] { return code_of(gpuprof::profile_start(options_from(settings))); });
}

gpuprof_profile* gpuprof_profile_stop() {
  return handle_to(gpuprof::profile_stop());
}

gpuprof_profile* gpuprof_snapshot(int64_t wait_ms) {
  return handle_to(gpuprof::snapshot(std::chrono::milliseconds(wait_ms)));
}

gpuprof_status gpuprof_detach() {
  return code_of(gpuprof::detach());
}

int gpuprof_profiling() {
  return gpuprof::profiling() ? 1 : 0;
}

gpuprof_status gpuprof_always_on_start(double budget, int64_t window_ms,
                                       const gpuprof_options* options) {
  return start_always_on(budget, window_ms, options);
}

gpuprof_status gpuprof_always_on_start_with(double budget, int64_t window_ms,
                                            const gpuprof_settings* settings) {
  return start_always_on(budget, window_ms, settings);
}

void gpuprof_quiet_point() {
  gpuprof::quiet_point();
}

gpuprof_profile* gpuprof_always_on_snapshot() {
  return handle_to(gpuprof::always_on_snapshot());
}

gpuprof_profile* gpuprof_always_on_stop() {
  return handle_to(gpuprof::always_on_stop());
}

uint64_t gpuprof_scope_begin(const char* name) {
  return gpuprof::detail::recording() ? gpuprof::detail::begin_named(name) : 0;
}

void gpuprof_scope_end(uint64_t token) {
  if (token != 0) gpuprof::detail::end_scope(token);
}

gpuprof_status gpuprof_work(double flops, double bytes, const char* precision) {
  return guarded(GPUPROF_FAILED, [&] {
    const gpuprof::Resource resource = gpuprof::parse_resource(or_else(precision, "fp32"));
    GPUPROF_WORK(flops, bytes, resource);
    return GPUPROF_OK;
  });
}

uint64_t gpuprof_range_begin(const char* name) {
  return gpuprof::detail::begin_range(or_else(name, "(null)")).value;
}

void gpuprof_range_end(uint64_t range) {
  gpuprof::detail::end_range({range});
}

uint64_t gpuprof_current_scope() {
  return gpuprof::current_scope().value;
}

uint64_t gpuprof_range_join(uint64_t range) {
  return gpuprof::detail::recording() ? gpuprof::detail::begin_join({range}) : 0;
}

uint64_t gpuprof_task_scope_begin(const void* task, const char* name, uint64_t parent) {
  if (!gpuprof::detail::recording()) return 0;
  return guarded<uint64_t>(0, [&] {
    return gpuprof::core::TaskScopes::begin(required(task, "task"), name, {parent}).value;
  });
}

void gpuprof_task_scope_end(const void* task, uint64_t range) {
  if (range == 0) return;
  guarded(GPUPROF_FAILED, [&] {
    gpuprof::core::TaskScopes::end(task, {range});
    return GPUPROF_OK;
  });
}

void gpuprof_set_current_task_function(const void* (*current_task)()) {
  gpuprof::core::TaskScopes::set_current_task_function(current_task);
}

const void* gpuprof_python_task(uint64_t depth) {
  return guarded<const void*>(nullptr,
                              [&] { return gpuprof::core::TaskScopes::python_frame(depth); });
}

void gpuprof_set_thread_name(const char* name) {
  gpuprof::set_thread_name(or_else(name, ""));
}

void gpuprof_track(void* event, const char* name) {
  gpuprof::track(static_cast<_cl_event*>(event), or_else(name, ""));
}

gpuprof_profile* gpuprof_profile_load(const char* path) {
  return guarded<gpuprof_profile*>(
      nullptr, [&] { return new gpuprof_profile{gpuprof::Profile::load(required(path, "path"))}; });
}

gpuprof_profile* gpuprof_profile_load_totals(const char* path) {
  return guarded<gpuprof_profile*>(nullptr, [&] {
    return new gpuprof_profile{gpuprof::Profile::load_totals(required(path, "path"))};
  });
}

gpuprof_status gpuprof_profile_save(const gpuprof_profile* profile, const char* path) {
  return guarded(GPUPROF_FAILED, [&] {
    required(profile, "profile")->value.save(required(path, "path"));
    return GPUPROF_OK;
  });
}

gpuprof_status gpuprof_profile_export(const gpuprof_profile* profile, const char* path,
                                      const char* format) {
  return gpuprof_profile_export_with(profile, path, format, nullptr);
}

gpuprof_status gpuprof_profile_export_with(const gpuprof_profile* profile, const char* path,
                                           const char* format, const gpuprof_settings* settings) {
  return guarded(GPUPROF_FAILED, [&] {
    required(profile, "profile")
        ->value.export_to(required(path, "path"),
                          gpuprof::parse_export_format(or_else(format, "html")),
                          values_of(settings).export_options());
    return GPUPROF_OK;
  });
}

gpuprof_status gpuprof_profile_add(gpuprof_profile* total, const gpuprof_profile* other) {
  return guarded(GPUPROF_FAILED, [&] {
    required(total, "total")->value += required(other, "other")->value;
    return GPUPROF_OK;
  });
}

char* gpuprof_profile_report(const gpuprof_profile* profile, const char* view, const char* format) {
  gpuprof_settings settings;
  if (gpuprof_settings_set(&settings, "format", format) != GPUPROF_OK) return nullptr;
  return gpuprof_profile_report_with(profile, view, &settings);
}

char* gpuprof_profile_report_with(const gpuprof_profile* profile, const char* view,
                                  const gpuprof_settings* settings) {
  return guarded<char*>(nullptr, [&] {
    const gpuprof::View chosen = gpuprof::parse_view(or_else(view, "summary"));
    if (settings != nullptr) gpuprof::report::check_options({chosen}, settings->given);
    const gpuprof::options::Values values = values_of(settings);
    std::ostringstream out;
    out.exceptions(std::ios::badbit);
    required(profile, "profile")->value.report(chosen, values.report).write(out, values.format);
    return gpuprof::api::copy_for_caller(std::move(out).str());
  });
}

const char* gpuprof_view_name(uint64_t index) {
  return guarded<const char*>(nullptr, [&] {
    const auto views = gpuprof::report::all_views();
    return index < views.size() ? views[index].name : nullptr;
  });
}

const char* gpuprof_export_format_name(uint64_t index) {
  return guarded<const char*>(nullptr, [&] {
    const auto& formats = gpuprof::export_formats();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
    return index < formats.size() ? formats[index].name.data() : nullptr;
  });
}

void gpuprof_profile_free(gpuprof_profile* profile) {
  delete profile;
}

void gpuprof_string_free(char* text) {
  std::free(text);
}
