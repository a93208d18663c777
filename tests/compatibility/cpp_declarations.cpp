// The fields, enumerators and functions of release 0.4, with their types. This file is frozen.
#include <gpuprof/expect.hpp>
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

namespace {

using namespace gpuprof;
using namespace gpuprof::expect;

template <class Type, class Class>
constexpr bool has_type(Type Class::*) {
  return true;
}

template <class... Enum>
constexpr bool count_from_zero(Enum... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

template <class Signature>
bool links(Signature* volatile function) {
  return function != nullptr;
}

template <class Signature, class Class>
bool links(Signature Class::*volatile method) {
  return method != nullptr;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a pointer to a member takes no parentheses
#define FIELD(name, ...) static_assert(has_type<__VA_ARGS__>(&name))
#define OVERLOAD(name, ...) all = links<__VA_ARGS__>(&name) && all
// Programs pass such a function to std::thread or keep it in `auto`, which an overload would break.
#define FUNCTION(name, ...) all = links<__VA_ARGS__>(decltype(&name){&name}) && all
// NOLINTEND(bugprone-macro-parentheses)

FIELD(CounterOptions::metrics, std::vector<std::string>);
FIELD(CounterOptions::kernels, std::vector<std::string>);
FIELD(CounterOptions::max_launches, std::uint64_t);
FIELD(CounterOptions::single_pass, bool);
FIELD(CounterOptions::sampled, std::vector<std::string>);
FIELD(CounterOptions::sample_interval, std::chrono::microseconds);

FIELD(Options::backends, std::vector<std::string>);
FIELD(Options::stop_timeout, std::chrono::milliseconds);
FIELD(Options::buffer_bytes, std::size_t);
FIELD(Options::memory_bytes, std::size_t);
FIELD(Options::opencl_tracked_only, bool);
FIELD(Options::stream_to, std::string);
FIELD(Options::keep_last, std::chrono::milliseconds);
FIELD(Options::summary_only, bool);
FIELD(Options::auto_detach, bool);
FIELD(Options::detach_after, std::chrono::milliseconds);
FIELD(Options::nvtx, bool);
FIELD(Options::unified_memory, bool);
FIELD(Options::counters, CounterOptions);

FIELD(Status::code, Status::Code);
FIELD(Status::message, std::string);

FIELD(Ceiling::resource, Resource);
FIELD(Ceiling::supplied, std::optional<double>);
FIELD(Ceiling::measured, std::optional<double>);
FIELD(Ceiling::theoretical, std::optional<double>);

FIELD(Dim3::x, std::uint64_t);
FIELD(Dim3::y, std::uint64_t);
FIELD(Dim3::z, std::uint64_t);

FIELD(Activity::name, std::string);
FIELD(Activity::kind, ActivityKind);
FIELD(Activity::backend, std::string);
FIELD(Activity::timing, Timing);
FIELD(Activity::start_ns, std::optional<std::int64_t>);
FIELD(Activity::duration_ns, std::optional<std::int64_t>);
FIELD(Activity::device, std::uint64_t);
FIELD(Activity::device_name, std::string);
FIELD(Activity::context, std::uint64_t);
FIELD(Activity::stream, std::uint64_t);
FIELD(Activity::correlation, std::uint64_t);
FIELD(Activity::scope, ScopePath);
FIELD(Activity::grid, std::optional<Dim3>);
FIELD(Activity::block, std::optional<Dim3>);
FIELD(Activity::global_size, std::optional<Dim3>);
FIELD(Activity::registers, std::optional<std::uint64_t>);
FIELD(Activity::static_shared_bytes, std::optional<std::uint64_t>);
FIELD(Activity::dynamic_shared_bytes, std::optional<std::uint64_t>);
FIELD(Activity::local_memory_bytes, std::optional<std::uint64_t>);
FIELD(Activity::bytes, std::optional<std::uint64_t>);
FIELD(Activity::source_memory, MemoryKind);
FIELD(Activity::destination_memory, MemoryKind);
FIELD(Activity::source_device, std::optional<std::uint64_t>);
FIELD(Activity::destination_device, std::optional<std::uint64_t>);
FIELD(Activity::captured_in, std::optional<ScopePath>);
FIELD(Activity::counters, std::map<std::string, double>);

FIELD(Allocation::backend, std::string);
FIELD(Allocation::memory, MemoryKind);
FIELD(Allocation::device, std::optional<std::uint64_t>);
FIELD(Allocation::bytes, std::uint64_t);
FIELD(Allocation::start_ns, std::int64_t);
FIELD(Allocation::freed_ns, std::optional<std::int64_t>);
FIELD(Allocation::scope, ScopePath);

FIELD(ApiCall::name, std::string);
FIELD(ApiCall::backend, std::string);
FIELD(ApiCall::timing, Timing);
FIELD(ApiCall::start_ns, std::optional<std::int64_t>);
FIELD(ApiCall::duration_ns, std::optional<std::int64_t>);
FIELD(ApiCall::thread, std::uint64_t);
FIELD(ApiCall::thread_name, std::string);
FIELD(ApiCall::correlation, std::uint64_t);
FIELD(ApiCall::result, std::optional<std::int64_t>);
FIELD(ApiCall::scope, ScopePath);

FIELD(ScopeCall::path, ScopePath);
FIELD(ScopeCall::start_ns, std::optional<std::int64_t>);
FIELD(ScopeCall::duration_ns, std::optional<std::int64_t>);
FIELD(ScopeCall::thread, std::uint64_t);
FIELD(ScopeCall::thread_name, std::string);
FIELD(ScopeCall::cut, bool);

FIELD(Wait::kind, WaitKind);
FIELD(Wait::backend, std::string);
FIELD(Wait::correlation, std::uint64_t);
FIELD(Wait::stream, std::optional<std::uint64_t>);
FIELD(Wait::awaited_correlation, std::optional<std::uint64_t>);
FIELD(Wait::awaited_stream, std::optional<std::uint64_t>);

FIELD(UnitLimits::warp_size, std::uint64_t);
FIELD(UnitLimits::threads, std::uint64_t);
FIELD(UnitLimits::blocks, std::uint64_t);
FIELD(UnitLimits::registers, std::uint64_t);
FIELD(UnitLimits::shared_bytes, std::uint64_t);
FIELD(UnitLimits::reserved_shared_bytes, std::uint64_t);

FIELD(Device::backend, std::string);
FIELD(Device::index, std::uint64_t);
FIELD(Device::name, std::string);
FIELD(Device::driver, std::string);
FIELD(Device::compute_units, std::optional<std::uint64_t>);
FIELD(Device::memory_bytes, std::optional<std::uint64_t>);
FIELD(Device::is_cpu, std::optional<bool>);
FIELD(Device::unit_limits, UnitLimits);
FIELD(Device::ceilings, std::vector<Ceiling>);

FIELD(Clock::backend, std::string);
FIELD(Clock::name, std::string);
FIELD(Clock::uncertainty_ns, std::optional<std::int64_t>);

FIELD(Segment::kind, Cause);
FIELD(Segment::name, std::string);
FIELD(Segment::start_ns, std::int64_t);
FIELD(Segment::duration_ns, std::int64_t);
FIELD(Segment::scope, ScopePath);
FIELD(Segment::correlation, std::optional<std::uint64_t>);
FIELD(Segment::device, std::optional<std::uint64_t>);
FIELD(Segment::stream, std::optional<std::uint64_t>);
FIELD(Segment::inferred, bool);

FIELD(CauseTime::kind, Cause);
FIELD(CauseTime::name, std::string);
FIELD(CauseTime::total_ns, std::int64_t);
FIELD(CauseTime::count, std::uint64_t);

FIELD(ScopeTime::path, ScopePath);
FIELD(ScopeTime::own_ns, std::int64_t);
FIELD(ScopeTime::total_ns, std::int64_t);

FIELD(KernelSlack::name, std::string);
FIELD(KernelSlack::calls, std::uint64_t);
FIELD(KernelSlack::total_ns, std::int64_t);
FIELD(KernelSlack::on_path_ns, std::int64_t);
FIELD(KernelSlack::min_slack_ns, std::int64_t);
FIELD(KernelSlack::median_slack_ns, std::int64_t);
FIELD(KernelSlack::gain_if_halved_ns, std::optional<std::int64_t>);

FIELD(Speedup::name, std::string);
FIELD(Speedup::factor, double);

FIELD(Prediction::window_ns, std::int64_t);
FIELD(Prediction::predicted_ns, std::int64_t);

FIELD(Load::device, Device);
FIELD(Load::context, std::optional<std::uint64_t>);
FIELD(Load::stream, std::optional<std::uint64_t>);
FIELD(Load::operations, std::uint64_t);
FIELD(Load::span_ns, std::int64_t);
FIELD(Load::busy_ns, std::int64_t);
FIELD(Load::idle_ns, std::int64_t);
FIELD(Load::overlapped_ns, std::int64_t);
FIELD(Load::outside_ns, std::int64_t);
FIELD(Load::min_latency_ns, std::optional<std::int64_t>);
FIELD(Load::median_latency_ns, std::optional<std::int64_t>);
FIELD(Load::max_latency_ns, std::optional<std::int64_t>);
FIELD(Load::mean_depth, std::optional<double>);
FIELD(Load::max_depth, std::optional<std::uint64_t>);

FIELD(IdleGap::backend, std::string);
FIELD(IdleGap::device, std::uint64_t);
FIELD(IdleGap::start_ns, std::int64_t);
FIELD(IdleGap::duration_ns, std::int64_t);
FIELD(IdleGap::outside, bool);
FIELD(IdleGap::cause, Cause);
FIELD(IdleGap::name, std::string);
FIELD(IdleGap::scope, ScopePath);
FIELD(IdleGap::next, std::string);

FIELD(Finding::code, std::string);
FIELD(Finding::title, std::string);
FIELD(Finding::at_stake_ns, std::int64_t);
FIELD(Finding::count, std::uint64_t);
FIELD(Finding::name, std::string);
FIELD(Finding::scope, ScopePath);
FIELD(Finding::evidence, std::string);
FIELD(Finding::fix, std::string);

FIELD(Metric::name, std::string);
FIELD(Metric::description, std::string);
FIELD(Metric::unit, std::string);
FIELD(Metric::members, std::vector<std::string>);
FIELD(Metric::passes, std::optional<std::uint64_t>);

FIELD(Launches::name, std::string);
FIELD(Launches::scope, ScopePath);
FIELD(Launches::backend, std::string);
FIELD(Launches::device, std::uint64_t);
FIELD(Launches::calls, std::uint64_t);
FIELD(Launches::calls_left_out, std::uint64_t);
FIELD(Launches::time_ns, std::optional<std::int64_t>);
FIELD(Launches::replayed, bool);

FIELD(CounterStats::metric, std::string);
FIELD(CounterStats::min, std::optional<double>);
FIELD(CounterStats::max, std::optional<double>);
FIELD(CounterStats::mean, std::optional<double>);
FIELD(CounterStats::total, std::optional<double>);

FIELD(CounterSample::metric, std::string);
FIELD(CounterSample::value, double);
FIELD(CounterSample::start_ns, std::optional<std::int64_t>);
FIELD(CounterSample::duration_ns, std::optional<std::int64_t>);
FIELD(CounterSample::backend, std::string);
FIELD(CounterSample::device, std::uint64_t);
FIELD(CounterSample::kernel, std::string);

FIELD(Demand::resource, Resource);
FIELD(Demand::amount, double);
FIELD(Demand::per_second, std::optional<double>);
FIELD(Demand::ceiling, std::optional<double>);
FIELD(Demand::share, std::optional<double>);
FIELD(Demand::intensity, std::optional<double>);

FIELD(RooflinePoint::declared, bool);
FIELD(RooflinePoint::demands, std::vector<Demand>);
FIELD(RooflinePoint::flops, std::optional<double>);
FIELD(RooflinePoint::flops_per_second, std::optional<double>);
FIELD(RooflinePoint::roof, std::optional<Resource>);
FIELD(RooflinePoint::share, std::optional<double>);
FIELD(RooflinePoint::missing, std::vector<std::string>);

FIELD(SlotShare::path, std::vector<std::string>);
FIELD(SlotShare::share, double);
FIELD(SlotShare::leaf, bool);

FIELD(SlotBreakdown::slots, double);
FIELD(SlotBreakdown::active, std::optional<double>);
FIELD(SlotBreakdown::nodes, std::vector<SlotShare>);
FIELD(SlotBreakdown::dominant, std::string);
FIELD(SlotBreakdown::explanation, std::string);

FIELD(Diagnostic::code, std::string);
FIELD(Diagnostic::severity, Severity);
FIELD(Diagnostic::backend, std::string);
FIELD(Diagnostic::message, std::string);
FIELD(Diagnostic::fix, std::string);

FIELD(Completeness::kept, std::uint64_t);
FIELD(Completeness::dropped, std::uint64_t);
FIELD(Completeness::invalid, std::uint64_t);
FIELD(Completeness::untimed, std::uint64_t);
FIELD(Completeness::pending, std::uint64_t);

FIELD(BackendInfo::name, std::string);
FIELD(BackendInfo::available, bool);
FIELD(BackendInfo::version, std::string);
FIELD(BackendInfo::devices, std::vector<Device>);
FIELD(BackendInfo::diagnostics, std::vector<Diagnostic>);

FIELD(Durations::count, std::uint64_t);
FIELD(Durations::total_ns, std::int64_t);
FIELD(Durations::min_ns, std::int64_t);
FIELD(Durations::max_ns, std::int64_t);
FIELD(Durations::mean_ns, std::int64_t);
FIELD(Durations::median_ns, std::int64_t);
FIELD(Durations::p25_ns, std::int64_t);
FIELD(Durations::p75_ns, std::int64_t);
FIELD(Durations::p90_ns, std::int64_t);
FIELD(Durations::p95_ns, std::int64_t);
FIELD(Durations::p99_ns, std::int64_t);
FIELD(Durations::stddev_ns, std::optional<std::int64_t>);

FIELD(ActivityStats::name, std::string);
FIELD(ActivityStats::kind, ActivityKind);
FIELD(ActivityStats::backend, std::string);
FIELD(ActivityStats::calls, std::uint64_t);
FIELD(ActivityStats::time, std::optional<Durations>);
FIELD(ActivityStats::bytes, std::optional<std::uint64_t>);

FIELD(ApiStats::name, std::string);
FIELD(ApiStats::backend, std::string);
FIELD(ApiStats::calls, std::uint64_t);
FIELD(ApiStats::time, std::optional<Durations>);

FIELD(MemoryStats::allocations, std::uint64_t);
FIELD(MemoryStats::allocated_bytes, std::uint64_t);
FIELD(MemoryStats::peak_bytes, std::uint64_t);

FIELD(ScopeStats::path, ScopePath);
FIELD(ScopeStats::calls, std::uint64_t);
FIELD(ScopeStats::cut, std::uint64_t);
FIELD(ScopeStats::host_ns, std::optional<std::int64_t>);
FIELD(ScopeStats::gpu_ns, std::optional<std::int64_t>);
FIELD(ScopeStats::gpu_busy_ns, std::optional<std::int64_t>);
FIELD(ScopeStats::gpu_span_ns, std::optional<std::int64_t>);
FIELD(ScopeStats::kernels, std::uint64_t);
FIELD(ScopeStats::copies, std::uint64_t);
FIELD(ScopeStats::operations, std::uint64_t);
FIELD(ScopeStats::copied_bytes, std::optional<std::uint64_t>);
FIELD(ScopeStats::own_activities, std::vector<ActivityStats>);
FIELD(ScopeStats::memory, std::optional<MemoryStats>);

FIELD(RankStats::rank, std::optional<std::uint64_t>);
FIELD(RankStats::host, std::string);
FIELD(RankStats::process, std::uint64_t);
FIELD(RankStats::duration_ns, std::int64_t);
FIELD(RankStats::gpu_ns, std::optional<std::int64_t>);
FIELD(RankStats::gpu_busy_ns, std::optional<std::int64_t>);
FIELD(RankStats::api_ns, std::int64_t);
FIELD(RankStats::kernels, std::uint64_t);
FIELD(RankStats::copies, std::uint64_t);
FIELD(RankStats::complete, bool);

FIELD(Spread::type, std::string);
FIELD(Spread::name, std::string);
FIELD(Spread::min_ns, std::int64_t);
FIELD(Spread::mean_ns, std::int64_t);
FIELD(Spread::max_ns, std::int64_t);
FIELD(Spread::imbalance, double);
FIELD(Spread::slowest, std::size_t);

FIELD(Approximate::value, double);
FIELD(Approximate::error, std::optional<double>);

FIELD(Estimated::name, std::string);
FIELD(Estimated::kind, ActivityKind);
FIELD(Estimated::backend, std::string);
FIELD(Estimated::path, ScopePath);
FIELD(Estimated::calls, Approximate);
FIELD(Estimated::gpu_ns, Approximate);
FIELD(Estimated::share, std::optional<Approximate>);

FIELD(Sampling::run_ns, std::int64_t);
FIELD(Sampling::covered_ns, std::int64_t);
FIELD(Sampling::active_ns, std::int64_t);
FIELD(Sampling::budget, double);
FIELD(Sampling::windows, std::uint64_t);
FIELD(Sampling::steps, std::uint64_t);

FIELD(SuppliedCeiling::resource, Resource);
FIELD(SuppliedCeiling::per_second, double);
FIELD(SuppliedCeiling::device, std::string);

FIELD(ReportOptions::time_unit, TimeUnit);
FIELD(ReportOptions::demangle, bool);
FIELD(ReportOptions::gpu_activities, bool);
FIELD(ReportOptions::api_calls, bool);
FIELD(ReportOptions::device, std::optional<Device>);
FIELD(ReportOptions::scope, std::string);
FIELD(ReportOptions::scope_call, std::size_t);
FIELD(ReportOptions::what_if, std::vector<Speedup>);
FIELD(ReportOptions::top, std::size_t);
FIELD(ReportOptions::ceilings, std::vector<SuppliedCeiling>);

FIELD(Summary::gpu_activities, std::vector<ActivityStats>);
FIELD(Summary::api_calls, std::vector<ApiStats>);
FIELD(Summary::scopes, std::vector<ScopeStats>);
FIELD(Summary::completeness, Completeness);
FIELD(Summary::diagnostics, std::vector<Diagnostic>);
FIELD(Summary::memory, std::optional<MemoryStats>);

FIELD(ScopeTree::rows, std::vector<ScopeStats>);

FIELD(Ranks::rows, std::vector<RankStats>);
FIELD(Ranks::spread, std::vector<Spread>);
FIELD(Ranks::straggler, std::optional<std::size_t>);

FIELD(CriticalPath::window_ns, std::int64_t);
FIELD(CriticalPath::bound, Bound);
FIELD(CriticalPath::by_cause, std::vector<CauseTime>);
FIELD(CriticalPath::by_name, std::vector<CauseTime>);
FIELD(CriticalPath::by_scope, std::vector<ScopeTime>);
FIELD(CriticalPath::kernels, std::vector<KernelSlack>);
FIELD(CriticalPath::predicted_ns, std::optional<std::int64_t>);

FIELD(Gaps::devices, std::vector<Load>);
FIELD(Gaps::queues, std::vector<Load>);
FIELD(Gaps::idle_by_cause, std::vector<CauseTime>);

FIELD(Advice::findings, std::vector<Finding>);

FIELD(Roofline::kernels, std::vector<RooflinePoint>);
FIELD(Roofline::scopes, std::vector<RooflinePoint>);
FIELD(Roofline::devices, std::vector<Device>);

FIELD(TopDown::kernels, std::vector<SlotBreakdown>);
FIELD(TopDown::scopes, std::vector<SlotBreakdown>);

FIELD(Counters::kernels, std::vector<CounterStats>);
FIELD(Counters::scopes, std::vector<CounterStats>);

FIELD(CounterSamples::rows, std::vector<CounterSample>);

FIELD(Estimate::sampling, std::optional<Sampling>);
FIELD(Estimate::gpu_activities, std::vector<Estimated>);
FIELD(Estimate::scopes, std::vector<Estimated>);

FIELD(ExportOptions::start_ns, std::optional<std::int64_t>);
FIELD(ExportOptions::end_ns, std::optional<std::int64_t>);
FIELD(ExportOptions::scope, std::string);
FIELD(ExportOptions::scope_call, std::size_t);
FIELD(ExportOptions::demangle, bool);
FIELD(ExportOptions::progress, bool);
FIELD(ExportOptions::title, std::string);
FIELD(ExportOptions::max_events, std::size_t);
FIELD(ExportOptions::ceilings, std::vector<SuppliedCeiling>);
FIELD(ExportOptions::for_hta, bool);

FIELD(ScopeDetail::activities, std::vector<Activity>);
FIELD(ScopeDetail::api_calls, std::vector<ApiCall>);

FIELD(AlwaysOnOptions::budget, double);
FIELD(AlwaysOnOptions::window, std::chrono::milliseconds);
FIELD(AlwaysOnOptions::recording, Options);

FIELD(Timings::samples_ns, std::vector<double>);
FIELD(Timings::min_ns, double);
FIELD(Timings::p25_ns, double);
FIELD(Timings::median_ns, double);
FIELD(Timings::p75_ns, double);
FIELD(Timings::max_ns, double);
FIELD(Timings::mean_ns, double);
FIELD(Timings::stddev_ns, std::optional<double>);
FIELD(Timings::interval_ns, std::optional<std::pair<double, double>>);
FIELD(Timings::low_outliers, std::uint64_t);
FIELD(Timings::high_outliers, std::uint64_t);

FIELD(KernelTimings::name, std::string);
FIELD(KernelTimings::kind, ActivityKind);
FIELD(KernelTimings::calls, double);
FIELD(KernelTimings::time, Timings);
FIELD(KernelTimings::counters, std::map<std::string, std::optional<double>>);

FIELD(Rate::at_min, double);
FIELD(Rate::at_median, double);

FIELD(CoreTime::ran_ns, double);
FIELD(CoreTime::waited_ns, double);
FIELD(CoreTime::needs_cores, bool);

FIELD(Unevenness::launches, double);
FIELD(Unevenness::copied_bytes, double);
FIELD(Unevenness::synchronisations, double);

FIELD(BenchmarkResult::name, std::string);
FIELD(BenchmarkResult::parameters, std::vector<std::pair<std::string, std::string>>);
FIELD(BenchmarkResult::status, BenchmarkResult::Status);
FIELD(BenchmarkResult::message, std::string);
FIELD(BenchmarkResult::exception, std::exception_ptr);
FIELD(BenchmarkResult::samples, std::uint64_t);
FIELD(BenchmarkResult::evaluations_per_sample, std::uint64_t);
FIELD(BenchmarkResult::warmup_evaluations, std::uint64_t);
FIELD(BenchmarkResult::repetitions, std::uint64_t);
FIELD(BenchmarkResult::cold_cache, bool);
FIELD(BenchmarkResult::device_time, std::optional<Timings>);
FIELD(BenchmarkResult::wall_time, std::optional<Timings>);
FIELD(BenchmarkResult::host_time, std::optional<Timings>);
FIELD(BenchmarkResult::kernels, std::vector<KernelTimings>);
FIELD(BenchmarkResult::launches, std::optional<double>);
FIELD(BenchmarkResult::copied_bytes, std::optional<double>);
FIELD(BenchmarkResult::synchronisations, std::optional<double>);
FIELD(BenchmarkResult::allocations, std::optional<double>);
FIELD(BenchmarkResult::allocated_bytes, std::optional<double>);
FIELD(BenchmarkResult::unevenness, Unevenness);
FIELD(BenchmarkResult::core_time, std::optional<CoreTime>);
FIELD(BenchmarkResult::flops_per_second, std::optional<Rate>);
FIELD(BenchmarkResult::bytes_per_second, std::optional<Rate>);
FIELD(BenchmarkResult::items_per_second, std::optional<Rate>);
FIELD(BenchmarkResult::roofline, std::optional<RooflinePoint>);
FIELD(BenchmarkResult::counters, std::map<std::string, std::optional<double>>);
FIELD(BenchmarkResult::devices, std::vector<Device>);
FIELD(BenchmarkResult::diagnostics, std::vector<Diagnostic>);

FIELD(BenchmarkResults::rows, std::vector<BenchmarkResult>);

FIELD(BenchmarkOptions::flops, double);
FIELD(BenchmarkOptions::bytes, double);
FIELD(BenchmarkOptions::items, double);
FIELD(BenchmarkOptions::precision, Resource);
FIELD(BenchmarkOptions::setup, std::function<void()>);
FIELD(BenchmarkOptions::cold_cache, bool);
FIELD(BenchmarkOptions::device, std::string);
FIELD(BenchmarkOptions::min_warmup, std::chrono::milliseconds);
FIELD(BenchmarkOptions::max_warmup, std::chrono::milliseconds);
FIELD(BenchmarkOptions::noise_target, double);
FIELD(BenchmarkOptions::min_time, std::chrono::milliseconds);
FIELD(BenchmarkOptions::max_time, std::chrono::milliseconds);
FIELD(BenchmarkOptions::min_samples, std::uint64_t);
FIELD(BenchmarkOptions::max_samples, std::uint64_t);
FIELD(BenchmarkOptions::evaluations_per_sample, std::uint64_t);
FIELD(BenchmarkOptions::repetitions, std::uint64_t);
FIELD(BenchmarkOptions::timeout, std::optional<std::chrono::milliseconds>);
FIELD(BenchmarkOptions::progress, bool);
FIELD(BenchmarkOptions::recording, Options);

FIELD(SweepValue::value, std::variant<std::int64_t, double, std::string>);

FIELD(SweepAxis::name, std::string);
FIELD(SweepAxis::values, std::vector<SweepValue>);

FIELD(SweepPoint::options, BenchmarkOptions);

FIELD(DiffOptions::fail_over, std::optional<double>);
FIELD(DiffOptions::ignore_under_ns, double);
FIELD(DiffOptions::run_noise, std::optional<double>);
FIELD(DiffOptions::fail_on_launches, bool);
FIELD(DiffOptions::fail_on_bytes, bool);
FIELD(DiffOptions::fail_on_synchronisations, bool);
FIELD(DiffOptions::only, std::vector<std::string>);
FIELD(DiffOptions::ignore, std::vector<std::string>);

FIELD(DiffFigures::runs, std::uint64_t);
FIELD(DiffFigures::samples, std::uint64_t);
FIELD(DiffFigures::median_ns, std::optional<double>);
FIELD(DiffFigures::launches, std::optional<double>);
FIELD(DiffFigures::bytes, std::optional<double>);
FIELD(DiffFigures::synchronisations, std::optional<double>);

FIELD(DiffRow::type, DiffRow::Type);
FIELD(DiffRow::name, std::string);
FIELD(DiffRow::base, std::optional<DiffFigures>);
FIELD(DiffRow::current, std::optional<DiffFigures>);
FIELD(DiffRow::change, std::optional<double>);
FIELD(DiffRow::change_interval, std::optional<std::pair<double, double>>);
FIELD(DiffRow::verdict, std::optional<DiffRow::Verdict>);
FIELD(DiffRow::gate, DiffRow::Gate);
FIELD(DiffRow::note, std::string);

FIELD(Diff::rows, std::vector<DiffRow>);
FIELD(Diff::diagnostics, std::vector<Diagnostic>);
FIELD(Diff::gate, DiffRow::Gate);
FIELD(Diff::options, DiffOptions);
FIELD(Diff::base_devices, std::vector<Device>);
FIELD(Diff::current_devices, std::vector<Device>);

FIELD(PeakOptions::device, std::string);
FIELD(PeakOptions::refresh, bool);
FIELD(PeakOptions::supplied, std::vector<std::pair<Resource, double>>);

FIELD(DevicePeaks::device, Device);
FIELD(DevicePeaks::measured_now, bool);
FIELD(DevicePeaks::diagnostics, std::vector<Diagnostic>);

FIELD(Peaks::devices, std::vector<DevicePeaks>);

FIELD(RangeHandle::value, std::uint64_t);

FIELD(Outcome::truth, Outcome::Truth);
FIELD(Outcome::evidence, std::string);

FIELD(Count::least, std::uint64_t);
FIELD(Count::most, std::uint64_t);

FIELD(ExternalDeviceInfo::name, std::string);
FIELD(ExternalDeviceInfo::driver, std::string);
FIELD(ExternalDeviceInfo::is_cpu, std::optional<bool>);
FIELD(ExternalDeviceInfo::ns_per_tick, double);
FIELD(ExternalDeviceInfo::timestamp_bits, unsigned int);
FIELD(ExternalDeviceInfo::collect, std::function<void()>);

FIELD(ExternalWork::name, std::string_view);
FIELD(ExternalWork::kind, ActivityKind);
FIELD(ExternalWork::queue, std::uint64_t);
FIELD(ExternalWork::bytes, std::optional<std::uint64_t>);
FIELD(ExternalWork::grid, std::optional<Dim3>);
FIELD(ExternalWork::block, std::optional<Dim3>);

FIELD(SelfTest::Check::name, std::string);
FIELD(SelfTest::Check::passed, bool);

FIELD(SelfTest::device, Device);
FIELD(SelfTest::checks, std::vector<SelfTest::Check>);

static_assert(count_from_zero(Status::Code::ok, Status::Code::degraded,
                              Status::Code::already_started, Status::Code::failed));
static_assert(count_from_zero(Resource::fp32, Resource::fp64, Resource::fp16, Resource::tensor,
                              Resource::tensor_tf32, Resource::tensor_fp8, Resource::tensor_fp64,
                              Resource::dram, Resource::l2, Resource::l1));
static_assert(count_from_zero(
    ActivityKind::other, ActivityKind::kernel, ActivityKind::fill, ActivityKind::map,
    ActivityKind::unmap, ActivityKind::copy_htod, ActivityKind::copy_dtoh, ActivityKind::copy_dtod,
    ActivityKind::copy_htoh, ActivityKind::copy_htoa, ActivityKind::copy_atoh,
    ActivityKind::copy_atoa, ActivityKind::copy_atod, ActivityKind::copy_dtoa,
    ActivityKind::copy_ptop, ActivityKind::copy_unknown, ActivityKind::migrate, ActivityKind::free,
    ActivityKind::acquire, ActivityKind::release));
static_assert(count_from_zero(MemoryKind::unknown, MemoryKind::pageable, MemoryKind::pinned,
                              MemoryKind::device, MemoryKind::array, MemoryKind::managed,
                              MemoryKind::host));
static_assert(count_from_zero(Timing::kept, Timing::invalid, Timing::untimed, Timing::pending));
static_assert(count_from_zero(WaitKind::other, WaitKind::host_for_event, WaitKind::host_for_stream,
                              WaitKind::host_for_context, WaitKind::host_for_operation,
                              WaitKind::stream_for_event, WaitKind::barrier));
static_assert(count_from_zero(Cause::host, Cause::api_call, Cause::launch_latency, Cause::queue_gap,
                              Cause::stream_wait, Cause::kernel, Cause::copy, Cause::untraced));
static_assert(count_from_zero(Bound::unknown, Bound::host, Bound::launch, Bound::copy,
                              Bound::kernel));
static_assert(count_from_zero(Severity::info, Severity::warning, Severity::error));
static_assert(count_from_zero(View::summary, View::gpu_trace, View::api_trace, View::scopes,
                              View::ranks, View::critical_path, View::gaps, View::advice,
                              View::roofline, View::top_down, View::counters, View::samples,
                              View::estimate));
static_assert(count_from_zero(Format::table, Format::csv, Format::json));
static_assert(count_from_zero(TimeUnit::automatic, TimeUnit::column, TimeUnit::s, TimeUnit::ms,
                              TimeUnit::us, TimeUnit::ns));
static_assert(count_from_zero(ExportFormat::html, ExportFormat::chrome, ExportFormat::svg));
static_assert(count_from_zero(BenchmarkResult::Status::ok, BenchmarkResult::Status::skipped,
                              BenchmarkResult::Status::not_started, BenchmarkResult::Status::threw,
                              BenchmarkResult::Status::nothing_launched,
                              BenchmarkResult::Status::timed_out,
                              BenchmarkResult::Status::incomplete));
static_assert(count_from_zero(DiffRow::Type::total, DiffRow::Type::scope, DiffRow::Type::benchmark,
                              DiffRow::Type::kernel, DiffRow::Type::transfer));
static_assert(count_from_zero(DiffRow::Verdict::same, DiffRow::Verdict::faster,
                              DiffRow::Verdict::slower, DiffRow::Verdict::cannot_tell,
                              DiffRow::Verdict::added, DiffRow::Verdict::vanished));
static_assert(count_from_zero(DiffRow::Gate::passed, DiffRow::Gate::cannot_tell,
                              DiffRow::Gate::failed));
static_assert(count_from_zero(Outcome::Truth::holds, Outcome::Truth::fails,
                              Outcome::Truth::unknown));

}  // namespace

bool every_function_links() {
  bool all = true;
  FUNCTION(is_memory, bool(Resource));
  OVERLOAD(to_string, const char*(Resource) noexcept);
  OVERLOAD(to_string, const char*(ActivityKind) noexcept);
  OVERLOAD(to_string, const char*(MemoryKind) noexcept);
  OVERLOAD(to_string, const char*(Timing) noexcept);
  OVERLOAD(to_string, const char*(WaitKind) noexcept);
  OVERLOAD(to_string, const char*(Cause) noexcept);
  OVERLOAD(to_string, const char*(Bound) noexcept);
  OVERLOAD(to_string, const char*(BenchmarkResult::Status) noexcept);
  FUNCTION(parse_resource, Resource(std::string_view));
  FUNCTION(Ceiling::per_second, std::optional<double>() const);
  FUNCTION(is_copy, bool(ActivityKind));
  FUNCTION(metrics, std::vector<Metric>(const std::string&));
  FUNCTION(RooflinePoint::demand, const Demand*(Resource) const);
  FUNCTION(SlotBreakdown::share, std::optional<double>(const std::string&) const);
  FUNCTION(parse_view, View(std::string_view));
  FUNCTION(parse_format, Format(std::string_view));
  FUNCTION(parse_time_unit, TimeUnit(std::string_view));
  FUNCTION(Report::text, std::string() const);
  FUNCTION(Report::csv, std::string() const);
  FUNCTION(Report::json, std::string() const);
  FUNCTION(Report::write, void(std::ostream&, Format) const);
  FUNCTION(CriticalPath::segments, std::vector<Segment>() const);
  FUNCTION(Gaps::gaps, std::vector<IdleGap>() const);
  FUNCTION(Profile::load, Profile(const std::string&));
  FUNCTION(Profile::load_totals, Profile(const std::string&));
  FUNCTION(Profile::save, void(const std::string&) const);
  OVERLOAD(Profile::export_to, void(const std::string&, ExportFormat, const ExportOptions&) const);
  OVERLOAD(Profile::export_to, void(std::ostream&, ExportFormat, const ExportOptions&) const);
  FUNCTION(Profile::summary, Summary(const ReportOptions&) const);
  FUNCTION(Profile::trace, Report(const ReportOptions&) const);
  FUNCTION(Profile::gpu_trace, Report(const ReportOptions&) const);
  FUNCTION(Profile::api_trace, Report(const ReportOptions&) const);
  FUNCTION(Profile::scopes, ScopeTree(const ReportOptions&) const);
  FUNCTION(Profile::ranks, Ranks(const ReportOptions&) const);
  FUNCTION(Profile::critical_path, CriticalPath(const ReportOptions&) const);
  FUNCTION(Profile::gaps, Gaps(const ReportOptions&) const);
  FUNCTION(Profile::advice, Advice(const ReportOptions&) const);
  FUNCTION(Profile::roofline, Roofline(const ReportOptions&) const);
  FUNCTION(Profile::top_down, TopDown(const ReportOptions&) const);
  FUNCTION(Profile::counters, Counters(const ReportOptions&) const);
  FUNCTION(Profile::samples, CounterSamples(const ReportOptions&) const);
  FUNCTION(Profile::estimate, Estimate(const ReportOptions&) const);
  FUNCTION(Profile::report, Report(View, const ReportOptions&) const);
  FUNCTION(Profile::what_if, Prediction(const std::vector<Speedup>&, const ReportOptions&) const);
  FUNCTION(Profile::activities, std::vector<Activity>() const);
  FUNCTION(Profile::api_calls, std::vector<ApiCall>() const);
  FUNCTION(Profile::scope_calls, std::vector<ScopeCall>() const);
  FUNCTION(Profile::waits, std::vector<Wait>() const);
  FUNCTION(Profile::allocations, std::vector<Allocation>() const);
  OVERLOAD(Profile::scope, ScopeDetail(std::string_view) const);
  OVERLOAD(Profile::scope, ScopeDetail(const ScopePath&) const);
  OVERLOAD(Profile::scope, ScopeDetail(std::initializer_list<std::string>) const);
  FUNCTION(Profile::devices, std::vector<Device>() const);
  FUNCTION(Profile::clocks, std::vector<Clock>() const);
  FUNCTION(Profile::windows, std::size_t() const noexcept);
  FUNCTION(Profile::duration_ns, std::int64_t() const);
  FUNCTION(Profile::own_cost_ns, std::optional<std::int64_t>() const);
  FUNCTION(Profile::completeness, Completeness() const);
  FUNCTION(Profile::diagnostics, std::vector<Diagnostic>() const);
  FUNCTION(Profile::complete, bool() const);
  FUNCTION(always_on_start, Status(const AlwaysOnOptions&) noexcept);
  FUNCTION(quiet_point, void() noexcept);
  FUNCTION(always_on_snapshot, Profile() noexcept);
  FUNCTION(always_on_stop, Profile() noexcept);
  FUNCTION(timings_of, std::optional<Timings>(std::vector<double>));
  FUNCTION(BenchmarkResult::text, std::string() const);
  FUNCTION(BenchmarkResult::json, std::string() const);
  FUNCTION(BenchmarkResult::save, void(const std::string&) const);
  FUNCTION(BenchmarkResults::text, std::string() const);
  FUNCTION(BenchmarkResults::json, std::string() const);
  FUNCTION(BenchmarkResults::save, void(const std::string&) const);
  FUNCTION(SweepPoint::integer, std::int64_t(const std::string&) const);
  FUNCTION(SweepPoint::number, double(const std::string&) const);
  FUNCTION(SweepPoint::text, std::string(const std::string&) const);
  FUNCTION(SweepPoint::skip, void(std::string));
  FUNCTION(SweepPoint::result, const BenchmarkResult&() const);
  FUNCTION(sweep,
           BenchmarkResults(const std::string&, const std::vector<SweepAxis>&,
                            const std::function<void(SweepPoint&)>&, const BenchmarkOptions&));
  FUNCTION(Diff::exit_status, int() const noexcept);
  FUNCTION(Diff::text, std::string() const);
  FUNCTION(Diff::json, std::string() const);
  FUNCTION(Diff::markdown, std::string() const);
  OVERLOAD(diff, Diff(const Profile&, const Profile&, const DiffOptions&));
  OVERLOAD(diff,
           Diff(const std::vector<Profile>&, const std::vector<Profile>&, const DiffOptions&));
  OVERLOAD(diff, Diff(const BenchmarkResult&, const BenchmarkResult&, const DiffOptions&));
  OVERLOAD(diff, Diff(const BenchmarkResults&, const BenchmarkResults&, const DiffOptions&));
  OVERLOAD(diff, Diff(const std::vector<BenchmarkResults>&, const std::vector<BenchmarkResults>&,
                      const DiffOptions&));
  FUNCTION(diff_files, Diff(const std::string&, const std::string&, const DiffOptions&));
  FUNCTION(Peaks::text, std::string() const);
  FUNCTION(Peaks::json, std::string() const);
  FUNCTION(peaks, Peaks(const PeakOptions&));
  FUNCTION(current_scope, RangeHandle() noexcept);
  FUNCTION(Range::handle, RangeHandle() const noexcept);
  FUNCTION(Range::end, void() noexcept);
  FUNCTION(set_thread_name, void(std::string_view) noexcept);
  FUNCTION(prepare, Status(const Options&) noexcept);
  FUNCTION(profile_start, Status(const Options&) noexcept);
  FUNCTION(profile_stop, Profile() noexcept);
  FUNCTION(snapshot, Profile(std::chrono::milliseconds) noexcept);
  FUNCTION(detach, Status() noexcept);
  FUNCTION(profiling, bool() noexcept);
  FUNCTION(track, void(_cl_event*, std::string_view) noexcept);
  FUNCTION(backends, std::vector<BackendInfo>());
  FUNCTION(version, const char*() noexcept);
  FUNCTION(Subject::name, std::string() const);
  FUNCTION(Predicate::check, Outcome(const Subject&) const);
  FUNCTION(Predicate::description, std::string() const);
  FUNCTION(Predicate::match, bool(const Subject&) const);
  FUNCTION(Predicate::toString, std::string() const);
  FUNCTION(Predicate::DescribeTo, void(std::ostream*) const);
  FUNCTION(Predicate::DescribeNegationTo, void(std::ostream*) const);
  FUNCTION(at_least, Count(std::uint64_t));
  FUNCTION(at_most, Count(std::uint64_t));
  FUNCTION(between, Count(std::uint64_t, std::uint64_t));
  FUNCTION(launches, Predicate(Count, std::string));
  FUNCTION(copies_to_host, Predicate(Count));
  FUNCTION(copies_to_device, Predicate(Count));
  FUNCTION(copies_nothing_to_host, Predicate());
  FUNCTION(copies_bytes, Predicate(Count));
  FUNCTION(synchronises, Predicate(Count));
  FUNCTION(never_synchronises, Predicate());
  FUNCTION(uses_streams, Predicate(Count));
  FUNCTION(allocates, Predicate(Count));
  FUNCTION(has_grid, Predicate(Size, std::string));
  FUNCTION(has_block, Predicate(Size, std::string));
  FUNCTION(takes_under, Predicate(std::chrono::duration<double, std::nano>));
  FUNCTION(is_complete, Predicate());
  FUNCTION(each_call, Predicate(const Predicate&));
  FUNCTION(ExternalSpan::finish, void(std::uint64_t, std::uint64_t) noexcept);
  FUNCTION(ExternalDevice::submit, ExternalSpan(const ExternalWork&) noexcept);
  FUNCTION(ExternalDevice::calibrate, void(std::uint64_t, std::int64_t, std::int64_t) noexcept);
  FUNCTION(SelfTest::passed, bool() const noexcept);
  FUNCTION(self_test, std::vector<SelfTest>());
  return all;
}
