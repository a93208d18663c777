#include "import/imported_window.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "analysis/formatting/formatting.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "base/decimal.hpp"
#include "core/device/vendor_facts.hpp"

namespace gpuprof::importing {

using namespace core;

namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16;
constexpr std::size_t max_name_bytes = std::size_t{1} << 16;
constexpr std::uint64_t max_records = 400'000'000;
constexpr std::int64_t day_ns = 86'400'000'000'000;
/// How far a time may be from the first one. Clock maps are exact over twice this distance.
constexpr std::int64_t reach_ns = 50 * day_ns;
constexpr std::int64_t rounding_ns = 1000;
constexpr std::uint64_t shared_numbers = std::uint64_t{1} << 62;  // keeps them clear of ranges_

const char* label_of(std::string_view backend) {
  return backend == "cuda"     ? "CUDA"
         : backend == "rocm"   ? "HIP"
         : backend == "opencl" ? "OpenCL"
         : backend == "xpu"    ? "XPU"
                               : "GPU";
}

}  // namespace

std::optional<Dim3> blocks_for(std::optional<Dim3> items, std::optional<Dim3> block) {
  if (!items || !block || block->x == 0 || block->y == 0 || block->z == 0) return std::nullopt;
  const auto blocks = [](std::uint64_t all, std::uint64_t each) {
    return all / each + (all % each != 0 ? 1 : 0);
  };
  return Dim3{blocks(items->x, block->x), blocks(items->y, block->y), blocks(items->z, block->z)};
}

Times Times::lasting(std::int64_t start, std::int64_t length) {
  return {start, analysis::saturating_add(start, length)};
}

template <class Record>
void ImportedWindow::write(const Record& record, ThreadId on) {
  if (on != block_thread_ || block_.size() >= block_bytes) flush();
  block_thread_ = on;
  encode_onto(block_, record);
}

void ImportedWindow::flush() {
  events_.append(block_thread_, block_);
  block_.clear();
}

void ImportedWindow::count_record() {
  if (++records_ > max_records)
    throw Error(file_ + " has over 400 million events, which is the limit: export a shorter time");
}

StringId ImportedWindow::string(std::string_view text) {
  text = text.substr(0, max_name_bytes);
  const analysis::Index known = strings_.size();
  const StringId id{std::uint64_t{strings_.intern(text)} + 1};
  if (raw(id) > known) write(StringDef{id, text}, block_thread_);
  return id;
}

StringId ImportedWindow::call_name(std::string_view name) {
  const auto known = strings_.size();
  const StringId id = string(name);
  if (strings_.size() != known) write(role_of(name.substr(0, max_name_bytes)), block_thread_);
  return id;
}

template <class Def>
auto ImportedWindow::defined(Def def) -> decltype(def.id) {
  def.source = source_;
  const auto [entry, added] = ids_.try_emplace(encoded(def), ids_.size() + 1);
  def.id = static_cast<decltype(def.id)>(entry->second);
  if (added) write(def, block_thread_);
  return def.id;
}

ThreadId ImportedWindow::thread(std::string_view id) {
  constexpr std::uint32_t first_synthetic = 0x8000'0000;
  if (const auto number = parse_unsigned(id); number && *number != 0 && *number < first_synthetic)
    return static_cast<ThreadId>(*number);
  if (const auto known = synthetic_threads_.find(id); known != synthetic_threads_.end())
    return known->second;
  const auto made = static_cast<ThreadId>(first_synthetic + synthetic_threads_.size());
  write(ThreadDef{made, id.substr(0, max_name_bytes)}, block_thread_);
  return synthetic_threads_[std::string(id)] = made;
}

void ImportedWindow::name_thread(ThreadId id, std::string_view name, bool chose) {
  write(ThreadDef{id, name.substr(0, max_name_bytes), chose}, block_thread_);
}

std::optional<std::pair<Stamp, std::int64_t>> ImportedWindow::place(Times times, bool on_host) {
  constexpr std::int64_t hour_ns = day_ns / 24;
  std::int64_t start = 0;
  std::int64_t length = 0;
  if (times.start == 0 && extent_ && extent_->start + *origin_ > hour_ns) return std::nullopt;
  if (__builtin_sub_overflow(times.end, times.start, &length) || length < 0 || length > reach_ns ||
      __builtin_sub_overflow(times.start, origin_.value_or(times.start), &start) ||
      start < -reach_ns || start > reach_ns - length)
    return std::nullopt;
  if (!origin_) origin_ = times.start;
  const Times known = extent_.value_or(Times{start, start});
  extent_ = {std::min(known.start, start), std::max(known.end, start + length)};
  if (on_host) host_end_ = std::max(host_end_.value_or(start), start + length);
  return std::pair(Stamp{start}, length);
}

