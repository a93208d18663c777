// gpuprof as an NVTX client of another tool, such as Nsight, which then shows its scopes and
// windows.
#include <array>
#include <mutex>
#include <unordered_map>

#include "backends/nvtx/nvtx_abi.hpp"
#include "base/process_state.hpp"
#include "base/shared_library.hpp"
#include "core/inject/environment.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::nvtx {
namespace {

// A tool may fill in any of NVTX's six modules, which count from 1.
constexpr unsigned entries = 16;
constexpr std::size_t modules = 7;
std::array<std::array<Function, entries>, modules> functions{};
std::array<std::array<Function*, entries + 1>, modules> tables{};

const void* get_export(std::uint32_t id) {
  static constexpr CallbacksExport callbacks{
      sizeof callbacks, [](Module module, FunctionTable* table, unsigned* size) {
        // As in nvtxTypes.h, with the unused first entry.
        constexpr std::array<unsigned, modules> sizes{0, 16, 9, 15, 7, 16, 7};
        if (module <= 0 || module >= static_cast<int>(modules)) return 0;
        for (unsigned call = 1; call < sizes[module]; ++call)
          tables[module][call] = &functions[module][call];
        if (table != nullptr) *table = tables[module].data();
        if (size != nullptr) *size = sizes[module];
        return 1;
      }};
  static constexpr VersionExport version{sizeof version, 3, 0, [](std::uint32_t) {}};
  return id == CallbacksExport::id ? static_cast<const void*>(&callbacks)
         : id == VersionExport::id ? &version
                                   : nullptr;
}

/// Loaded at the first scope, as NVTX itself would.
bool tool_is_there() {
  static const bool accepted = [] {
    int (*initialise)(GetExport) = nullptr;
    return SharedLibrary::load(core::other_tool_in(core::nvtx_tool_variable))
               .bind(initialise, "InitializeInjectionNvtx2") &&
           initialise(get_export) != 0;
  }();
  return accepted;
}

template <class Result, class... Args>
Result call(Module module, unsigned id, Args... args) {
  const Function function = tool_is_there() ? functions[module][id] : nullptr;
  return function != nullptr ? reinterpret_cast<Result (*)(Args...)>(function)(args...) : Result();
}

/// Cut to a fixed size, so that a push cannot fail and leave its pop unmatched.
struct Name {
  explicit Name(std::string_view name) { text[name.copy(text.data(), text.size() - 1)] = 0; }
  std::array<char, 1024> text;
};

struct OpenRanges {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, std::uint64_t> ids;
};
ProcessState<OpenRanges> ranges;

void begin_range(RangeHandle range, std::string_view name) noexcept {
  try {
    const auto id = call<std::uint64_t>(core_module, start_a, Name(name).text.data());
    const std::lock_guard lock(ranges->mutex);
    ranges->ids[range.value] = id;
  } catch (const std::bad_alloc&) {
    // The tool sees a range that never ends.
  }
}

void end_range(RangeHandle range) noexcept {
  if (ranges.peek() == nullptr) return;
  std::unique_lock lock(ranges->mutex);
  const auto entry = ranges->ids.extract(range.value);
  lock.unlock();
  if (entry) call<void>(core_module, end, entry.mapped());
}

void call_driver(const char* name) {
  int (*function)() = nullptr;
  if (SharedLibrary::find_loaded("libcuda.so.1").bind(function, name)) function();
}

/// A window is a range named "gpuprof", and also a cuProfilerStart and Stop: a tool can be told to
/// capture either. Nsight Systems looks for that range only among registered strings.
void show_window(bool open) noexcept {
  static const void* const name =
      call<const void*>(domain_module, register_a, static_cast<const void*>(nullptr), "gpuprof");
  static std::uint64_t id = 0;
  if (open) {
    call_driver("cuProfilerStart");
    const Attributes event{
        .message_type = name != nullptr ? Attributes::registered : Attributes::narrow,
        .message = name != nullptr ? name : "gpuprof"};
    id = call<std::uint64_t>(core_module, start_ex, &event);
  } else {
    call<void>(core_module, end, id);
    call_driver("cuProfilerStop");
  }
}

constexpr core::Mirror mirror{
    [](std::string_view name) noexcept { call<int>(core_module, push_a, Name(name).text.data()); },
    []() noexcept { call<int>(core_module, pop); }, begin_range, end_range, show_window};

// NVTX reads its variable at a module's first annotation, which may be long before any window.
[[gnu::constructor]] void choose_nvtx_role() {
  if (core::value_of("GPUPROF_NVTX") == "off") return;
  if (core::other_tool_in(core::nvtx_tool_variable).empty()) {
    return core::offer_as_tool(core::nvtx_tool_variable, core::own_library_path());
  }
  core::run_in_forked_child(core::ForkStep::nvtx_export, [] { ranges.abandon(); });
  core::Mirror::install(mirror);
}

}  // namespace
}  // namespace gpuprof::nvtx
