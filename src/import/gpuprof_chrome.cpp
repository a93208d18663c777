// gpuprof's own Chrome exports. They have Kineto's layout, with extra arguments.
#include "base/decimal.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

constexpr Tool gpuprof_export{"a Chrome export of gpuprof's",
                              "Report on the capture that it was made from.",
                              "Report on the capture that it was made from."};
constexpr std::uint64_t newest_version = 1;

/// The enumerator up to `last` whose to_string is `text`, or else the first one.
template <class Enum>
Enum enum_named(std::string_view text, Enum last) {
  for (std::uint8_t number = 0; number <= raw(last); ++number) {
    if (text == to_string(static_cast<Enum>(number))) return static_cast<Enum>(number);
  }
  return {};
}

std::string_view name_in(const JsonRecord& event) {
  return event.find("args/real name").value_or(event.text("name"));
}

Timing missing_timing_of(const JsonRecord& event) {
  return std::max(enum_named(event.text("args/timing"), Timing::pending), Timing::invalid);
}

core::LaunchConfigDef config_in(const JsonRecord& event) {
  core::LaunchConfigDef config{
      .kind = enum_named(event.text("args/kind"), ActivityKind::release),
      .source_memory = enum_named(event.text("args/from"), MemoryKind::host),
      .destination_memory = enum_named(event.text("args/to"), MemoryKind::host),
      .grid = event.dimensions("args/grid/*"),
      .block = event.dimensions("args/block/*"),
      .registers = event.count("args/registers per thread"),
      .static_shared_bytes = event.count("args/shared memory"),
      .dynamic_shared_bytes = event.count("args/dynamic shared memory"),
      .global_size = event.dimensions("args/global size/*"),
      .local_memory_bytes = event.count("args/local memory"),
      .source_device = event.count("args/fromDevice"),
      .destination_device = event.count("args/toDevice")};
  if (config.static_shared_bytes)
    *config.static_shared_bytes -= config.dynamic_shared_bytes.value_or(0);
  return config;
}

class ChromeExportReader : public JsonTraceReader {
 public:
  explicit ChromeExportReader(const Input& input) : input_(input) {}

  bool wants(std::string_view path) override {
    at_signature_ = path == export_signature;
    saw_signature_ = saw_signature_ || at_signature_;
    return at_signature_ || path == "traceEvents/*";
  }

  void take(const JsonRecord& record) override {
    if (at_signature_) {
      if (record.count("version") > newest_version)
        input_.refuse("was exported by a newer gpuprof: read it with that one");
      return;
    }
    const std::string_view phase = record.text("ph");
    const std::string_view category = record.text("cat");
    if (phase == "M" && record.text("name") == "process_name") return take_process(record);
    if (phase == "M" && record.find("args/gpuprof/thread")) {
      Owner& owner = owner_of(record, "pid");
      const ThreadId thread = owner.window->thread(record.text("args/gpuprof/thread"));
      owner.window->name_thread(thread, record.text("args/gpuprof/name"));
      owner.threads[record.count("tid").value_or(0)] = thread;
    }
    if ((phase != "X" && phase != "i") || category == "queued" || category == "hsa_packet") return;

    Owner& owner = owner_of(record, "pid");
    const auto times = phase == "X"
                           ? std::optional(Times::lasting(record.time("ts", microseconds),
                                                          record.time("dur", microseconds)))
                           : std::nullopt;
    if (category == "diagnostic") {
      const auto text = [&](const char* key) { return std::string(record.text(key)); };
      const std::string_view severity = record.text("args/severity");
      owner.window->add_diagnostic({text("args/code"),
                                    severity == "info"    ? Severity::info
                                    : severity == "error" ? Severity::error
                                                          : Severity::warning,
                                    text("args/backend"), text("args/message"), text("args/fix")});
    } else if (category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset") {
      take_operation(record, owner, times);
    } else {
      take_on_thread(record, owner, times);
    }
  }

  bool recognised() const override { return saw_signature_; }

  core::Captures finish() override {
    core::Captures captures;
    for (ImportedWindow& window : windows_) captures.push_back(std::move(window).finish());
    return captures;
  }

 private:
  /// What a pid of the file stands for: a process, or a device of one.
  struct Owner {
    ImportedWindow* window = nullptr;
    std::string backend;
    std::map<std::uint64_t, ThreadId> threads;  // by the file's tid
  };