void ImportedWindow::write_call(Call call, Times times) {
  if (times.start == 0 && !finishing_) {
    at_zero_.emplace_back([=, this] { write_call(call, times); });
    return;
  }
  if (const auto placed = place(times, true)) {
    std::tie(call.start, call.length) = *placed;
  } else {
    call.timing = Timing::invalid;
  }
  write(call);
}

void ImportedWindow::add_call(std::string_view name, std::uint64_t correlation, ThreadId on,
                              std::optional<Times> times, std::optional<std::int64_t> result,
                              Timing without_times) {
  count_record();
  ++calls_;
  const Call call{.source = source_,
                  .name = call_name(name),
                  .correlation = Correlation{correlation},
                  .result = times ? result : std::nullopt,
                  .thread = on,
                  .timing = times ? Timing::kept : without_times};
  times ? write_call(call, *times) : write(call);
}

void ImportedWindow::write_operation(Operation operation, std::optional<Times> times,
                                     const std::vector<Counter>& counters) {
  if (times && times->start == 0 && !finishing_) {
    at_zero_.emplace_back([=, this] { write_operation(operation, times, counters); });
    return;
  }
  if (const auto placed = times ? place(*times, false) : std::nullopt) {
    std::tie(operation.start, operation.length) = *placed;
  } else if (times) {
    operation.timing = Timing::invalid;
  }
  write(operation);
  for (const Counter& counter : counters) write(counter);
}

void ImportedWindow::add_operation(const ImportedOperation& operation) {
  count_record();
  ++operations_;
  LaunchConfigDef config = operation.config;
  if (!operation.name.empty()) config.name = string(operation.name);
  if (!operation.captured_in.empty()) config.captured_in = string(operation.captured_in);
  const bool is_kernel = config.kind == ActivityKind::kernel;
  lacks_grids_ = lacks_grids_ || (is_kernel && !config.grid);
  lacks_registers_ = lacks_registers_ || (is_kernel && !config.registers);
  lacks_bytes_ = lacks_bytes_ || (is_copy(config.kind) && !operation.bytes);
  lacks_memory_kinds_ =
      lacks_memory_kinds_ || (is_copy(config.kind) && config.source_memory == MemoryKind::unknown);
  used_devices_.emplace(source_, operation.device);
  std::vector<Counter> counters;
  for (const auto& [name, value] : operation.counters) counters.push_back({string(name), value});
  write_operation(
      {.config = defined(config),
       .queue = defined(QueueDef{
           .device = operation.device, .context = operation.context, .stream = operation.stream}),
       .correlation = Correlation{operation.correlation},
       .bytes = operation.bytes,
       .timing = operation.times ? Timing::kept : operation.without_times},
      operation.times, counters);
}

void ImportedWindow::add_scope(std::string_view name, ThreadId on, Times times) {
  count_record();
  scopes_.push_back({times, static_cast<analysis::Index>(raw(string(name)) - 1), on});
}

void ImportedWindow::add_range(std::string_view name, ThreadId on, std::int64_t start,
                               std::optional<std::int64_t> end) {
  add_scope(name, on, {start, end.value_or(start)});
  scopes_.back().is_range = true;
  scopes_.back().ends = end.has_value();
}

void ImportedWindow::share_last(std::uint64_t number) {
  scopes_.back().number = RangeId{number | shared_numbers};
}

void ImportedWindow::add_join(std::uint64_t number, ThreadId on, Times times) {
  add_scope("", on, times);
  scopes_.back().is_join = true;
  share_last(number);
}

void ImportedWindow::switch_to(std::string_view name) {
  constexpr std::size_t most_backends = 16;
  name = name.substr(0, max_name_bytes);
  source_ = SourceId{1};
  if (name == backend) return;
  const auto position =
      static_cast<std::size_t>(std::ranges::find(other_backends_, name) - other_backends_.begin());
  if (position == most_backends) throw Error(file_ + " has over 16 backends, which is the limit");
  if (position == other_backends_.size()) other_backends_.emplace_back(name);
  source_ = static_cast<SourceId>(position + 2);
}

void ImportedWindow::add_signal(Signal signal) {
  count_record();
  has_signals_ = true;
  signal.source = source_;
  write(signal);
}

