#include "core/capture/preamble.hpp"

#include <algorithm>

#include "core/capture/codec.hpp"

namespace gpuprof::core {
namespace {

constexpr std::size_t max_ranges = 1 << 14;
constexpr std::size_t max_joinable = 1 << 12;
constexpr std::size_t max_distinct = 1 << 12;
constexpr std::size_t max_share_bytes = 1 << 12;
constexpr std::size_t max_depth = max_scope_depth + 1;
constexpr std::size_t block_bytes = std::size_t{32} << 10;

std::string whole(RecordKind kind, std::string_view body) {
  std::string bytes;
  copy_onto(bytes, kind, body);
  return bytes;
}

template <class Sorted>
void keep_newest(Sorted& items, std::size_t count) {
  if (items.size() > count) items.erase(items.begin());
}

}  // namespace

/// One thread's scopes during one block. Most end within it, and those are never copied.
class Preamble::Stack {
 public:
  explicit Stack(std::shared_ptr<const Level> innermost) : copied_(std::move(innermost)) {
    for (const Level* level = copied_.get(); level != nullptr; level = level->outer.get()) ++depth_;
  }

  void push(RecordKind kind, std::string_view body) {
    if (++depth_ <= max_depth) fresh_.emplace_back(kind, body);
  }

  void pop() {
    if (depth_ == 0 || depth_-- > max_depth) return;
    if (fresh_.empty()) {
      copied_ = copied_->outer;
    } else {
      fresh_.pop_back();
    }
  }

  void share(std::string_view body) {
    if (!innermost()) return;
    Level level = *copied_;
    if (level.shares.size() > max_share_bytes) level.shares.clear();
    copy_onto(level.shares, RecordKind::scope_share, body);
    copied_ = std::make_shared<Level>(std::move(level));
  }

  const std::shared_ptr<const Level>& innermost() {
    for (const auto& [kind, body] : fresh_)
      copied_ = std::make_shared<Level>(Level{copied_, whole(kind, body), {}});
    fresh_.clear();
    return copied_;
  }

 private:
  std::shared_ptr<const Level> copied_;
  std::vector<std::pair<RecordKind, std::string_view>> fresh_;
  std::size_t depth_ = 0;
};

void Preamble::define(RecordKind kind, std::string_view body) {
  visit_kind(kind, [&]<class Record>(std::type_identity<Record>) {
    if constexpr (requires { &Record::retention; }) {
      const Retention retention = decode<Record>(body).retention();
      auto& items = newest_[{kind, retention.group}];
      items[retention.order] = whole(kind, body);
      keep_newest(items, retention.limit);
    } else if constexpr (Record::traits.cut == CutRule::repeated) {
      if (distinct_.size() < max_distinct) distinct_.insert(whole(kind, body));
    }
  });
}

void Preamble::note_joinable(RangeId id, OpenRange place) {
  if (place.level) joinable_[id] = std::move(place);
  keep_newest(joinable_, max_joinable);
}

void Preamble::absorb_definitions(std::string_view records) {
  for_each_record(records, [&](RecordKind kind, std::string_view body) { define(kind, body); });
}

void Preamble::absorb(ThreadId thread, std::string_view records, bool with_definitions) {
  auto known = innermost_.extract(thread);
  Stack stack(known ? known.mapped() : nullptr);
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    switch (kind) {
      case RecordKind::scope_begin:
      case RecordKind::named_scope_begin:
      case RecordKind::join_begin: return stack.push(kind, body);
      case RecordKind::scope_end:
      case RecordKind::scope_cut: return stack.pop();
      case RecordKind::scope_share:
        stack.share(body);
        return note_joinable(decode<ScopeShare>(body).range, {thread, stack.innermost()});
      case RecordKind::range_begin: {
        const RangeId id = decode<RangeBegin>(body).range;
        OpenRange range{thread,
                        std::make_shared<Level>(Level{stack.innermost(), whole(kind, body), {}})};
        if (ended_early_.erase(id) != 0) return note_joinable(id, std::move(range));
        ranges_[id] = std::move(range);
        return keep_newest(ranges_, max_ranges);
      }
      case RecordKind::range_end: {
        const RangeId id = decode<RangeEnd>(body).range;
        if (auto range = ranges_.extract(id)) return note_joinable(id, std::move(range.mapped()));
        ended_early_.insert(id);
        return keep_newest(ended_early_, max_ranges);
      }
      case RecordKind::gap: return innermost_.clear();
      default: return with_definitions ? define(kind, body) : void();
    }
  });
  if (const auto& innermost = stack.innermost()) innermost_[thread] = innermost;
}

void Preamble::write_definitions(const Capture::Visit& out) const {
  std::string block;
  const auto add = [&](const std::string& record) {
    if (block.append(record).size() >= block_bytes) out(ThreadId::none, std::exchange(block, {}));
  };
  for (const std::string& record : distinct_) add(record);
  for (const auto& [key, items] : newest_) {
    for (const auto& [order, record] : items) add(record);
  }
  out(ThreadId::none, block);
}

std::size_t Preamble::write_levels(const Capture::Visit& out, ThreadId thread,
                                   const Level* innermost) {
  std::vector<const Level*> levels;
  for (const Level* level = innermost; level != nullptr; level = level->outer.get())
    levels.push_back(level);
  std::ranges::reverse(levels);
  for (const Level* level : levels) out(thread, level->begin + level->shares);
  return levels.size();
}

void Preamble::write_joinable(const Capture::Visit& out, Stamp now) const {
  const Stamp before{raw(now) - 1};
  for (const auto& [id, place] : joinable_) {
    // Without the handles of the scopes around it, which have entries of their own.
    std::string begins;
    std::string ends;
    for (const Level* level = place.level.get(); level != nullptr; level = level->outer.get()) {
      begins.insert(0, level->begin);
      const bool is_range =
          static_cast<RecordKind>(level->begin.front()) == RecordKind::range_begin;
      if (is_range) {
        encode_onto(ends, RangeEnd{before, id});
      } else {
        if (ends.empty()) encode_onto(ends, ScopeShare{id});
        encode_onto(ends, ScopeEnd{{before}});
      }
    }
    out(place.thread, begins + ends);
  }
}

void Preamble::write_open_scopes(const Capture::Visit& out, Stamp now) const {
  // A range needs the scopes in which it began for its path. They end at once.
  const std::string end = encoded(ScopeEnd{{Stamp{raw(now) - 1}}});
  for (const auto& [id, range] : ranges_) {
    for (std::size_t depth = write_levels(out, range.thread, range.level.get()); depth > 1; --depth)
      out(range.thread, end);
  }
  for (const auto& [thread, innermost] : innermost_) write_levels(out, thread, innermost.get());
}

}  // namespace gpuprof::core
