// PyTorch's traces: Chrome's JSON as Kineto writes it, on NVIDIA, AMD and Intel.
#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <unordered_set>

#include "base/decimal.hpp"
#include "base/pattern.hpp"
#include "core/device/kernel_names.hpp"
#include "core/device/vendor_facts.hpp"
#include "import/kineto_collectives.hpp"
#include "import/parsing/csv_cells.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

constexpr Tool kineto{
    "a PyTorch (Kineto) trace", "Profile with both ProfilerActivity.CPU and ProfilerActivity.CUDA.",
    "For waits and events, profile with _ExperimentalConfig(enable_cuda_sync_events=True)."};

constexpr std::uint64_t no_stream = 0xffff'ffff;

core::MaybeCount stream_in(const JsonRecord& event, std::string_view key) {
  const core::MaybeCount stream = event.count(key);
  return stream != no_stream ? stream : std::nullopt;
}

/// AMD's traces have no contexts.
std::uint64_t context_of(const JsonRecord& event) {
  return event.count("args/context").value_or(event.count("args/device").value_or(0));
}

/// Kineto omits the limit on blocks per SM. These are from the CUDA Programming Guide; 0 is
/// unknown.
std::uint64_t blocks_per_unit(std::uint64_t major, std::uint64_t minor) {
  if ((major == 7 && minor == 5) || (major == 8 && (minor == 6 || minor == 7))) return 16;
  if (major == 8 && minor == 9) return 24;
  return major >= 5 && major <= 10 ? 32 : 0;
}

/// A matrix product gets its shapes, as PyTorch writes them into an NVTX range, for the advice.
std::string scope_name_of(const JsonRecord& event) {
  std::string name(event.text("name"));
  if (!is_one_of(name, {"aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm"})) return name;
  std::string shapes;
  for (const std::string_view shape : event.all("args/Input Dims/*"))
    shapes.append(shapes.empty() ? "[" : ", [").append(shape).append("]");
  return shapes.empty() ? name : name + ", sizes = [" + shapes + "]";
}

/// The rank in the label that a merging tool gave a process: "RANK 3 - CPU", "rank3", or SGLang's
/// "[TP03] 4242". A label with several axes, such as "[TP01-DP02]", gives no rank in the job.
core::MaybeCount rank_in_label(std::string_view label) {
  const std::string lower = lower_case(label);
  if (lower.starts_with("[tp")) return parse_unsigned(lower.substr(3, lower.find(']') - 3));
  const std::size_t word = lower.find("rank");
  const std::size_t first = word != npos ? lower.find_first_not_of(" _-=:", word + 4) : npos;
  if (first == npos) return std::nullopt;
  return parse_unsigned(lower.substr(first, lower.find_first_not_of("0123456789", first) - first));
}

class KinetoReader : public JsonTraceReader {
 public:
  explicit KinetoReader(const Input& input)
      : input_(input), window_(&windows_.emplace_back(input.name(), kineto)) {}

  bool wants(std::string_view path) override {
    const bool is_event = path == "traceEvents/*" || path == "*";
    part_ = is_event ? Part::event : path == "distributedInfo" ? Part::ranks : Part::device;
    return part_ != Part::device || path == "deviceProperties/*";
  }

  void take(const JsonRecord& record) override {
    if (part_ == Part::event) return take_event(record);
    if (part_ == Part::device) return take_device(record);
    rank_ = record.count("rank");
    ranks_ = record.count("world_size");
  }

  void see(std::string_view path, std::string_view value) override {
    if (path == "baseTimeNanoseconds") base_ns_ = parse_scaled(value, 0).value_or(0);
    if (path == "host_name") host_ = value;
  }

  bool recognised() const override { return saw_events_; }

  core::Captures finish() override {
    add_held_kernels();
    add_counter_ranges();
    if (window_->empty() && windows_.size() == 1) input_.refuse(without_events_);
    if (is_interleaved_) {
      window_->add_diagnostic("processes_mixed", Severity::warning,
                              "The events of several processes are interleaved, and a kernel does "
                              "not name its process, so work may be under the wrong call.",
                              "Pass each rank's own trace.");
    }
    for (const auto& [process, thread, name] : thread_names_) {
      ImportedWindow& window =
          by_process_.contains(process) ? *by_process_[process] : windows_.front();
      window.name_thread(window.thread(thread), name);
    }
    number_ranks();
    if (windows_.size() == 1) window_->process.host = host_;
    collectives_.finish();
    core::Captures captures;
    for (ImportedWindow& window : windows_) {
      window.backend = backend_;
      window.base_ns = base_ns_;
      for (const Device& device : devices_) window.add_device(device);
      captures.push_back(std::move(window).finish());
    }
    return captures;
  }

