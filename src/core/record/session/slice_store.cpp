
#include "core/capture/split.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::session {
namespace {

using namespace core;

Out into_store(Store& store) {
  return [&store](ThreadId thread, std::string_view records) { store.append(thread, records); };
}

/// Gives a store the part of `held` between the ends that are given, and closes it.
void finish(const Capture& held, std::optional<Stamp> start, const std::optional<Cut>& cut,
            Store& store) {
  Capture inside(Options{}.memory_bytes);
  if (start) core::part_since(held, *start, false, core::into(inside));
  const Capture& rest = start ? inside : held;
  if (cut) {
    store.stopping(cut->time);
    core::part_until(rest, *cut, into_store(store));
  } else {
    rest.for_each_block(into_store(store));
  }
  store.close();
}

}  // namespace

SliceStore::SliceStore(Options options)
    : options_(std::move(options)), store_(make_store(options_)), held_(options_.memory_bytes) {}

void SliceStore::append(ThreadId thread, std::string_view records) {
  if (!past_start_ || !stopping_) passed_.absorb_definitions(records);
  if (!held_) return store_->append(thread, records);
  held_->append(thread, records);
  if (thread != ThreadId::none || stopping_) return;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    if (kind == RecordKind::completion_watermark &&
        decode<CompletionWatermark>(body).time >= start_)
      past_start_ = true;
  });
  if (past_start_) pass_on();
}

void SliceStore::pass_on() {
  core::part_since(*held_, start_, false, into_store(*store_));
  held_.reset();
}

void SliceStore::flush(Stamp now) {
  // Earlier work that is still running must not delay streaming, or let the blocks pile up.
  if (held_ && !stopping_ && HostClock::before(now, std::chrono::milliseconds(200)) > start_) {
    past_start_ = true;
    held_->append_record(Slice{start_});
    pass_on();
  }
  store_->flush(now);
}

void SliceStore::stopping(Stamp time) {
  stopping_ = true;
  store_->stopping(time);
  if (held_) return;
  held_.emplace(options_.memory_bytes);
  passed_.write_definitions(core::into(*held_));
}

void SliceStore::close() {
  if (held_)
    finish(*held_, past_start_ ? std::nullopt : std::optional(start_), std::nullopt, *store_);
  held_.reset();
}

bool SliceStore::full() {
  return store_->full() || (held_ && !held_->spill_error().empty());
}

Store::Contents SliceStore::contents() {
  if (!held_) return store_->contents();
  Options unstreamed = options_;
  unstreamed.stream_to.clear();
  // A snapshot must leave the window's own store as it is.
  return [held = std::make_shared<Capture>(held_->copy()),
          start = past_start_ ? std::nullopt : std::optional(start_),
          store = stopping_ ? store_ : make_store(unstreamed)](const std::optional<Cut>& cut) {
    finish(*held, start, cut, *store);
    return store->contents()(std::nullopt);
  };
}

}  // namespace gpuprof::session
