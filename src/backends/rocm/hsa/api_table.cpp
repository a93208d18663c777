#include "backends/rocm/hsa/api_table.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "backends/rocm/hook.hpp"
#include "backends/rocm/hsa/queue_tracker.hpp"
#include "backends/rocm/hsa/runtime_code.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/stacks/call_stacks.hpp"
#include "core/record/task_scopes.hpp"

namespace gpuprof::rocm::hsa {
namespace {

using Address = void (*)();

enum class TableState { absent, starting, unwrapped, unknown, wrapped };
std::atomic<TableState> table_state{TableState::absent};
std::atomic<bool> table_offered{false};
std::atomic<bool> table_wrapped{false};
std::atomic<bool> wrapping_wanted{false};
std::atomic<bool> module_missing{false};
std::atomic<core::Sink> hsa_sink{};
std::atomic<bool> limits_hsa_getters{false};

struct Slot {
  Address original = nullptr;
  bool is_getter = false;
  core::GetterLimit limit;
  detail::Site site{};
};
std::array<Slot, function_count> slots;

thread_local bool is_untraced = false;

Word trace_call(FunctionId id, Arguments arguments, const void* called_from);

template <std::size_t>
using WordAt = Word;

template <FunctionId id, std::size_t... position>
Word wrapper(WordAt<position>... words) {
  // ROCr's exported functions jump through the table, so this address is in their caller.
  return trace_call(id, {words...}, __builtin_return_address(0));
}

template <FunctionId id, std::size_t... position>
Address wrapper_of(std::index_sequence<position...>) {
  return reinterpret_cast<Address>(wrapper<id, position...>);
}

struct Function {
  const char* name;
  bool returns_status;
};
constexpr std::array<Function, function_count> functions{{
#define CORE(name, arguments, returns_status) {#name, returns_status},
#define AMD CORE
#include "backends/rocm/hsa/functions.inc"
#undef CORE
}};

/// One call, from its wrapper's entry to its exit.
class TracedCall {
 public:
  TracedCall(FunctionId id, const void* called_from) : id_(id) {
    const Hook::Enclosing hip = Hook::enclosing_call();
    caller.is_runtime = hip.is_hip || is_runtime_code(reinterpret_cast<Word>(called_from));
    if (hip.is_gpuprof || !hsa_sink.load()) return;
    ++Hook::entering_calls;  // before the sink is read, so that a stop sees either this or no call
    is_entering_ = true;
    const core::Sink sink = hsa_sink;
    Slot& slot = slots[id];
    if (!sink ||
        (slot.is_getter && limits_hsa_getters && !slot.limit.admit(sink, functions[id].name)))
      return;
    // Sharing a HIP call's correlation is what nests this one under it.
    caller.sink = sink;
    caller.correlation = hip.correlation != 0 ? hip.correlation : ++Hook::last_correlation;
    if (!caller.is_runtime) core::TaskScopes::follow();
  }
  TracedCall(const TracedCall&) = delete;
  TracedCall& operator=(const TracedCall&) = delete;
  ~TracedCall() { entered(); }

  /// Whether the call is recorded, and is the program's own.
  bool is_direct() const { return caller.sink && !caller.is_runtime; }

  void take_stack() {
    has_stack_ = is_direct() && core::CallStacks::are_on();
    if (has_stack_) core::CallStacks::entering(caller.sink, core::Correlation{caller.correlation});
  }

  /// The queue tracker now knows of all the work that this call launches.
  void entered() {
    if (std::exchange(is_entering_, false)) --Hook::entering_calls;
  }

  Word run(const Arguments& arguments) {
    entered();
    const core::Sink sink = caller.sink;
    if (!sink) return ApiTable::call(id_, arguments);
    const core::Stamp start = core::HostClock::now();
    const Word result = ApiTable::call(id_, arguments);
    const std::int64_t length = std::max<std::int64_t>(raw(core::HostClock::now()) - raw(start), 0);
    if (has_stack_) core::CallStacks::returning(sink);
    const Function& function = functions[id_];
    const auto name = core::Buffer::name_id(sink.window, slots[id_].site, function.name, true);
    core::Call record{sink.source, name, core::Correlation{caller.correlation}, start, length};
    record.is_internal = caller.is_runtime;
    if (function.returns_status) record.result = static_cast<std::int32_t>(result);
    name != core::StringId::none ? void(sink.write(record)) : sink.drop();
    return result;
  }