void ImportedWindow::add_wait(core::Wait wait) {
  count_record();
  has_waits_ = true;
  wait.source = source_;
  write(wait);
}

void ImportedWindow::add_collective(Collective collective) {
  count_record();
  collective.source = source_;
  write(collective);
}

void ImportedWindow::leave_out(std::string_view sort, std::uint64_t count) {
  constexpr std::size_t most_sorts = 8;
  sort = sort.substr(0, 60);
  auto known = left_out_.find(sort);
  if (known == left_out_.end())
    known =
        left_out_.try_emplace(left_out_.size() < most_sorts ? std::string(sort) : "others").first;
  known->second += count;
}

void ImportedWindow::add_diagnostic(const char* code, Severity severity, std::string message,
                                    std::string fix) {
  add_diagnostic({code, severity, "import", std::move(message), std::move(fix)});
}

void ImportedWindow::add_diagnostic(Diagnostic diagnostic) {
  count_record();
  for (std::string* text :
       {&diagnostic.code, &diagnostic.backend, &diagnostic.message, &diagnostic.fix})
    text->resize(std::min(text->size(), max_name_bytes));
  definitions_.append_record(record_of(diagnostic));
}

void ImportedWindow::write_range(const Scope& scope,
                                 std::optional<std::pair<Stamp, std::int64_t>> placed) {
  if (scope.is_join) return;
  // No clock can map this timestamp, so the range is listed as invalid.
  const auto [start, length] = placed.value_or(std::pair(Stamp{analysis::time_limit}, 0));
  const RangeId id = scope.number != RangeId::none ? scope.number : RangeId{++ranges_};
  write(RangeBegin{start, id, strings_[scope.name]}, scope.thread);
  if (scope.ends) write(RangeEnd{Stamp{raw(start) + length}, id}, scope.thread);
}

void ImportedWindow::write_scopes() {
  std::ranges::stable_sort(scopes_, [](const Scope& a, const Scope& b) {
    return std::tie(a.thread, a.times.start, b.times.end) <
           std::tie(b.thread, b.times.start, a.times.end);
  });
  std::vector<std::int64_t> ends;
  std::vector<bool> cuts;
  ThreadId current{};
  const auto close_until = [&](std::int64_t time, std::int64_t slop) {
    for (; !ends.empty() && ends.back() - slop <= time; ends.pop_back(), cuts.pop_back()) {
      const FixedStamp end{Stamp{std::min(ends.back(), time)}};
      cuts.back() ? write(ScopeCut{end}, current) : write(ScopeEnd{end}, current);
    }
  };
  std::uint64_t overlapping = 0;
  for (const Scope& scope : scopes_) {
    if (scope.thread != current) close_until(analysis::time_limit, 0);
    current = scope.thread;
    const auto placed = place(scope.times, true);
    if (placed) close_until(raw(placed->first), 0);
    if (!placed || scope.is_range) {
      write_range(scope, placed);
      continue;
    }
    const std::int64_t start = raw(placed->first);
    std::int64_t end = start + placed->second;
    // Times that were rounded can make neighbours overlap, and a scope outlast its parent.
    if (!ends.empty() && end > ends.back() + rounding_ns) close_until(start, rounding_ns);
    if (!ends.empty() && end > ends.back() + rounding_ns) {
      ++overlapping;
      write_range(scope, placed);
      continue;
    }
    if (!ends.empty()) end = std::min(end, ends.back());
    if (scope.is_join) {
      write(JoinBegin{{placed->first}, scope.number}, current);
    } else {
      write(ScopeBegin{{placed->first}, {scope.name + 1}}, current);
      if (scope.number != RangeId::none) write(ScopeShare{scope.number}, current);
    }
    ends.push_back(end);
    cuts.push_back(scope.is_cut);
  }
  close_until(analysis::time_limit, 0);
  if (overlapping != 0) {
    add_diagnostic(
        "scopes_overlap", Severity::info,
        std::to_string(overlapping) +
            " scopes overlap another of their thread without nesting in it. They keep their times, "
            "and own no launches.",
        "None is needed.");
  }
}

// AMD's Kineto traces number devices one way in their events, and another in their list.
void ImportedWindow::name_unlisted_devices() {
  if (devices_.empty()) return;
  const Device first = devices_.begin()->second;
  if (std::ranges::any_of(devices_,
                          [&](const auto& entry) { return entry.second.name != first.name; }))
    return;
  for (const DeviceKey& key : used_devices_) devices_.try_emplace(key, first);
}

