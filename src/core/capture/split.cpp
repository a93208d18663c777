#include "core/capture/split.hpp"

#include <algorithm>
#include <map>

#include "base/id_map.hpp"
#include "core/capture/clock_map.hpp"
#include "core/capture/preamble.hpp"

namespace gpuprof::core {
namespace {

enum class Purpose { until, since, since_carried, both };

/// Says on which side of a time each record lies.
class Sides {
 public:
  Sides(const Capture& window, Stamp time, Purpose purpose) : time_(time), purpose_(purpose) {
    std::map<ClockId, std::pair<std::vector<ClockPair>, std::uint64_t>> clocks;
    std::vector<std::pair<ClockId, Stamp>> starts;
    // Reserved pages cost nothing until they are written.
    starts.reserve(std::min<std::uint64_t>(window.size() / 8, std::size_t{1} << 21));
    calls_.reserve(starts.capacity());
    window.for_each_block([&](ThreadId, std::string_view records) {
      for_each_record(records, [&](RecordKind kind, std::string_view body) {
        if (kind == RecordKind::call) {
          const auto call = decode<Call>(body);
          if (call.correlation == Correlation::none) return;
          calls_.push_back({{call.source, call.correlation}, call.timing == Timing::kept});
          starts.emplace_back(call.clock, call.start);
        } else if (traits_of(kind).record_class == RecordClass::unknown) {
          has_unknown = true;
        } else {
          dispatch<ClockPair>(kind, body,
                              [&](auto pair) { clocks[pair.clock].first.push_back(pair); });
          dispatch<ClockDef>(kind, body,
                             [&](auto def) { clocks[def.id].second = def.ticks_per_second; });
          dispatch<QueueDef>(kind, body, [&](auto def) { queues_[def.id] = def; });
          dispatch<EarlierCalls>(kind, body,
                                 [&](auto record) { earlier_[record.source] = record; });
        }
      });
    });
    for (auto& [id, clock] : clocks) clocks_[id] = ClockMap(std::move(clock.first), clock.second);
    time_ns_ = clocks_[ClockId::host].place(time);
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      calls_[index].second =
          calls_[index].second && is_later(starts[index].first, starts[index].second);
    }
    // If calls share an id, the one on the earlier side sorts first and decides.
    if (!std::ranges::is_sorted(calls_)) std::ranges::sort(calls_);
  }

  std::int64_t time_ns() const { return time_ns_.value_or(0); }

  /// The ids of the calls on the earlier side, and in the parts before this window.
  std::map<SourceId, EarlierCalls> earlier_calls() const {
    auto ranges = earlier_;
    for (const auto& [key, later] : calls_) {
      if (later) continue;
      const auto& [source, id] = key;
      EarlierCalls& range = ranges.try_emplace(source, EarlierCalls{source, id, id}).first->second;
      range = {source, std::min(range.first, id), std::max(range.last, id)};
    }
    return ranges;
  }

  /// `crossed` is whether the thread has had a later record with the rule `by_thread`.
  bool is_later(RecordKind kind, std::string_view body, bool& crossed) {
    bool later = false;
    visit_kind(kind, [&]<class Record>(std::type_identity<Record>) {
      constexpr CutRule rule = Record::traits.cut;
      if constexpr (rule == CutRule::by_time) {
        later = is_later(decode<Record>(body));
      } else if constexpr (rule == CutRule::by_thread) {
        if constexpr (HasTime<Record>) crossed = crossed || is_later(decode<Record>(body));
        later = crossed;
      } else if constexpr (rule == CutRule::by_call) {
        // The call usually decides. Decoding twice lets the compiler skip the other fields here.
        const auto head = decode<Record>(body);
        const auto side = side_of_call(source_of(head), head.correlation);
        later = side ? *side : is_later_without_call(decode<Record>(body));
      } else if constexpr (rule == CutRule::once) {
        later = purpose_ == Purpose::since || purpose_ == Purpose::since_carried;
      } else {
        later = rule == CutRule::later;
      }
    });
    return later;
  }

  /// Whether the window has records of a kind from a later version.
  bool has_unknown = false;

 private:
  using Key = std::pair<SourceId, Correlation>;

  SourceId source_of(const Operation& operation) { return queues_[operation.queue].source; }
  static SourceId source_of(const auto& record) { return record.source; }

  template <HasTime Record>
  bool is_later(const Record& record) {
    if constexpr (requires { record.clock; }) return is_later(record.clock, time_of(record));
    return time_of(record) >= time_;
  }

  bool is_later(ClockId clock, Stamp stamp) {
    if (clock == ClockId::host) return stamp >= time_;
    const auto placed = clocks_[clock].place(stamp);
    return placed && time_ns_ && *placed >= *time_ns_;
  }

  [[gnu::always_inline]] std::optional<bool> side_of_call(SourceId source,
                                                          Correlation correlation) {
    const Key key(source, correlation);
    // Records mostly come in the order of their calls, so look around the last one first.
    constexpr std::size_t near = 4;
    if (last_found_ > 0 && last_found_ + near < calls_.size() &&
        calls_[last_found_ - 1].first < key && key <= calls_[last_found_ + near].first) {
      while (calls_[last_found_].first < key) ++last_found_;
    } else {
      last_found_ = std::ranges::lower_bound(calls_, std::pair(key, false)) - calls_.begin();
    }
    return last_found_ < calls_.size() && calls_[last_found_].first == key
               ? std::optional(calls_[last_found_].second)
               : std::nullopt;
  }

