#include "backends/rocm/hook.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "backends/rocm/arguments.hpp"
#include "base/process_state.hpp"
#include "base/serial_executor.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/stacks/call_stacks.hpp"
#include "core/record/task_scopes.hpp"

namespace gpuprof::rocm {
namespace {

using namespace core;

// The hook's protocol, from the runtime's prof_protocol.h and hip_prof_api.h.
constexpr std::uint32_t commands_domain = 2;
constexpr std::uint32_t calls_domain = 3;
constexpr std::uint32_t dispatch_operation = 0;
constexpr std::uint32_t copy_operation = 1;
constexpr int accept = 0;
constexpr int decline = -1;

struct Record {
  std::uint32_t domain;
  std::uint32_t command;
  std::uint32_t operation;
  std::uint64_t correlation;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint32_t node;
  std::uint64_t queue;
  union {
    const char* kernel;
    std::uint64_t bytes;
  };
};
static_assert(sizeof(Record) == 64);

using Phase = void (*)(std::uint32_t id, void* block);
struct Trailer {
  std::array<std::uint64_t, 2> for_the_tool;
  Phase enter;
  Phase leave;
};

std::atomic<const Hip*> hip{nullptr};
std::atomic<const Runtime*> known_runtime{nullptr};
std::atomic<Sink> for_calls{};
std::atomic<Sink> for_records{};
std::atomic<bool> limits_getters{false};
std::atomic<int> calls_excluding_flush{0};
std::atomic<bool> flushing{false};
std::array<std::atomic<void*>, 32> streams_being_destroyed{};
std::atomic<std::uint64_t> devices_with_commands{0};  // a bit for each
// Without a layout, only these counts show what is missing.
std::atomic<std::int64_t> undelivered{0};
std::atomic<bool> unawaited_graph{false};

struct QueryExecutor : SerialExecutor {
  QueryExecutor() : SerialExecutor("hip") {}
};
ProcessState<QueryExecutor> queries;

/// The thread's outermost call. A nested call is not traced, since its end would clear the outer
/// call's correlation id for the commands that follow.
struct Current {
  bool busy;
  bool reached_hook;
  Sink sink;
  std::uint64_t correlation;
  Stamp start;
  bool saw_dispatch;
  std::uint64_t copies;
  std::atomic<void*>* destroying;
  bool in_runtime;   // between the hook's two phases
  bool had_error;    // from an earlier call
  Role latest_role;  // without a layout, of the latest call, which may have returned
};
thread_local Current current{};

bool excludes_flush(Role role) {
  return role == Role::excludes_flush || role == Role::destroy_stream || role == Role::stream_waits;
}

template <class Make>
void post(Sink sink, Make&& make) {
  if (!Hook::inbox.post([&] { return Message{sink.window, make()}; })) sink.drop();
}

/// Queries on another thread, so that the program's last error stays as it is. After one call has
/// timed out here, no other waits until the query has finished.
const Runtime* query_runtime() noexcept {
  static std::atomic<bool> timed_out{false};
  try {
    if (timed_out && !queries->idle()) return nullptr;
    queries->post([] {
      try {
        const Hook::OwnCalls own;
        if (known_runtime != nullptr) return;
        const auto* runtime = new Runtime(Runtime::ask(*hip));
        if (runtime->layout && !runtime->version.before(7, 0)) watch_copy_engines(*hip);
        known_runtime = runtime;
      } catch (const std::exception&) {
        // The next call tries again.
      }
    });
    timed_out = !queries->wait(std::chrono::seconds(2));
  } catch (const std::exception&) {
    // The same holds if no thread can be started.
  }
  return known_runtime;
}

/// The hook does not get a call's result, which it reads as the last error. Some calls clear that,
/// and HIP 7 does not count a query's "not ready" as an error.
bool shows_result(const Runtime& runtime, std::string_view name) {
  return !name.ends_with("GetLastError") &&
         (runtime.version.before(6, 4) || !name.ends_with("Query"));
}

void enter(std::uint32_t id, void* block) {
  const Runtime& runtime = *known_runtime;
  const CallLayout& layout = runtime.calls[id].layout;
  if (excludes_flush(layout.role)) {
    // A destruction may wait for long, so it holds up only its own stream's flush.
    void* stream = layout.role == Role::destroy_stream
                       ? Arguments(*hip, runtime, layout, block).stream_handle()
                       : nullptr;
    for (auto& slot : streams_being_destroyed) {
      if (void* none = nullptr; stream != nullptr && current.destroying == nullptr &&
                                slot.compare_exchange_strong(none, stream))
        current.destroying = &slot;
    }
    if (current.destroying == nullptr) ++calls_excluding_flush;
    while (flushing) std::this_thread::yield();
  }
  if (current.sink && uses_stream(layout.role))
    post(current.sink,
         [&] { return Arguments(*hip, runtime, layout, block).entered(current.correlation); });
  --Hook::entering_calls;
  if (layout.role == Role::destroy_stream && for_records.load() && !runtime.version.before(7, 0)) {
    // The default streams cannot be destroyed, and an invalid handle must stay the call's own
    // error.
    void* stream = Arguments(*hip, runtime, layout, block).stream_handle();
    if (reinterpret_cast<std::uintptr_t>(stream) > 2 && hip.load()->device_of_stream(stream) >= 0)
      await_records(*hip, stream);
  }
  if (current.sink) TaskScopes::follow();
  if (current.sink && CallStacks::are_on() && CallStacks::is_wanted_for(runtime.calls[id].name))
    CallStacks::entering(current.sink, Correlation{current.correlation});
  // From 6.4 on an error may stay set, so a call's result is known only if there was none before.
  current.had_error =
      current.sink && !runtime.version.before(6, 4) &&
      (!shows_result(runtime, runtime.calls[id].name) || hip.load()->peek_at_last_error() != 0);
  current.in_runtime = true;
  current.start = HostClock::now();
}

void record_call(const Runtime& runtime, const Runtime::Call& call, const void* block) {
  const std::int64_t length = std::max<std::int64_t>(raw(HostClock::now()) - raw(current.start), 0);
  const Sink sink = current.sink;
  if (CallStacks::are_on()) CallStacks::returning(sink);
  std::optional<std::int64_t> result;
  if (!current.had_error && shows_result(runtime, call.name))
    result = hip.load()->peek_at_last_error();
  const bool succeeded = result.value_or(0) == 0;
  const Correlation correlation{current.correlation};
  if (const StringId name = Buffer::name_id(sink.window, call.site, call.name.c_str(), true);
      name != StringId::none) {
    sink.write(Call{sink.source, name, correlation, current.start, length, result});
  } else {
    sink.drop();
  }

  const Role role = call.layout.role;
  const Arguments arguments(*hip, runtime, call.layout, block);
  if (auto memory = succeeded && changes_memory(role) ? arguments.allocation() : std::nullopt) {
    memory->source = sink.source;
    memory->correlation = correlation;
    memory->time = current.start;
    sink.write(*memory);
  }
  if (role == Role::wait_for_device) post(sink, [&] { return Returned{current.correlation}; });
  if (!launches_work(role)) return;
  post(sink, [&] {
    // The runtime asks about each copy once, but about dispatches at other times too.
    const bool transfer = role == Role::copy || role == Role::fill;
    const bool launched = current.saw_dispatch || current.copies != 0;
    Returned returned{current.correlation, !succeeded ? 0
                                           : transfer ? current.copies
                                           : launched ? 1
                                                      : 0};
    if (returned.commands != 0) arguments.describe_kernel(sink.window, current.had_error, returned);
    return returned;
  });
}

void notify_listener(Role role) {
  if (role != Role::starts_profiler && role != Role::stops_profiler) return;
  if (const auto listener = ProcessListener::on_profiler_call.load())
    listener(role == Role::starts_profiler);
}

void leave(std::uint32_t id, void* block) {
  const Runtime& runtime = *known_runtime;
  const Runtime::Call& call = runtime.calls[id];
  const Role role = call.layout.role;
  current.in_runtime = false;
  if (current.sink) record_call(runtime, call, block);
  if (current.destroying != nullptr) {
    *current.destroying = nullptr;
  } else if (excludes_flush(role)) {
    --calls_excluding_flush;
  }
  current = {};
  notify_listener(role);
}

/// The block is not initialised, and its arguments are filled in only for `enter`.
int fill_in(const Layout& layout, void* block, std::uint64_t correlation) {
  std::memcpy(block, &correlation, sizeof correlation);
  const Trailer trailer{{}, enter, leave};
  std::memcpy(static_cast<char*>(block) + layout.api_bytes, &trailer, sizeof trailer);
  return accept;
}

int on_call(std::uint32_t id, void* block) {
  const Runtime* runtime = known_runtime;
  if (current.busy) {
    current.reached_hook = true;
    return decline;
  }
  if (runtime == nullptr && (for_calls.load() || ProcessListener::installed()))
    runtime = query_runtime();
  if (runtime == nullptr) {
    if (const Sink sink = for_calls) sink.drop(LossCause::vendor);
    return decline;
  }
  const Role role = id < runtime->calls.size() ? runtime->calls[id].layout.role : Role::ignored;
  if (!runtime->layout) {
    if (role != Role::ignored) current.latest_role = role;
    notify_listener(role);
    if (!for_calls.load()) return decline;
    ++Hook::last_correlation;
    if (role == Role::graph || role == Role::wait_for_device) unawaited_graph = role == Role::graph;
    return decline;
  }
  const bool always =
      excludes_flush(role) || role == Role::starts_profiler || role == Role::stops_profiler;
  if (role == Role::ignored || !(always || for_calls.load())) return decline;
  if (const Runtime::Call& call = runtime->calls[id]; call.getter && limits_getters) {
    const Sink open = for_calls;
    if (!open || !call.getter->admit(open, call.name)) return decline;
  }

  ++Hook::entering_calls;  // before the sink is read, so that a stop sees either this or no call
  const Sink sink = for_calls;
  current = {.busy = true, .sink = sink, .correlation = sink ? ++Hook::last_correlation : 0};
  return fill_in(*runtime->layout, block, current.correlation);
}

/// Without a layout, counts a command of the call that the thread has entered last.
void count_command(std::uint32_t operation) {
  const Role role = current.latest_role;
  if (!for_calls.load()) return;
  if (operation == copy_operation && (role == Role::copy || role == Role::fill)) ++undelivered;
  if (operation != dispatch_operation || role != Role::kernel) return;
  ++undelivered;
  current.latest_role = Role::other;
}

/// The runtime asks as it makes a command, and about dispatches also before it delivers any record.
int on_enabled_query(std::uint32_t operation) {
  const Runtime* runtime = known_runtime;
  if (runtime == nullptr || !for_records.load()) return decline;
  if (const int device = runtime->layout ? -1 : hip.load()->device_of_stream(nullptr);
      device >= 0 && device < 64)
    devices_with_commands |= std::uint64_t{1} << device;
  if (!runtime->layout) count_command(operation);
  if (operation == dispatch_operation) {
    current.saw_dispatch = true;
    return accept;
  }
  if (operation != copy_operation) return decline;
  ++current.copies;
  return (runtime->layout ? current.sink : for_calls.load()) ? accept : decline;
}

void on_record(const Record& record) {
  const Sink sink = for_records;
  if (!sink) return;

  if (record.operation != dispatch_operation && record.operation != copy_operation) return;
  if (record.command != graph_node_command) --undelivered;
  post(sink, [&] {
    const bool is_kernel = record.operation == dispatch_operation;
    return Finished{record.correlation,
                    record.command,
                    is_kernel,
                    record.start_ns,
                    record.end_ns,
                    record.node,
                    record.queue,
                    is_kernel && record.kernel != nullptr ? record.kernel : "",
                    is_kernel ? 0 : record.bytes};
  });
}

int trace(std::uint32_t domain, std::uint32_t operation, void* data) {
  if (domain == calls_domain && data != nullptr) return on_call(operation, data);
  if (domain != commands_domain) return decline;
  if (data == nullptr) return on_enabled_query(operation);
  // The newest runtimes pass 1 to say that a record will follow.
  if (reinterpret_cast<std::uintptr_t>(data) != 1) on_record(*static_cast<const Record*>(data));
  return accept;
}

}  // namespace

Runtime Runtime::ask(const Hip& library) {
  constexpr std::uint32_t max_ids = 2048;  // HIP 6.3 has about 400
  int number = 0;
  library.call("hipRuntimeGetVersion", &number);
  Runtime runtime{Version::of(number)};
  runtime.version_text = "HIP " + runtime.version.text() + "." + std::to_string(number % 100'000);
  runtime.devices = library.devices(runtime.version_text);
  // ROCm 7.2.0 has HIP 7.2.26015. Later ones share a number, but AMD's file names tell them apart.
  std::error_code ignored;
  runtime.loses_graph_kernels =
      runtime.version == Version{7, 2} &&
      (number % 100'000 <= 26'015 ||
       std::filesystem::canonical(library.path(), ignored).extension() == ".70201");
  runtime.layout = layout_for(runtime.version, measured_layout());
  for (std::uint32_t id = 0; id < max_ids && library.api_name != nullptr; ++id) {
    const char* name = library.api_name(id);
    if (name == nullptr) name = "unknown";
    runtime.calls.push_back({name, runtime.layout ? runtime.layout->of(name) : Layout{}.of(name),
                             is_getter(name) ? std::make_unique<GetterLimit>() : nullptr});
  }
  return runtime;
}

void Hook::install(const Hip& library) {
  hip = &library;
  library.register_tracer(trace);
}

const Runtime* Hook::runtime() {
  return known_runtime;
}

void Hook::open(Sink sink, ApiCalls calls) {
  limits_getters = calls == ApiCalls::adaptive;
  undelivered = 0;
  unawaited_graph = false;
  for_records = sink;
  for_calls = sink;
}

void Hook::stop() {
  for_calls = Sink{};
}

void Hook::close() {
  stop();
  for_records = Sink{};
}

void Hook::forget_after_fork() noexcept {
  close();
  entering_calls = calls_excluding_flush = 0;
  flushing = false;
  inbox.forget();
  queries.abandon();
}

bool Hook::had_commands(std::size_t device) {
  return device < 64 && (devices_with_commands >> device & 1) != 0;
}

std::uint64_t Hook::undelivered_commands() {
  return std::max<std::int64_t>(undelivered, 0);
}

bool Hook::has_unawaited_graph() {
  return unawaited_graph;
}

void Hook::post_engine_copy(const EngineCopy& copy) {
  if (const Sink sink = for_records) inbox.post([&] { return Message{sink.window, copy}; });
}

Hook::Enclosing Hook::enclosing_call() {
  return {current.busy && !current.in_runtime, current.in_runtime, current.correlation};
}

Hook::OwnCalls::OwnCalls() {
  current = {.busy = true};
}
Hook::OwnCalls::~OwnCalls() {
  current = {};
}
bool Hook::OwnCalls::reached_hook() {
  return current.reached_hook;
}

// A flush and a conflicting call each set their flag before reading the other's, so one yields.
Hook::FlushGuard::FlushGuard(void* stream) {
  flushing = true;
  held_ =
      calls_excluding_flush == 0 &&
      (stream == nullptr || std::ranges::count(streams_being_destroyed, stream,
                                               [](const auto& slot) { return slot.load(); }) == 0);
}
Hook::FlushGuard::~FlushGuard() {
  flushing = false;
}

}  // namespace gpuprof::rocm
