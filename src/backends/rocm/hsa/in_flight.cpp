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
  const bool shares_signal = take(signal);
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

std::optional<Times> InFlight::times_of(Word signal, const Entry& entry, bool is_reused) {
  const std::int64_t value = signal_value(signal);
  const bool is_last_user_done = value <= (is_reused ? 1 : 0);
  if (entry.shares_signal && !is_last_user_done) return std::nullopt;
  Times times;
  if (entry.submission.index) {
    if (end_ticks_of(signal) == entry.ticks)
      return value < entry.value ? std::optional(times) : std::nullopt;
    succeeds(hsa_amd_profiling_get_dispatch_time, entry.submission.agent, signal, &times);
    return times;
  }
  // For an unfinished copy, the runtime would make up times from stamps of 0.
  if (value >= entry.value && !(is_reused && is_last_user_done)) return std::nullopt;
  Word now = 0;
  succeeds(hsa_amd_profiling_get_async_copy_time, signal, &times);
  succeeds(hsa_system_get_info, system_timestamp, &now);
  const Word slack = now - entry.ticks + 1'000'000;  // for the error between the two clocks
  return times.start + slack >= entry.ticks && times.end <= now + slack ? times : Times{};
}

bool InFlight::take(Word signal) {
  const auto entry = entries_.extract(signal);
  if (!entry) return false;
  const std::optional<Times> times = times_of(signal, entry.mapped(), true);
  writer_.write(entry.mapped().submission, times);
  return !times;
}

void InFlight::release(Word signal) {
  take(signal);
}

bool InFlight::try_to_write(Word signal, const Entry& entry) {
  // The device stamps a signal before it counts it down, and only then is ours free again.
  if (entry.spares != nullptr && signal_value(signal) > 0) return false;
  const std::optional<Times> times = times_of(signal, entry, false);
  if (!times) return false;
  writer_.write(entry.submission, times);
  if (entry.spares != nullptr) entry.spares->push_back(signal);
  return true;
}

void InFlight::write_finished() {
  std::erase_if(entries_, [&](const auto& item) { return try_to_write(item.first, item.second); });
}

void InFlight::write_if_finished(Word signal) {
  const auto entry = entries_.find(signal);
  if (entry != entries_.end() && try_to_write(signal, entry->second)) entries_.erase(entry);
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