  void take_process(const JsonRecord& event) {
    const auto count = [&](const char* key) {
      return event.count(std::string("args/gpuprof/") + key);
    };
    const auto text = [&](const char* key) {
      return std::string(event.text(std::string("args/gpuprof/") + key));
    };
    Owner owner{nullptr, text("backend"), {}};
    if (count("of")) {
      owner.window = owner_of(event, "args/gpuprof/of").window;
      owner.window->switch_to(owner.backend);
      const core::MaybeCount is_cpu = count("is_cpu");
      owner.window->add_device({{},
                                count("device").value_or(0),
                                text("name"),
                                text("driver"),
                                count("compute_units"),
                                count("memory_bytes"),
                                is_cpu ? std::optional(*is_cpu != 0) : std::nullopt});
    } else {
      if (windows_.size() == max_processes)
        input_.refuse("has over 4096 processes, which is the limit");
      owner.window = &windows_.emplace_back(input_.name(), gpuprof_export);
      owner.window->process = {count("number"), count("ranks"), text("host"),
                               count("process").value_or(0), text("program")};
      if (!owner.backend.empty()) owner.window->backend = owner.backend;
      owner.window->cover(
          {event.time("args/gpuprof/start_ns", 0), event.time("args/gpuprof/end_ns", 0)});
    }
    owners_[event.count("pid").value_or(0)] = std::move(owner);
  }

  Owner& owner_of(const JsonRecord& event, std::string_view key) {
    const auto found = owners_.find(event.count(key).value_or(~std::uint64_t{0}));
    if (found == owners_.end()) {
      input_.refuse(
          "is gpuprof's export, but an event comes without its process_name. If the file was "
          "edited, remove its key gpuprofExport to read it as PyTorch's");
    }
    return found->second;
  }

  static void take_on_thread(const JsonRecord& event, Owner& owner, std::optional<Times> times) {
    ImportedWindow& window = *owner.window;
    const auto named = owner.threads.find(event.count("tid").value_or(0));
    const ThreadId thread =
        named != owner.threads.end() ? named->second : window.thread(event.text("tid"));
    const Times known = times.value_or(Times{1, 0});  // impossible times make it invalid
    const std::string_view category = event.text("cat");
    if (category == "cuda_runtime") {
      window.switch_to(event.find("args/backend").value_or(window.backend));
      window.add_call(name_in(event), event.count("args/correlation").value_or(0), thread, times,
                      parse_scaled(event.text("args/result"), 0), missing_timing_of(event));
    } else if (category == "joined_scope") {
      window.add_join(event.count("args/joins").value_or(0), thread, known);
    } else if (category == "user_annotation") {
      if (event.find("args/range")) {
        window.add_range(event.text("name"), thread, known.start, known.end);
      } else {
        window.add_scope(event.text("name"), thread, known);
      }
      if (event.count("args/cut") == 1U) window.cut_last();
      if (const core::MaybeCount number = event.count("args/shared as")) window.share_last(*number);
    } else {
      window.leave_out(category.empty() ? "events of no category" : category);
    }
  }

  static void take_operation(const JsonRecord& event, Owner& owner, std::optional<Times> times) {
    constexpr std::string_view counter = "args/counters/";
    ImportedOperation operation{.name = name_in(event),
                                .config = config_in(event),
                                .times = times,
                                .device = event.count("args/device").value_or(0),
                                .context = event.count("args/context").value_or(0),
                                .stream = event.count("args/stream").value_or(0),
                                .correlation = event.count("args/correlation").value_or(0),
                                .bytes = event.count("args/bytes"),
                                .without_times = missing_timing_of(event)};
    event.for_each([&](std::string_view key, std::string_view value) {
      if (key == "args/captured in/*") operation.captured_in.append(value) += '\0';
      if (!key.starts_with(counter)) return;
      if (const auto number = parse_real(value))
        operation.counters[std::string(key.substr(counter.size()))] = *number;
    });
    owner.window->switch_to(owner.backend);
    owner.window->add_operation(operation);
  }

  const Input& input_;
  bool at_signature_ = false;
  bool saw_signature_ = false;
  std::deque<ImportedWindow> windows_;
  std::map<std::uint64_t, Owner> owners_;
};

}  // namespace

std::unique_ptr<JsonTraceReader> chrome_export_reader(const Input& input) {
  return std::make_unique<ChromeExportReader>(input);
}

}  // namespace gpuprof::importing
