#include "backends/rocm/hsa/in_flight.hpp"

namespace gpuprof::rocm::hsa {
namespace {

std::int64_t signal_value(Word signal) {
  return __atomic_load_n(&pointer_in<SignalState>(signal)->value, __ATOMIC_ACQUIRE);
}

Word end_ticks_of(Word signal) {
  return __atomic_load_n(&pointer_in<SignalState>(signal)->end_ticks, __ATOMIC_ACQUIRE);
}

}  // namespace

void InFlight::add(Word signal, Submission submission, std::vector<Word>* spares) {
  // The program has already counted the new work into the signal's value.
  const bool shares_signal = take(signal, 1);
  if (shares_signal && submission.config) {
    writer_.warn("hsa_shared_signal",
                 "Several HSA kernels or copies were under way with one completion signal, which "
                 "keeps only the times of the last.",
                 "Give each its own signal, or give a kernel none.");
  }
  Entry entry{std::move(submission), spares, signal_value(signal), end_ticks_of(signal),
              shares_signal};
  if (!entry.submission.index) succeeds(hsa_system_get_info, system_timestamp, &entry.ticks);
  entries_.emplace(signal, std::move(entry));
}

// The program may have reset the signal's value already, so the times count as evidence too.
std::optional<Times> InFlight::times_of(Word signal, const Entry& entry, std::int64_t done_value) {
  const std::int64_t value = signal_value(signal);
  if (entry.shares_signal && value > done_value) return std::nullopt;
  Times times;
  if (entry.submission.index) {
    if (end_ticks_of(signal) == entry.ticks)
      return value < entry.value ? std::optional(times) : std::nullopt;
    succeeds(hsa_amd_profiling_get_dispatch_time, entry.submission.agent, signal, &times);
    return times;
  }
  succeeds(hsa_amd_profiling_get_async_copy_time, signal, &times);
  const bool has_new_times = times.start >= entry.ticks && times.end >= times.start;
  return value < entry.value || has_new_times ? std::optional(times) : std::nullopt;
}

bool InFlight::take(Word signal, std::int64_t done_value) {
  const auto entry = entries_.extract(signal);
  if (!entry) return false;
  const std::optional<Times> times = times_of(signal, entry.mapped(), done_value);
  writer_.write(entry.mapped().submission, times);
  return !times;
}

void InFlight::release(Word signal) {
  take(signal, 1);
}

void InFlight::write_finished() {
  std::erase_if(entries_, [&](const auto& item) {
    const auto& [signal, entry] = item;
    // The device stamps a signal before it counts it down, and only then is ours free again.
    if (entry.spares != nullptr && signal_value(signal) > 0) return false;
    const std::optional<Times> times = times_of(signal, entry, 0);
    if (!times) return false;
    writer_.write(entry.submission, times);
    if (entry.spares != nullptr) entry.spares->push_back(signal);
    return true;
  });
}

void InFlight::give_up(const std::function<bool(const Submission&)>& chosen) {
  write_finished();
  std::erase_if(entries_, [&](const auto& item) {
    if (!chosen(item.second.submission)) return false;
    writer_.write(item.second.submission, std::nullopt);
    return true;
  });
}

std::vector<const Submission*> InFlight::between(std::uint64_t from, std::uint64_t to) const {
  std::vector<const Submission*> found;
  for (const auto& [signal, entry] : entries_) {
    if (from < entry.submission.correlation && entry.submission.correlation <= to)
      found.push_back(&entry.submission);
  }
  return found;
}

}  // namespace gpuprof::rocm::hsa
