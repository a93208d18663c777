// Submissions that have not finished, by their completion signals.
//
// A signal holds the times of the last packet or copy that completed it. So the program's signal
// is read when it has new times, and at the latest before it is used again or destroyed.
#pragma once

#include <functional>
#include <unordered_map>

#include "backends/rocm/hsa/submission.hpp"

namespace gpuprof::rocm::hsa {

class InFlight {
 public:
  explicit InFlight(SubmissionWriter& writer) : writer_(writer) {}

  /// Call before the device can start the work. `spares` gets gpuprof's own signal back afterwards.
  void add(Word signal, Submission submission, std::vector<Word>* spares = nullptr);
  /// The signal is about to be destroyed, or to serve work that is not recorded.
  void release(Word signal);
  void forget(Word signal) { entries_.erase(signal); }

  void write_finished();
  /// For a signal whose value the program is about to change.
  void write_if_finished(Word signal);
  /// For work that will never finish, since its queue or the runtime is going away.
  void give_up(const std::function<bool(const Submission&)>& chosen);
  /// Those of the calls after `from`, and up to `to`.
  std::vector<const Submission*> between(std::uint64_t from, std::uint64_t to) const;

 private:
  struct Entry {
    Submission submission;
    std::vector<Word>* spares = nullptr;
    std::int64_t value = 0;  // of the signal, at the submission
    Word ticks = 0;  // a packet's signal had this end time; for a copy, the time of its submission
    bool shares_signal = false;  // with earlier work, which had not finished
  };

  /// Empty while it is unfinished. `is_reused` if the signal's value counts other work by now.
  static std::optional<Times> times_of(Word signal, const Entry& entry, bool is_reused);
  bool try_to_write(Word signal, const Entry& entry);
  /// Writes the signal's entry, and returns whether it was still unfinished.
  bool take(Word signal);

  SubmissionWriter& writer_;
  std::unordered_map<Word, Entry> entries_;
};

}  // namespace gpuprof::rocm::hsa