  Caller caller;

 private:
  FunctionId id_;
  bool is_entering_ = false;
  bool has_stack_ = false;
};

Word trace_call(FunctionId id, Arguments arguments, const void* called_from) {
  if (is_untraced) return ApiTable::call(id, arguments);
  TracedCall call(id, called_from);
  Word copy_signal = 0;
  switch (id) {
    case hsa_signal_store_relaxed:
    case hsa_signal_store_screlease:
    case hsa_signal_silent_store_relaxed:
    case hsa_signal_silent_store_screlease:
      if (QueueTracker::before_store(call.caller, arguments[0], arguments[1])) call.take_stack();
      break;
    case hsa_amd_memory_async_copy:
    case hsa_amd_memory_async_copy_on_engine:
      copy_signal = QueueTracker::before_copy(call.caller, arguments);
      call.take_stack();
      break;
    case hsa_signal_wait_relaxed:
    case hsa_signal_wait_scacquire:
      if (call.is_direct()) QueueTracker::before_wait(call.caller, arguments[0]);
      call.take_stack();
      break;
    case hsa_memory_copy:
    case hsa_amd_memory_fill:
    case hsa_amd_memory_async_copy_rect:
      if (call.is_direct()) QueueTracker::before_unseen_work(call.caller);
      break;
    case hsa_signal_destroy: QueueTracker::before_signal_ends(arguments[0]); break;
    case hsa_queue_destroy: QueueTracker::before_queue_ends(pointer_in<Queue>(arguments[0])); break;
    case hsa_amd_profiling_set_profiler_enabled: arguments[1] = 1; break;
    case hsa_amd_profiling_async_copy_enable: arguments[0] = 1; break;
    default: break;
  }
  const Word result = call.run(arguments);
  if (static_cast<std::uint32_t>(result) != 0) {
    if (copy_signal != 0) QueueTracker::copy_failed(copy_signal);
  } else if (id == hsa_queue_create) {
    // A runtime that was loaded after HSA started is known from its first queue on.
    find_runtime_code();
    QueueTracker::add_queue(*pointer_in<Queue*>(arguments[7]), arguments[0],
                            is_runtime_code(arguments[3]));  // the queue's error callback
  } else if (id == hsa_executable_symbol_get_info &&
             static_cast<int>(arguments[1]) == symbol_kernel) {
    QueueTracker::add_kernel(arguments[0], *pointer_in<Word>(arguments[2]));
  }
  return result;
}

/// The entries that both the table and gpuprof know. A table of another version has none.
std::span<Address> entries_of(TableVersion* table, std::size_t known) {
  if (table == nullptr || table->major != function_table_version || table->bytes < sizeof *table)
    return {};
  return {reinterpret_cast<Address*>(table + 1),
          std::min(known, (table->bytes - sizeof *table) / sizeof(Address))};
}

bool wrap(const RootTable* root) {
  // ROCm 6.0 has version 2, and later ones 3, which only added tables.
  if (root == nullptr || root->version.major < 2 || root->version.major > 3 ||
      root->version.bytes < sizeof *root)
    return false;
  const std::span core = entries_of(root->core, first_amd_function);
  const std::span amd = entries_of(root->amd, function_count - first_amd_function);
  if (core.empty() || amd.empty()) return false;
  const std::array<Address, function_count> wrappers{
#define CORE(name, arguments, returns_status) \
  wrapper_of<name>(std::make_index_sequence<arguments>()),
#include "backends/rocm/hsa/functions.inc"
#undef AMD
#undef CORE
  };
  for (auto [entries, id] : {std::pair(core, std::size_t{0}), {amd, first_amd_function}}) {
    for (Address& entry : entries) {
      if (entry != nullptr && entry != wrappers[id]) {
        slots[id].original = entry;
        slots[id].is_getter = core::is_getter(functions[id].name);
        __atomic_store_n(&entry, wrappers[id], __ATOMIC_RELEASE);
      }
      ++id;
    }
  }
  return true;
}

bool is_runtime_running() {
  int (*system_info)(int, void*) = nullptr;
  bind_hsa(SharedLibrary::find_loaded_like("libhsa-runtime64"), system_info, "hsa_system_get_info");
  Word frequency = 0;
  return system_info != nullptr && system_info(system_timestamp_frequency, &frequency) == 0;
}

}  // namespace

void ApiTable::want() {
  if (wrapping_wanted.exchange(true) || table_offered) return;
  const std::string library = core::own_library_path();
  module_missing =
      !SharedLibrary::load(library.substr(0, library.rfind('/') + 1) + "libgpuprof_hsa.so");
}

std::optional<Diagnostic> ApiTable::problem(bool at_attach) {
  const auto not_traced = [](const char* cause, const char* fix) {
    return Diagnostic{"hsa_not_traced", Severity::warning, "rocm",
                      std::string("HSA is not traced, because ") + cause + ".", fix};
  };
  const TableState state = table_state;
  if (state == TableState::wrapped || state == TableState::starting) return std::nullopt;
  if (state == TableState::unknown) {
    return not_traced("this gpuprof does not know the version of the runtime's API table",
                      "Use ROCm 6.0 to 7.2, or a newer gpuprof.");
  }
  if (module_missing) {
    return not_traced("libgpuprof_hsa.so is not in the folder of libgpuprof.so", "Install both.");
  }
  const bool may_be_loading =
      at_attach && core::value_of("HSA_TOOLS_LIB").find("libgpuprof_hsa") != std::string_view::npos;
  if (state == TableState::absent && (may_be_loading || !is_runtime_running())) return std::nullopt;
  return not_traced("its runtime had already started",
                    "Set Options::hsa before the program first uses the GPU.");
}

bool ApiTable::was_offered() {
  return table_offered;
}

bool ApiTable::is_used() {
  return table_offered || is_runtime_running();
}

bool ApiTable::was_wrapped() {
  return table_wrapped;
}

void ApiTable::open(core::Sink sink, ApiCalls calls) {
  limits_hsa_getters = calls == ApiCalls::adaptive;
  hsa_sink = sink;
}

void ApiTable::close() noexcept {
  hsa_sink = core::Sink{};
}

// On x86-64 and aarch64, a function ignores the arguments beyond its own.
Word ApiTable::call(FunctionId function, const Arguments& arguments) {
  constexpr Word general_error = 0x1000;
  const auto original =
      reinterpret_cast<Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(
          slots[function].original);
  return original != nullptr ? std::apply(original, arguments) : general_error;
}

Untraced::Untraced() : before_(std::exchange(is_untraced, true)) {}

Untraced::~Untraced() {
  is_untraced = before_;
}

}  // namespace gpuprof::rocm::hsa

extern "C" GPUPROF_API void gpuprof_detail_hsa_starts(void* table) noexcept {
  using namespace gpuprof::rocm::hsa;
  table_state = TableState::starting;
  table_offered = true;
  // A recording of the whole process may begin here, and only then say that it wants HSA.
  gpuprof::core::ProcessListener::notify_use(gpuprof::core::Vendor::rocm);
  if (!wrapping_wanted) {
    table_state = TableState::unwrapped;
  } else if (wrap(static_cast<const RootTable*>(table))) {
    find_runtime_code();
    QueueTracker::runtime_starts();
    table_wrapped = true;
    table_state = TableState::wrapped;
  } else {
    table_state = TableState::unknown;
  }
}

extern "C" GPUPROF_API void gpuprof_detail_hsa_ends() noexcept {
  using namespace gpuprof::rocm::hsa;
  if (table_state != TableState::wrapped) return;
  QueueTracker::runtime_ends();
  table_state = TableState::absent;
}