void ImportedWindow::describe_source() {
  std::vector<std::string> lacks;
  const auto lack = [&](bool lacking, const char* what) {
    if (lacking) lacks.emplace_back(what);
  };
  lack(operations_ == 0, "device work");
  lack(scopes_.empty(), "scopes");
  lack(!has_waits_, "waits");
  lack(has_waits_ && !has_signals_, "the work that each event follows");
  lack(lacks_grids_, "grids");
  lack(lacks_registers_, "registers");
  lack(lacks_bytes_, "sizes of copies");
  lack(lacks_memory_kinds_, "kinds of memory");
  lack(std::ranges::any_of(used_devices_,
                           [&](const DeviceKey& key) { return !devices_[key].compute_units; }),
       "the device's size");
  lacks.emplace_back("allocations");
  declare(Fact::imported);
  add_diagnostic("imported", Severity::info,
                 std::string("This is ") + tool_.format +
                     ". Not read from it: " + formatting::comma_separated(lacks) + ".",
                 tool_.to_get_more);
  if (calls_ == 0) {
    declare(Fact::no_calls);
    add_diagnostic("no_host_calls", Severity::info,
                   "The trace has no API calls, so it cannot say why a device was idle.",
                   tool_.to_get_calls);
  }
  std::vector<std::string> sorts;
  for (const auto& [sort, count] : left_out_)
    sorts.push_back(sort + " (" + std::to_string(count) + ")");
  if (!sorts.empty())
    add_diagnostic("left_out", Severity::info,
                   "Left out of the import: " + formatting::comma_separated(sorts) + ".",
                   "None is needed, unless they should be device work.");
}

std::shared_ptr<const Capture> ImportedWindow::finish() && {
  finishing_ = true;
  for (const Scope& scope : scopes_) {
    if (scope.times.start != 0) place(scope.times, true);
  }
  for (const auto& write_now : at_zero_) write_now();
  write_scopes();
  flush();
  name_unlisted_devices();
  describe_source();

  const Times extent = extent_.value_or(Times{});
  auto capture = std::make_shared<Capture>(~std::size_t{0});
  process.host.resize(std::min(process.host.size(), max_name_bytes));
  process.program.resize(std::min(process.program.size(), max_name_bytes));
  // The trace's own clock stands for the time of day, so that its processes can be lined up. A
  // wall_ns of 0 would mean "not known".
  WindowBegin begin = process.record();
  begin.wall_ns = analysis::saturating_add(analysis::saturating_add(base_ns, origin_.value_or(0)),
                                           extent.start + 1);
  // The ranks of one host are compared by the monotonic clock, which cannot hold a time since 1970.
  const std::int64_t start_ns =
      !process.host.empty() && begin.wall_ns > 0 ? (begin.wall_ns - 1) % reach_ns : 0;
  begin.monotonic_ns = start_ns + 1;
  capture->append_in_memory(
      ThreadId::none,
      encoded(begin, ClockDef{ClockId::host, SourceId{1}, "the trace's", 1'000'000'000},
              ClockPair{ClockId::host, Stamp{extent.start}, start_ns, -1},
              ClockPair{ClockId::host, Stamp{extent.end}, start_ns + extent.end - extent.start, -1},
              WindowStart{Stamp{extent.start}}));
  other_backends_.insert(other_backends_.begin(), backend.substr(0, max_name_bytes));
  for (const std::string& name : other_backends_) capture->append_record(api_named(name));
  for (std::size_t index = 0; index < other_backends_.size(); ++index)
    capture->append_record(SourceDef{static_cast<SourceId>(index + 1), other_backends_[index],
                                     label_of(other_backends_[index])});
  for (auto& [key, device] : devices_) {
    device.index = key.second;
    if (const std::string& api = other_backends_[raw(key.first) - 1];
        api == "cuda" || api == "rocm")
      device.is_cpu = false;
    device.driver.resize(std::min(device.driver.size(), max_name_bytes));
    device.name.resize(std::min(device.name.size(), max_name_bytes));
    if (used_devices_.contains(key)) capture->append_record(record_of(key.first, device));
  }
  events_.park_file();
  capture->append_all(events_);
  capture->append_all(definitions_);
  if (host_end_) capture->append_record(WindowStop{Stamp{*host_end_}});
  capture->append_record(WindowEnd{});
  return capture;
}

}  // namespace gpuprof::importing