  /// Whether a call that this window lacks has yet to return, and was not in an earlier part.
  bool is_still_to_come(SourceId source, Correlation correlation) const {
    const auto earlier = earlier_.find(source);
    return earlier == earlier_.end() || correlation > earlier->second.last;
  }

  template <class Record>
  bool is_later_without_call(const Record& record) {
    if constexpr (HasTime<Record>) return is_later(record);
    return purpose_ == Purpose::both && record.correlation != Correlation::none &&
           is_still_to_come(record.source, record.correlation);
  }

  bool is_later_without_call(const Operation& operation) {
    const QueueDef& queue = queues_[operation.queue];
    if (operation.correlation != Correlation::none) {
      if (purpose_ == Purpose::until) return false;
      if (purpose_ == Purpose::both) return is_still_to_come(queue.source, operation.correlation);
    }
    // A flight recorder keeps unfinished work of any age, because it may be the hang being
    // debugged.
    if (operation.timing != Timing::kept)
      return purpose_ == Purpose::since_carried && operation.timing == Timing::pending;
    return is_later(queue.clock, operation.start);
  }

  Stamp time_;
  Purpose purpose_;
  std::optional<std::int64_t> time_ns_;
  IdMap<ClockId, ClockMap> clocks_;
  IdMap<QueueId, QueueDef> queues_;
  std::map<SourceId, EarlierCalls> earlier_;
  std::vector<std::pair<Key, bool>> calls_;  // whether each is later
  std::size_t last_found_ = 0;
};

class Splitter {
 public:
  Splitter(const Capture& window, Stamp time, Purpose purpose)
      : sides(window, time, purpose), window_(window), time_(time), purpose_(purpose) {}

  /// Also builds the later part's preamble, so call it first. `out` may be null.
  void write_earlier(const Out& out) {
    std::map<ThreadId, bool> crossed;
    std::size_t position = 0;
    window_.for_each_block([&](ThreadId thread, std::string_view records) {
      // Most blocks are earlier as a whole, so a copy is made only from the first later record on.
      std::optional<std::string> copy;
      std::size_t whole = 0;
      bool& thread_crossed = crossed[thread];
      for_each_record(records, [&](RecordKind kind, std::string_view body) {
        const bool later = sides.is_later(kind, body, thread_crossed);
        // An unknown kind could belong to either part, so neither gets it, and both say so.
        if (later || traits_of(kind).record_class == RecordClass::unknown) {
          if (!copy) copy.emplace(records.substr(0, whole));
          if (later && !first_later_) first_later_ = position;
        } else if (copy) {
          copy_onto(*copy, kind, body);
        } else {
          whole = static_cast<std::size_t>(body.data() + body.size() - records.data());
        }
      });
      const std::string_view earlier = copy ? std::string_view(*copy) : records.substr(0, whole);
      // From the first later record on, definitions stay in their place among the events.
      if (purpose_ != Purpose::until) preamble_.absorb(thread, earlier, !first_later_);
      if (out) out(thread, earlier);
      ++position;
    });
    if (out && sides.has_unknown) out(ThreadId::none, encoded(unknown_records));
    if (out) out(ThreadId::none, encoded(WindowStop{time_}));
  }

  void write_later(const Out& out) {
    preamble_.write_definitions(out);
    if (sides.has_unknown) out(ThreadId::none, encoded(unknown_records));
    out(ThreadId::none, encoded(WindowStart{time_}));
    if (purpose_ != Purpose::since) {
      out(ThreadId::none, encoded(Continuation{}));
      if (purpose_ == Purpose::both) preamble_.write_joinable(out, time_);
      preamble_.write_open_scopes(out, time_);
    }
    if (purpose_ == Purpose::both) {
      for (const auto& [source, range] : sides.earlier_calls()) out(ThreadId::none, encoded(range));
    }
    std::map<ThreadId, bool> crossed;
    std::size_t position = 0;
    window_.for_each_block([&](ThreadId thread, std::string_view records) {
      if (!first_later_ || position++ < *first_later_) return;
      std::string later;
      bool& thread_crossed = crossed[thread];
      for_each_record(records, [&](RecordKind kind, std::string_view body) {
        const CutRule rule = traits_of(kind).cut;
        if (rule == CutRule::repeated || rule == CutRule::in_place ||
            sides.is_later(kind, body, thread_crossed))
          copy_onto(later, kind, body);
      });
      out(thread, later);
    });
  }

  Sides sides;

 private:
  const Capture& window_;
  Stamp time_;
  Purpose purpose_;
  Preamble preamble_;
  std::optional<std::size_t> first_later_;  // a block's position
};

}  // namespace

void part_until(const Capture& window, const Cut& cut, const Out& out) {
  Splitter(window, cut.time, Purpose::until).write_earlier(out);
  std::string block;
  for_each_record(cut.records, [&](RecordKind kind, std::string_view body) {
    copy_onto(block, kind, body);
    if (block.size() >= std::size_t{1} << 16) out(ThreadId::none, std::exchange(block, {}));
  });
  out(ThreadId::none, block + encoded(WindowEnd{}));
}

void part_since(const Capture& window, Stamp time, bool carried, const Out& out) {
  Splitter splitter(window, time, carried ? Purpose::since_carried : Purpose::since);
  splitter.write_earlier(nullptr);
  splitter.write_later(out);
}

std::int64_t split(const Capture& window, Stamp time, const Out& before, const Out& after) {
  Splitter splitter(window, time, Purpose::both);
  splitter.write_earlier(before);
  before(ThreadId::none, encoded(WindowEnd{}));
  splitter.write_later(after);
  return splitter.sides.time_ns();
}

}  // namespace gpuprof::core