 private:
  enum class Part { event, device, ranks };

  void take_event(const JsonRecord& event) {
    const std::string_view phase = event.text("ph");
    saw_events_ = saw_events_ || !phase.empty();
    if (phase == "M" && event.text("name") == "thread_name" &&
        !event.text("args/name").starts_with("stream ") &&
        !event.text("args/name").starts_with("Device "))
      thread_names_.push_back({std::string(event.text("pid")), std::string(event.text("tid")),
                               std::string(event.text("args/name"))});
    if (phase == "M" && event.text("name") == "process_name") {
      if (const core::MaybeCount rank = rank_in_label(event.text("args/name")))
        labelled_ranks_[std::string(event.text("pid"))] = *rank;
    }
    if (phase == "M" && event.text("args/name").starts_with("/host:")) without_events_ = from_xla;
    if (phase == "B" || phase == "b") window_->leave_out("events with a separate end");
    if (phase != "X") return;

    // PyTorch before 1.12 wrote the capitalised categories.
    const std::string_view category = event.text("cat");
    const auto times = [&] {
      return Times::lasting(event.time("ts", microseconds), event.time("dur", microseconds));
    };
    if (is_one_of(category, {"cpu_op", "user_annotation", "Operator"})) {
      enter_process(event);
      window_->add_scope(scope_name_of(event), window_->thread(event.text("tid")), times());
      if (event.text("name") == "record_param_comms") collectives_.take_operator(event, *window_);
    } else if (category.ends_with("_runtime") || category.ends_with("_driver") ||
               category == "Runtime") {
      // AMD's calls are in the category cuda_runtime too.
      if (category != "Runtime" && !category.starts_with("cuda"))
        backend_ = category.substr(0, category.find('_'));
      enter_process(event);
      take_call(event, times());
    } else if (is_one_of(category,
                         {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"})) {
      take_operation(event, category, times());
    } else if (category == "cuda_sync") {
      take_wait(event);
    } else if (category == "cuda_profiler_range") {
      take_counters(event);
    } else if (!is_one_of(category, {"gpu_user_annotation", "Trace"})) {
      // Kineto derives those two categories from other events, so they are no loss.
      if (event.find("args/BeginNs")) without_events_ = from_old_rocprof;
      window_->leave_out(category.empty() ? "events of no category" : category);
    }
  }

  /// A merged trace has one process after another, each with its own correlation ids. Device events
  /// do not name their process, and go to that of the host events before them.
  void enter_process(const JsonRecord& event) {
    const std::string_view id = event.text("pid");
    if (id == process_ && !by_process_.empty()) return;
    process_ = id;
    const auto [entry, added] = by_process_.try_emplace(process_, window_);
    if (by_process_.size() > max_processes)
      input_.refuse("has over 4096 processes, which is the limit");
    if (added && by_process_.size() > 1)
      entry->second = &windows_.emplace_back(input_.name(), kineto);
    is_interleaved_ = is_interleaved_ || !added;
    window_ = entry->second;
    if (!added) return;
    // A merging tool may have put a label in front of the id. It then tells the processes apart.
    window_->process.process = parse_unsigned(id.substr(id.rfind(' ') + 1)).value_or(0);
    if (!parse_unsigned(id)) window_->process.program = id;
    // TraceLens adds the rank to every event.
    window_->process.rank =
        event.find("args/pid_raw") ? event.count("args/rank") : rank_in_label(id);
  }

  /// A merged trace has at most the distributedInfo of its first rank, so its labels must tell.
  void number_ranks() {
    std::set<core::MaybeCount> distinct;
    for (const auto& [id, window] : by_process_) {
      if (!window->process.rank && labelled_ranks_.contains(id))
        window->process.rank = labelled_ranks_[id];
      distinct.insert(window->process.rank);
    }
    if (windows_.size() == 1) {
      if (rank_) window_->process.rank = rank_;
      window_->process.ranks = ranks_;
      return;
    }
    const bool are_told_apart = distinct.size() == windows_.size() && *distinct.begin();
    for (ImportedWindow& window : windows_) {
      if (!are_told_apart) window.process.rank.reset();
      if (are_told_apart && *distinct.rbegin() < ranks_) window.process.ranks = ranks_;
    }
  }

  ImportedWindow& window_of_device_event(std::uint64_t correlation) {
    const auto calls = unmatched_calls_.find(correlation);
    if (calls == unmatched_calls_.end()) return *window_;
    ImportedWindow& window = *calls->second.front();
    if (calls->second.size() > 1) calls->second.erase(calls->second.begin());
    return window;
  }

  void take_call(const JsonRecord& event, Times times) {
    const std::string_view name = core::without_suffixes(event.text("name"));
    const std::uint64_t correlation = event.count("args/correlation").value_or(0);
    if (name.starts_with("hip")) backend_ = "rocm";
    if (name == "hipExtModuleLaunchKernel" || name == "hipHccModuleLaunchKernel")
      launches_in_items_.insert(correlation);
    if (!saw_kernels_ && name.find("Launch") != std::string_view::npos &&
        name.find("Kernel") != std::string_view::npos)
      launches_.emplace_back(times.start, correlation);
    if (is_interleaved_) unmatched_calls_[correlation].push_back(window_);
    window_->add_call(name, correlation, window_->thread(event.text("tid")), times);
  }

  void take_operation(const JsonRecord& event, std::string_view category, Times times) {
    // Proton has the category "kernel" too, but no devices or correlations.
    if (!saw_kernels_ && event.find("args/call_stack/*")) input_.refuse(from_proton);
    ImportedOperation operation{
        .times = times,
        .device = event.count("args/device").value_or(event.count("pid").value_or(0)),
        .context = context_of(event),
        .stream = event.count("args/stream").value_or(event.count("tid").value_or(0)),
        .correlation = event.count("args/correlation").value_or(0)};
    if (!saw_kernels_ && event.find("args/sycl queue")) backend_ = "xpu";
    core::LaunchConfigDef& config = operation.config;
    const std::string_view name = event.text("name");
    // As in "Memcpy DtoH (Device -> Pinned)", "Memset (Device)" and Intel's "Memset (0 -> DEVICE)".
    const auto memory_after = [&](std::string_view mark) {
      const std::size_t at = name.find(mark);
      return at != std::string_view::npos ? memory_kind_in(name.substr(at + mark.size()))
                                          : MemoryKind::unknown;
    };
    if (category.ends_with("ernel")) {
      saw_kernels_ = true;
      operation.name = name;
      config = {.kind = ActivityKind::kernel,
                .grid = event.dimensions("args/grid/*"),
                .block = event.dimensions("args/block/*"),
                .registers = event.count("args/registers per thread"),
                .static_shared_bytes = event.count("args/shared memory")};
    } else if (category.ends_with("emset")) {
      config = {.kind = ActivityKind::fill,
                .destination_memory = memory_after(has_any(name, {"-> "}) ? "-> " : "(")};
    } else {
      config = {.kind = copy_kind_in(name),
                .source_memory = memory_after("("),
                .destination_memory = memory_after("-> "),
                .source_device = event.count("args/fromDevice"),
                .destination_device = event.count("args/toDevice")};
    }
    if (config.kind != ActivityKind::kernel) operation.bytes = event.count("args/bytes");
    ImportedWindow& window = window_of_device_event(operation.correlation);
    if (core::is_communication_kernel(operation.name)) collectives_.take_kernel(event, window);
    if (!config.grid || !config.block || config.registers) return window.add_operation(operation);
    operation.name = held_names_[held_names_.intern(name)];
    held_kernels_.emplace_back(&window, std::move(operation));
  }

  void take_wait(const JsonRecord& event) {
    const std::string_view kind = event.find("args/cuda_sync_kind").value_or(event.text("name"));
    core::Wait wait{.correlation = core::Correlation{event.count("args/correlation").value_or(0)},
                    .kind = kind == "Stream Sync"         ? WaitKind::host_for_stream
                            : kind == "Context Sync"      ? WaitKind::host_for_context
                            : kind == "Event Sync"        ? WaitKind::host_for_event
                            : kind == "Stream Wait Event" ? WaitKind::stream_for_event
                                                          : WaitKind::other,
                    .context = context_of(event),
                    .stream = stream_in(event, "args/stream")};
    // Kineto gives no event handle, so the correlation id of cudaEventRecord stands in for it.
    const std::uint64_t recording =
        event.count("args/wait_on_cuda_event_record_corr_id").value_or(0);
    if (const core::MaybeCount stream = stream_in(event, "args/wait_on_stream");
        stream && recording != 0) {
      // TraceLens shifts each rank's correlation ids, but not this reference to one.
      const std::uint64_t shift =
          raw(wait.correlation) -
          event.count("args/correlation_raw").value_or(raw(wait.correlation));
      wait.event = recording;
      window_->add_signal({.correlation = core::Correlation{recording + shift},
                           .event = recording,
                           .context = wait.context,
                           .stream = stream});
    }
    window_->add_wait(wait);
  }

  void take_counters(const JsonRecord& event) {
    CounterRange& range = ranges_.emplace_back(
        CounterRange{event.time("ts", microseconds), std::string(event.text("name")), {}});
    range.operation.device = event.count("pid").value_or(0);
    event.for_each([&](std::string_view key, std::string_view value) {
      if (const auto number = parse_real(value); number && key.starts_with("args/"))
        range.operation.counters[std::string(key.substr(5))] = *number;
    });
  }

  void take_device(const JsonRecord& record) {
    const auto count = [&](std::string_view key) { return record.count(key).value_or(0); };
    Device device{.index = count("id"),
                  .name = std::string(record.text("name")),
                  .compute_units = record.count("numSms"),
                  .memory_bytes = record.count("totalGlobalMem"),
                  .is_cpu = false};
    device.unit_limits = {count("warpSize"), count("maxThreadsPerMultiprocessor")};
    if (device.name.starts_with("AMD") || count("warpSize") == 64) {
      backend_ = "rocm";
    } else {
      device.unit_limits.blocks = blocks_per_unit(count("computeMajor"), count("computeMinor"));
      device.unit_limits.registers = count("regsPerMultiprocessor");
      device.unit_limits.shared_bytes = count("sharedMemPerMultiprocessor");
      device.unit_limits.reserved_shared_bytes = count("computeMajor") >= 8 ? 1024 : 0;
    }
    devices_.push_back(std::move(device));
  }

  void add_held_kernels() {
    for (; !held_kernels_.empty(); held_kernels_.pop_front()) {
      auto& [window, kernel] = held_kernels_.front();
      if (launches_in_items_.contains(kernel.correlation))
        kernel.config.grid = blocks_for(kernel.config.grid, kernel.config.block);
      window->add_operation(kernel);
    }
  }

  // The ranges have no correlation ids. They are in the order of the launches, one for each.
  void add_counter_ranges() {
    if (ranges_.empty()) return;
    std::ranges::stable_sort(ranges_, {}, &CounterRange::start);
    std::ranges::sort(launches_);
    for (std::size_t index = 0; index < ranges_.size(); ++index) {
      ImportedOperation& operation = ranges_[index].operation;
      operation.name = ranges_[index].name;
      operation.config.kind = saw_kernels_ ? ActivityKind::other : ActivityKind::kernel;
      if (!saw_kernels_ && launches_.size() == ranges_.size())
        operation.correlation = launches_[index].second;
      window_->add_operation(operation);
    }
    window_->add_diagnostic(
        "placeholder_times", Severity::warning,
        std::to_string(ranges_.size()) +
            " counter ranges are listed without times, since Kineto's times for them are "
            "placeholders.",
        "Profile once more without counters for the times. The views counters and roofline have "
        "their values.");
  }

  struct CounterRange {
    std::int64_t start;
    std::string name;
    ImportedOperation operation;
  };

  const Input& input_;
  std::deque<ImportedWindow> windows_;  // one for each process
  ImportedWindow* window_;              // of the latest host event
  std::string process_;
  std::map<std::string, ImportedWindow*> by_process_;
  bool is_interleaved_ = false;
  std::unordered_map<std::uint64_t, std::vector<ImportedWindow*>> unmatched_calls_;  // if so

  // These may come anywhere in the file, and apply to all its processes.
  std::string backend_ = "cuda";
  std::int64_t base_ns_ = 0;
  std::string host_;
  core::MaybeCount rank_;
  core::MaybeCount ranks_;
  std::map<std::string, std::uint64_t> labelled_ranks_;  // by process
  std::vector<Device> devices_;
  std::vector<std::array<std::string, 3>> thread_names_;  // the process, the thread and the name

  Part part_ = Part::event;
  const char* without_events_ =  // the error, if no event is Kineto's
      "is a Chrome trace without any of Kineto's kernels, calls or annotations";
  bool saw_events_ = false;
  bool saw_kernels_ = false;
  std::vector<std::pair<std::int64_t, std::uint64_t>> launches_;  // times and correlations
  std::vector<CounterRange> ranges_;
  KinetoCollectives collectives_;
  // AMD's kernels are held back, since only the launch tells if a grid is in blocks or work-items.
  analysis::Names held_names_;
  std::deque<std::pair<ImportedWindow*, ImportedOperation>> held_kernels_;
  std::unordered_set<std::uint64_t> launches_in_items_;
};

}  // namespace

std::unique_ptr<JsonTraceReader> kineto_reader(const Input& input) {
  return std::make_unique<KinetoReader>(input);
}

}  // namespace gpuprof::importing
