// The flight recorder: the latest blocks, and what a reader needs of the ones before them.
#include <deque>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/preamble.hpp"
#include "core/capture/split.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::session {
namespace {

using namespace core;
using namespace std::chrono_literals;

struct Retention {
  std::chrono::nanoseconds length;
  std::optional<Stamp> start;
  std::optional<Stamp> stop;
  std::optional<Stamp> evicted_until;
};

std::shared_ptr<const Capture> recent_part(const std::shared_ptr<const Capture>& held,
                                           const Retention& retention,
                                           const std::optional<Cut>& cut) {
  const Stamp end = cut ? cut->time : retention.stop.value_or(HostClock::now());
  const Stamp wanted = HostClock::before(end, retention.length);
  if (!retention.evicted_until && retention.start >= wanted) return apply_cut(held, cut);

  const Stamp from = std::min(std::max(wanted, retention.evicted_until.value_or(wanted)), end);
  auto part = std::make_shared<Capture>(Options{}.memory_bytes);
  core::part_since(*held, from, true, core::into(*part));
  const Diagnostic diagnostic =
      from == wanted ? Diagnostic{"flight_recorder", Severity::info, "core",
                                  "This is only the latest part of the window.",
                                  "None is needed: Options::keep_last asked for that."}
                     : Diagnostic{"history_shortened", Severity::warning, "core",
                                  "The flight recorder had no room for all of Options::keep_last.",
                                  "Raise Options::memory_bytes."};
  part->append_record(WindowFact{from == wanted ? Fact::start_discarded : Fact::start_overwritten});
  part->append_record(record_of(diagnostic));
  return apply_cut(part, cut);
}

class RecentStore final : public Store {
 public:
  explicit RecentStore(const Options& options)
      : retention_{std::min<std::chrono::milliseconds>(options.keep_last, 87600h)},
        max_bytes_(options.memory_bytes),
        summary_only_(options.summary_only) {}

  void append(ThreadId thread, std::string_view records) override {
    if (records.empty()) return;
    if (thread == ThreadId::none && !retention_.start) {
      for_each_record(records, [&](RecordKind kind, std::string_view body) {
        if (kind == RecordKind::window_start) retention_.start = decode<WindowStart>(body).time;
      });
    }
    blocks_.push_back({thread, {}, std::make_shared<std::string>(records)});
    bytes_ += blocks_.back().cost();
  }

  void flush(Stamp now) override {
    for (auto block = blocks_.rbegin(); block != blocks_.rend() && !block->taken; ++block)
      block->taken = now;
    // The margin is for a snapshot, which ends before it has finished waiting.
    const Stamp too_old =
        HostClock::before(retention_.stop.value_or(now), retention_.length + 500ms);
    for (; !blocks_.empty() && (blocks_.front().taken < too_old || bytes_ > max_bytes_);
         blocks_.pop_front()) {
      const Block& block = blocks_.front();
      evicted_.absorb(block.thread, *block.records);
      retention_.evicted_until = block.taken;
      bytes_ -= block.cost();
    }
  }

  void stopping(Stamp time) override { retention_.stop = time; }

  Contents contents() override {
    auto held = std::make_shared<Capture>(~std::size_t{0});
    if (retention_.evicted_until) {
      evicted_.write_definitions(core::into(*held));
      evicted_.write_open_scopes(core::into(*held), *retention_.evicted_until);
    }
    for (const Block& block : blocks_) held->append_shared(block.thread, block.records);
    return [held, retention = retention_,
            summary_only = summary_only_](const std::optional<Cut>& cut) {
      auto part = recent_part(held, retention, cut);
      return summary_only ? analysis::aggregate_of(*part).to_capture() : part;
    };
  }

 private:
  struct Block {
    ThreadId thread;
    std::optional<Stamp> taken;  // all of its events began earlier
    std::shared_ptr<const std::string> records;

    std::size_t cost() const { return records->size() + 3 * sizeof(Block); }
  };

  Retention retention_;
  std::size_t max_bytes_;
  bool summary_only_;
  std::deque<Block> blocks_;
  std::size_t bytes_ = 0;
  Preamble evicted_;
};

}  // namespace

std::shared_ptr<Store> make_recent_store(const Options& options) {
  return std::make_shared<RecentStore>(options);
}

}  // namespace gpuprof::session
