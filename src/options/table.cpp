#include "options/table.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <cmath>

#include "base/pattern.hpp"
#include "options/parsing.hpp"

namespace gpuprof::options {
namespace {

template <class Field>
struct Type {
  const char* value_name;  // as --help shows it; null for a flag that takes no value
  void (*read)(Field&, std::string_view);
  std::string (*show)(const Field&) = nullptr;  // for the default in --help
  Repeat repeat = Repeat::replaces;
};

template <auto parse, class Field>
void assign(Field& field, std::string_view text) {
  field = parse(text);
}

template <auto parse, class Item>
void append(std::vector<Item>& items, std::string_view text) {
  items.push_back(parse(text));
}

std::string copy_of(std::string_view text) {
  return std::string(text);
}

std::string whole_number(double value, const char* unit = "") {
  return value != 0 ? std::to_string(std::llround(value)) + unit : "";
}

/// A flag alone turns it on. A variable or a key is "on" or "off".
constexpr Type<bool> presence{nullptr, assign<parse_switch>};

constexpr Type<bool> on_off{"on|off", assign<parse_switch>,
                            [](const bool& on) { return std::string(on ? "on" : "off"); }};

template <std::uint64_t least = 0, std::uint64_t most = UINT64_MAX>
std::uint64_t parse_within(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  if (count >= least && count <= most) return count;
  throw Error(std::string(text) + " is not from " + std::to_string(least) + " to " +
              std::to_string(most));
}

template <std::uint64_t least = 0, std::uint64_t most = UINT64_MAX>
constexpr Type<std::uint64_t> count{
    "N", assign<parse_within<least, most>>,
    [](const std::uint64_t& value) { return whole_number(static_cast<double>(value)); }};

template <std::uint64_t least, std::uint64_t most>
constexpr Type<std::chrono::microseconds> microseconds{
    "MICROSECONDS",
    [](auto& field, std::string_view text) {
      field = std::chrono::microseconds(parse_within<least, most>(text));
    },
    [](const auto& value) { return std::to_string(value.count()); }};

constexpr Type<std::chrono::milliseconds> seconds{
    "SECONDS",
    [](auto& field, std::string_view text) {
      field = std::chrono::milliseconds(std::llround(std::ceil(parse_seconds(text) * 1000)));
    },
    [](const auto& value) { return whole_number(static_cast<double>(value.count()) / 1000); }};

/// For defaults of under a second, which the help states itself.
constexpr Type<std::chrono::milliseconds> short_seconds{"SECONDS", seconds.read};

constexpr Type<double> amount{"NUMBER", assign<parse_amount>};

constexpr Type<std::size_t> bytes{"BYTES", assign<parse_bytes>, [](const std::size_t& value) {
                                    return std::to_string(value >> 20) + "M";
                                  }};

constexpr Type<double> duration{"TIME", assign<parse_time>,
                                [](const double& ns) { return whole_number(ns, "ns"); }};

/// A time from the start of the profile.
constexpr Type<std::optional<std::int64_t>> moment{
    "TIME", [](auto& field, std::string_view text) {
      field = text.empty() ? std::nullopt : std::optional(std::llround(parse_time(text)));
    }};

constexpr Type<std::string> text(const char* value_name) {
  return {value_name, assign<copy_of>};
}

constexpr Type<std::vector<std::string>> names{"NAME,...",
                                               [](auto& field, std::string_view list) {
                                                 for (std::string& name : listed_in(list))
                                                   field.push_back(std::move(name));
                                               },
                                               nullptr, Repeat::adds_list};

/// Each use of the flag adds one item.
template <auto parse, class Item = decltype(parse({}))>
constexpr Type<std::vector<Item>> items(const char* value_name) {
  return {value_name, append<parse>, nullptr, Repeat::adds_item};
}

/// The field of Values that an option sets, as text and as an accessor.
#define GPUPROF_FIELD(path)              \
#path, +[](Values & values) -> auto& { \
    return values.path;                  \
  }

/// "options.buffer_bytes" is "Options::buffer_bytes" to a C++ programmer.
std::string public_name(std::string_view path) {
  for (const auto& [member, type] :
       {std::pair<std::string_view, std::string>("options.", "Options::"),
        {"report.", "ReportOptions::"},
        {"exporting.", "ExportOptions::"},
        {"diff.", "DiffOptions::"},
        {"benchmark.", "BenchmarkOptions::"}}) {
    if (path.starts_with(member)) return type + std::string(path.substr(member.size()));
  }
  return {};
}

/// Without `flags`, the key "keep_last" has the flag --keep-last. Its variable is always
/// GPUPROF_KEEP_LAST.
template <class Field>
Option row(std::string_view key, unsigned places, const char* path, Field& (*field)(Values&),
           const Type<Field>& type, std::string help, std::vector<Flag> flags = {}) {
  if (flags.empty()) {
    flags.push_back({"--" + std::string(key)});
    std::ranges::replace(flags[0].names, '_', '-');
  }
  if (type.value_name == nullptr && flags[0].fixed_value == nullptr) flags[0].fixed_value = "on";
  Values defaults;
  const std::string shown = type.show != nullptr ? type.show(field(defaults)) : "";
  if (!shown.empty()) help += " (default: " + shown + ")";
  return {std::string(key),
          places,
          public_name(path),
          std::move(flags),
          type.value_name != nullptr ? type.value_name : "",
          std::move(help),
          type.repeat,
          [field, read = type.read](Values& values, std::string_view text) {
            read(field(values), text);
          }};
}

// Types that only one option has.

/// nvprof's word for "on" is "per-process-device".
constexpr Type<bool> migrations{"on|off",
                                [](bool& on, std::string_view text) {
                                  on = text == "per-process-device" || parse_switch(text);
                                },
                                on_off.show};

constexpr Type<ApiCalls> recorded_calls{
    "adaptive|all",
    [](ApiCalls& calls, std::string_view text) {
      calls = static_cast<ApiCalls>(parse_choice("choice of calls", text, {"adaptive", "all"}));
    },
    [](const ApiCalls& calls) { return std::string(calls == ApiCalls::all ? "all" : "adaptive"); }};

constexpr std::array<std::string_view, 4> stack_kinds{"off", "python", "native", "all"};
constexpr Type<Stacks> recorded_stacks{
    "off|python|native|all",
    [](Stacks& stacks, std::string_view text) {
      stacks = static_cast<Stacks>(
          parse_choice("kind of stacks", text, {stack_kinds.begin(), stack_kinds.end()}));
    },
    [](const Stacks& stacks) {
      return std::string(stack_kinds.at(static_cast<std::size_t>(stacks)));
    }};

constexpr Type<KernelNames> kernel_names{
    "short|full", [](KernelNames& field, std::string_view text) {
      field = parse_choice("style of names", text, {"short", "full"}) == 0 ? KernelNames::shortened
                                                                           : KernelNames::full;
    }};

constexpr Type<std::optional<std::size_t>> columns{"N", assign<parse_within<0, 1 << 16>>};

constexpr Type<Attribution> attribution{
    "thread|time", [](Attribution& field, std::string_view text) {
      field = static_cast<Attribution>(parse_choice("attribution", text, {"thread", "time"}));
    }};

constexpr Type<GatedTime> gated_time{
    "device|host|both", [](GatedTime& field, std::string_view text) {
      field =
          static_cast<GatedTime>(parse_choice("kind of time", text, {"device", "host", "both"}));
    }};

/// As in nvprof, 0 means no timeout.
constexpr Type<std::optional<std::chrono::milliseconds>> seconds_or_never{
    "SECONDS", [](auto& timeout, std::string_view text) {
      seconds.read(timeout.emplace(), text);
      if (timeout->count() == 0) timeout.reset();
    }};

constexpr Type<ReportOptions> summary_rows{
    "all|gpu|api", [](ReportOptions& report, std::string_view text) {
      parse_choice("group of rows", text, {"all", "gpu", "api"});
      report.gpu_activities = text != "api";
      report.api_calls = text != "gpu";
    }};

constexpr Type<std::optional<double>> percentage_or_off{
    "PERCENT|off",
    [](auto& share, std::string_view text) {
      share = text == "off" ? std::nullopt : std::optional(parse_percentage(text));
    },
    [](const auto& share) { return whole_number(100 * share.value_or(0), "%"); }};

constexpr Type<std::optional<double>> percentage_or_auto{
    "PERCENT|auto", [](auto& share, std::string_view text) {
      share = text == "auto" ? std::nullopt : std::optional(parse_percentage(text));
    }};

constexpr Type<DiffOptions> gated_counts{
    "COUNT,...",
    [](DiffOptions& diff, std::string_view list) {
      for (const std::string& name : listed_in(list)) {
        parse_choice("count", name, {"launches", "bytes", "syncs", "counts"});
        diff.fail_on_launches |= name == "launches" || name == "counts";
        diff.fail_on_bytes |= name == "bytes" || name == "counts";
        diff.fail_on_synchronisations |= name == "syncs" || name == "counts";
      }
    },
    nullptr, Repeat::adds_list};

constexpr unsigned recording = in_run | in_c;
constexpr unsigned reports = in_run | in_report | in_c;
constexpr unsigned exports = in_export | in_c;
constexpr unsigned comparisons = in_diff | in_c;

std::vector<Option> make_table() {
  return {
      row("output", in_run, GPUPROF_FIELD(output), text("FILE"),
          "Stream the capture to FILE, and print only what a --print flag asks for",
          {{"-o,--export-profile"}}),
      row("force_overwrite", in_run, GPUPROF_FIELD(force_overwrite), presence,
          "Overwrite existing captures", {{"-f,--force-overwrite"}}),
      row("profile_from_start", in_run, GPUPROF_FIELD(from_start), on_off,
          "With off, record only between profile_start or cu[da]ProfilerStart and the stop"),
      row("timeout", in_run, GPUPROF_FIELD(timeout), seconds_or_never,
          "End the program this long after it starts CUDA, OpenCL or HIP", {{"-t,--timeout"}}),
      row("print", in_run, GPUPROF_FIELD(print), names,
          "The views to print, as the --print flags below name them"),
      row("log_file", in_run, GPUPROF_FIELD(log_file), text("FILE"),
          "Print there, and not to standard error; %1 is standard output"),
      row("quiet", in_run, GPUPROF_FIELD(quiet), presence, "Leave the banners out"),

      row("backends", recording, GPUPROF_FIELD(options.backends), names,
          "Record only these of cuda, opencl, rocm and external; none for scopes alone"),
      row("stop_timeout", recording, GPUPROF_FIELD(options.stop_timeout), seconds,
          "How long a stop waits for device work; unless this is given, an exit waits 1 s"),
      row("buffer_bytes", recording, GPUPROF_FIELD(options.buffer_bytes), bytes,
          "The size of the recording buffer, from 64K to 4G"),
      row("memory_bytes", recording, GPUPROF_FIELD(options.memory_bytes), bytes,
          "The most that --keep-last, or a capture that is not streamed, holds in memory"),
      row("summary_only", recording, GPUPROF_FIELD(options.summary_only), presence,
          "Keep totals and no single events"),
      row("keep_last", recording, GPUPROF_FIELD(options.keep_last), seconds,
          "Keep only the latest events"),
      row("api_calls", recording, GPUPROF_FIELD(options.api_calls), recorded_calls,
          "With adaptive, a getter such as cudaGetDevice is recorded only 1000 times"),
      row("stacks", recording, GPUPROF_FIELD(options.stacks), recorded_stacks,
          "Record the call stack of each launch, copy, wait and allocation"),
      row("hsa", recording, GPUPROF_FIELD(options.hsa), presence,
          "On ROCm, also record HSA's calls, queues and packets, with or without HIP"),
      row("nvtx_ranges", recording, GPUPROF_FIELD(options.nvtx), on_off,
          "Record NVTX and roctx ranges as scopes"),
      row("unified_memory", recording, GPUPROF_FIELD(options.unified_memory), migrations,
          "Record migrations of managed memory", {{"--unified-memory-profiling"}}),
      row("opencl_tracked_only", recording, GPUPROF_FIELD(options.opencl_tracked_only), presence,
          "Record only the OpenCL events that the program passes to gpuprof::track"),
      // A recording of the whole process streams to `output`, and never detaches.
      row("stream_to", in_c, GPUPROF_FIELD(options.stream_to), text("FILE"),
          "Write the capture to FILE while recording"),
      row("auto_detach", in_c, GPUPROF_FIELD(options.auto_detach), on_off,
          "Detach from CUPTI after the window, where that is safe"),
      row("detach_after", in_c, GPUPROF_FIELD(options.detach_after), seconds,
          "How long to stay attached in case another window starts"),

      row("metrics", recording, GPUPROF_FIELD(options.counters.metrics), names,
          "Read these counters or sets over each CUDA kernel, which is replayed",
          {{"-m,--metrics"}}),
      row("metric_kernels", recording, GPUPROF_FIELD(options.counters.kernels), names,
          "Read them only over these kernels; * is any text", {{"--kernels"}}),
      row("metric_launches", recording, GPUPROF_FIELD(options.counters.max_launches), count<>,
          "Read them only over the first N launches of each kernel", {{"--launch-count"}}),
      row("single_pass", recording, GPUPROF_FIELD(options.counters.single_pass), presence,
          "Refuse metrics that need a replay"),
      row("sample", recording, GPUPROF_FIELD(options.counters.sampled), names,
          "Sample these counters or sets, such as activity, beside the trace"),
      row("sample_interval", recording, GPUPROF_FIELD(options.counters.sample_interval),
          microseconds<10, 1'000'000>, "The time between samples, from 10 to 1000000"),
      row("pc_sampling", recording, GPUPROF_FIELD(options.counters.pc_sampling), presence,
          "Sample the lines of source inside CUDA kernels, beside the trace"),
      row("pc_sampling_period", recording, GPUPROF_FIELD(options.counters.pc_sampling_period),
          count<5, 31>, "Take a PC sample every 2 to the power of N cycles, from 5 to 31"),

      row("format", reports, GPUPROF_FIELD(format), {"FORMAT", assign<parse_format>},
          "table (the default), csv or json",
          {{"--format"}, {"--csv", "csv", "Print CSV"}, {"--json", "json", "Print JSON"}}),
      row("time_unit", reports, GPUPROF_FIELD(report.time_unit), {"UNIT", assign<parse_time_unit>},
          "auto (the default), col, s, ms, us or ns", {{"-u,--normalized-time-unit"}}),
      row("demangling", reports | exports, GPUPROF_FIELD(report.demangle), on_off,
          "Demangle kernel names"),
      row("summary_rows", reports, GPUPROF_FIELD(report), summary_rows,
          "Limit the summary to its GPU activities or to its API calls"),
      row("summary_device", reports, GPUPROF_FIELD(report.device),
          {"BACKEND:INDEX", assign<parse_device>},
          "Limit the summary's GPU activities to one device, such as cuda:0"),
      row("scope", reports | exports, GPUPROF_FIELD(report.scope), text("NAME"),
          "Show only this scope: a name or a/b, in which * is any text"),
      row("pass", reports | exports, GPUPROF_FIELD(report.scope_call), count<1, 1 << 30>,
          "Show only this pass through the scope, counted from 1"),
      row("what_if", reports, GPUPROF_FIELD(report.what_if), items<parse_speedup>("NAME=FACTOR"),
          "Predict the time if a kernel or scope were FACTOR times as fast"),
      row("ceiling", reports | exports, GPUPROF_FIELD(report.ceilings),
          items<parse_ceiling>("[DEVICE:]RESOURCE=RATE"),
          "A roofline ceiling of your own, such as dram=3.2T or cuda:1:fp32=60T"),
      row("top", reports | in_diff, GPUPROF_FIELD(report.top), count<0, 1 << 30>,
          "How many rows each text table shows; 0 for all. Lists are whole unless this is given"),

      row("depth", reports, GPUPROF_FIELD(report.depth), count<0, 1 << 30>,
          "How many levels of scopes to list"),
      row("sort", reports, GPUPROF_FIELD(report.sort), text("KEY"),
          "Sort the rows by time, calls, name or another of the view's keys"),
      row("flat", reports, GPUPROF_FIELD(report.flat), presence,
          "Add scopes up by name, with the most device time first"),
      row("library_frames", reports, GPUPROF_FIELD(report.library_frames), presence,
          "Show libraries' frames in the tree of stacks"),
      row("names", reports, GPUPROF_FIELD(report.names), kernel_names,
          "Kernel names in text (default: short on a terminal, and otherwise full)"),
      row("width", reports, GPUPROF_FIELD(report.width), columns,
          "Fit text to this many columns; 0 for any number (default: the terminal's)"),
      row("attribute", reports | exports, GPUPROF_FIELD(report.attribution), attribution,
          "With time, work in no scope goes to a scope or range that is open on any thread"),
      row("start", in_report | exports, GPUPROF_FIELD(report.start_ns), moment,
          "Leave out what ends before this time, such as 1.5ms"),
      row("end", in_report | exports, GPUPROF_FIELD(report.end_ns), moment,
          "Leave out what starts after this time"),
      row("title", exports, GPUPROF_FIELD(exporting.title), text("TEXT"),
          "The title of the HTML report (default: the file's name)"),
      row("max_events", exports, GPUPROF_FIELD(exporting.max_events), count<1, 10'000'000>,
          "With more events, the HTML report's timeline merges the shortest"),
      row("hta", exports, GPUPROF_FIELD(exporting.for_hta), presence,
          "Name launches and copies as HolisticTraceAnalysis needs"),
      row("progress", exports, GPUPROF_FIELD(exporting.progress), presence,
          "Show progress on a terminal", {{"-q,--quiet", "off", "Show no progress"}}),

      row("fail_over", comparisons, GPUPROF_FIELD(diff.fail_over), percentage_or_off,
          "How much slower a row may be"),
      row("time", comparisons, GPUPROF_FIELD(diff.time), gated_time,
          "Which times the gate judges (default: device)"),
      row("fail_on", comparisons, GPUPROF_FIELD(diff), gated_counts,
          "Counts that must not grow: launches, bytes, syncs, or counts for all three"),
      row("only_rows", comparisons, GPUPROF_FIELD(diff.only), items<copy_of>("NAME"),
          "Compare only the rows of this name, in which * is any text", {{"--only"}}),
      row("ignore_rows", comparisons, GPUPROF_FIELD(diff.ignore), items<copy_of>("NAME"),
          "Leave out the rows of this name", {{"--ignore"}}),
      row("ignore_under", comparisons, GPUPROF_FIELD(diff.ignore_under_ns), duration,
          "A row may always grow by this time"),
      row("run_noise", comparisons, GPUPROF_FIELD(diff.run_noise), percentage_or_auto,
          "How far unchanged runs may differ, such as 2% (default: by the kind of device)"),

      row("flops", in_c, GPUPROF_FIELD(benchmark.flops), amount, "The FLOPs of one evaluation"),
      row("bytes", in_c, GPUPROF_FIELD(benchmark.bytes), amount, "The bytes of one evaluation"),
      row("items", in_c, GPUPROF_FIELD(benchmark.items), amount, "The items of one evaluation"),
      row("precision", in_c, GPUPROF_FIELD(benchmark.precision),
          {"RESOURCE", assign<parse_resource>},
          "The precision of the FLOPs, such as fp64 or tensor (default: fp32)"),
      row("cold_cache", in_c, GPUPROF_FIELD(benchmark.cold_cache), presence,
          "Clear the device's last-level cache before each evaluation"),
      row("device", in_c, GPUPROF_FIELD(benchmark.device), text("DEVICE"),
          "Measure only this device, such as cuda:1"),
      row("min_warmup", in_c, GPUPROF_FIELD(benchmark.min_warmup), short_seconds,
          "The shortest warm-up (default: 0.05)"),
      row("max_warmup", in_c, GPUPROF_FIELD(benchmark.max_warmup), seconds, "The longest warm-up"),
      row("noise_target", in_c, GPUPROF_FIELD(benchmark.noise_target),
          {"PERCENT", assign<parse_percentage>},
          "Sample until the median is known this closely (default: 1%)"),
      row("min_time", in_c, GPUPROF_FIELD(benchmark.min_time), short_seconds,
          "The shortest time to sample for (default: 0.1)"),
      row("max_time", in_c, GPUPROF_FIELD(benchmark.max_time), seconds,
          "The longest time to sample for"),
      row("min_samples", in_c, GPUPROF_FIELD(benchmark.min_samples), count<>, "The fewest samples"),
      row("max_samples", in_c, GPUPROF_FIELD(benchmark.max_samples), count<>, "The most samples"),
      row("evaluations_per_sample", in_c, GPUPROF_FIELD(benchmark.evaluations_per_sample), count<>,
          "Calls in each sample; 0 chooses enough for about 0.5 ms"),
      row("repetitions", in_c, GPUPROF_FIELD(benchmark.repetitions), count<>,
          "The rows that the JSON divides the samples into"),
      row("call_timeout", in_c, GPUPROF_FIELD(benchmark.timeout), seconds_or_never,
          "Give up on a call after this long. The calls then run on a thread of their own"),
      row("benchmark_progress", in_c, GPUPROF_FIELD(benchmark.progress), on_off,
          "Show a benchmark's progress on a terminal"),
      row("refresh", in_c, GPUPROF_FIELD(refresh_peaks), presence,
          "Measure a device's peaks again, although they are cached"),
  };
}

#undef GPUPROF_FIELD

}  // namespace

std::span<const Option> all() {
  // Never destroyed, because reports are also printed from exit handlers.
  static const auto* const table = new std::vector<Option>(make_table());
  return *table;
}

}  // namespace gpuprof::options
