#include "core/inject/run/output.hpp"

#include <gpuprof/error.hpp>

#include "core/capture/capture_file.hpp"
#include "core/inject/run/status_messages.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/session/file_names.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::run {

using namespace core;

namespace {

constexpr DiagnosticRecord interim{
    Severity::warning, "interim", "core",
    "This was saved while the program ran. It was still running, or was killed.",
    "Let the program exit, or stream every record, to get its last moments too."};

bool submits_work(const CallRole& call) {
  return call.launches || call.name.starts_with("clEnqueue");
}

}  // namespace

class Output::WindowStore final : public Store {
 public:
  WindowStore(Output& output, std::shared_ptr<Store> kept)
      : output_(output), kept_(std::move(kept)) {}

  void append(ThreadId thread, std::string_view records) override {
    if (kept_) kept_->append(thread, records);
    const std::lock_guard lock(output_.mutex_);
    if (!output_.has_work_) output_.look_for_work(records);
    if (!kept_) output_.stream_->append(thread, records);
  }

  void flush(Stamp now) override {
    if (kept_) return kept_->flush(now);
    constexpr std::size_t max_held_bytes = std::size_t{16} << 20;
    const std::lock_guard lock(output_.mutex_);
    if (output_.stream_->unwritten_bytes() > max_held_bytes) output_.has_work_ = true;
    if (output_.has_work_) output_.stream_->flush();
  }

  void stopping(Stamp time) override {
    if (kept_) kept_->stopping(time);
  }

  void close() override {
    if (!kept_) return flush({});
    kept_->close();
    output_.keep(kept_->contents()(std::nullopt));
  }

  bool full() override { return kept_ && kept_->full(); }

  Contents contents() override { return kept_->contents(); }

 private:
  Output& output_;
  std::shared_ptr<Store> kept_;  // null if the window is streamed
};

Output::Output(Settings settings, RunIdentity run)
    : settings_(std::move(settings)), run_(std::move(run)) {
  if (settings_.output.empty() && !settings_.prints_events()) settings_.options.summary_only = true;
  if (!settings_.output.empty() && settings_.streams())
    stream_.emplace([this](std::string_view head) { return create(head); });
}

std::shared_ptr<Store> Output::new_window() {
  if (in_memory()) {
    // A report that is printed from memory has no file, and so no run mark, to tell its origin.
    const Fact origin = run_.folder.empty() ? Fact::run_by_environment : Fact::run_by_command;
    std::shared_ptr<Store> store = session::make_store(settings_.options);
    store->append(ThreadId::none, encoded(WindowFact{origin}));
    return std::make_shared<WindowStore>(*this, std::move(store));
  }
  const std::lock_guard lock(mutex_);
  stream_->begin_window();
  if (!std::exchange(wrote_run_mark_, true)) stream_->append(ThreadId::none, run_mark(run_));
  return std::make_shared<WindowStore>(*this, nullptr);
}

void Output::look_for_work(std::string_view records) {
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    // A warning may be why there is no work.
    const bool warns =
        kind == RecordKind::diagnostic && decode<DiagnosticRecord>(body).severity != Severity::info;
    // The work may never finish. A function's role is recorded with its first call.
    const bool submits = kind == RecordKind::call_role && submits_work(decode<CallRole>(body));
    has_calls_ = has_calls_ || kind == RecordKind::call;
    has_work_ = has_work_ || warns || submits || kind == RecordKind::loss ||
                (is_counted(kind) && kind != RecordKind::call);
  });
}

void Output::keep(const std::shared_ptr<const Capture>& window) {
  const std::lock_guard lock(mutex_);
  const auto keep_last = std::chrono::nanoseconds(settings_.options.keep_last).count();
  if (keep_last == 0 && settings_.options.summary_only) {
    analysis::Aggregate more = analysis::aggregate_of(*window);
    if (!aggregate_) {
      aggregate_ = std::move(more);
      return;
    }
    aggregate_->totals.max_scopes = analysis::StreamingAggregator::while_recording.max_scopes;
    aggregate_->add(more);
    aggregate_->totals.limit_values(analysis::StreamingAggregator::while_recording.max_values);
    return;
  }
  const std::int64_t now = monotonic_ns();
  windows_.emplace_back(now, window);
  while (keep_last != 0 && now - windows_.front().first > keep_last) windows_.pop_front();
}

File Output::create(std::string_view head) {
  const std::string wanted = session::expand_file_name(settings_.output);
  File file = create_exclusively(wanted, head, run_, settings_.force_overwrite);
  path_ = file.path();
  post_status(run_.folder, StatusMessage::file, path_);
  return file;
}

std::string Output::save(Captures windows) {
  if (settings_.output.empty() || windows.empty()) return {};
  auto marked = std::make_shared<Capture>(settings_.options.memory_bytes);
  marked->append(ThreadId::none, run_mark(run_));
  marked->append_all(*windows.front());
  windows.front() = marked;
  try {
    std::unique_lock lock(mutex_);
    if (path_.empty()) {
      layout::Framer whole;
      for (std::uint32_t window = 0; window < windows.size(); ++window) {
        windows[window]->for_each_block([&](ThreadId thread, std::string_view records) {
          whole.add(window, raw(thread), records);
        });
      }
      whole.end();
      create(whole.bytes);
      return {};
    }
    const std::string path = path_;
    lock.unlock();
    write_capture_file(path, windows);
  } catch (const Error& error) {
    const std::string cause = error.what();
    const std::string path = this->path();
    if (path.empty()) return cause;
    try {
      // Without the file's name, so that it is shorter than the note that it replaces.
      const std::string message =
          "Later results could not be saved" + cause.substr(cause.rfind(':')) + ".";
      replace_last_diagnostic(path, interim,
                              {Severity::error, "save_failed", "core", message,
                               "Write to a folder with more free space."});
    } catch (const Error&) {
      // The caller reports the first error.
    }
    return cause;
  }
  return {};
}

void Output::save_so_far(const std::shared_ptr<const Capture>& open_window) {
  if (is_special_file(session::expand_file_name(settings_.output))) return;
  Captures windows = kept();
  if (open_window) windows.push_back(open_window);
  if (windows.empty()) return;
  auto last = std::make_shared<Capture>(windows.back()->copy());
  last->append_record(interim);
  windows.back() = last;
  save(std::move(windows));
}

void Output::finish(bool first_process) {
  std::unique_lock lock(mutex_);
  if (!has_work_ && !(first_process && (has_calls_ || run_.folder.empty()))) return;
  if (!std::exchange(has_work_, true)) post_status(run_.folder, StatusMessage::only_calls);
  if (stream_) return wrote_run_mark_ ? stream_->end() : void();
  lock.unlock();
  const std::string cause = save(kept());
  lock.lock();
  if (!cause.empty()) failure_ = "The last results are lost, since gpuprof " + cause + ".";
}

std::string Output::path() const {
  const std::lock_guard lock(mutex_);
  return path_;
}

std::string Output::failure() const {
  const std::lock_guard lock(mutex_);
  return stream_ && stream_->failure() ? stream_->failure()->message : failure_;
}

Captures Output::kept() const {
  const std::lock_guard lock(mutex_);
  Captures windows;
  if (aggregate_) windows.push_back(aggregate_->to_capture());
  for (const auto& [end, window] : windows_) windows.push_back(window);
  return windows;
}

bool Output::has_work() const {
  const std::lock_guard lock(mutex_);
  return has_work_;
}

}  // namespace gpuprof::run
