#include "core/record/session/stores.hpp"

#include "core/capture/split.hpp"
#include "core/record/session/file_names.hpp"

namespace gpuprof::session {
namespace {

using namespace core;

/// Keeps everything: in memory, and past `memory_bytes` in a temporary file.
class WholeStore final : public Store {
 public:
  explicit WholeStore(std::size_t memory_bytes) : capture_(memory_bytes) {}

  void append(ThreadId thread, std::string_view records) override {
    capture_.append(thread, records);
  }
  bool live() const override { return false; }
  void close() override { capture_.park_file(); }

  bool full() override {
    if (capture_.spill_error().empty()) return false;
    spill_error_ = capture_.spill_error();
    capture_.retry_spill();
    return !capture_.spill_error().empty();
  }

  Contents contents() override {
    auto copy = std::make_shared<Capture>(capture_.copy());
    if (!capture_.spill_error().empty()) spill_error_ = capture_.spill_error();
    if (!spill_error_.empty()) {
      copy->append_record(
          record_of({"spill_failed", Severity::info, "core",
                     "The capture outgrew Options::memory_bytes, and gpuprof " + spill_error_ +
                         ". For as long as that lasted, it kept only what the buffer could hold.",
                     "Point TMPDIR at a folder with free space, or raise Options::memory_bytes."}));
    }
    return [copy](const std::optional<Cut>& cut) { return apply_cut(copy, cut); };
  }

 private:
  Capture capture_;
  std::string spill_error_;
};

}  // namespace

std::shared_ptr<const Capture> apply_cut(std::shared_ptr<const Capture> capture,
                                         const std::optional<Cut>& cut) {
  if (!cut) return capture;
  auto kept = std::make_shared<Capture>(Options{}.memory_bytes);
  core::part_until(*capture, *cut, core::into(*kept));
  kept->park_file();
  return kept;
}

Store::Contents TotalsStore::contents() {
  return [copy = std::make_shared<analysis::StreamingAggregator>(aggregator)](
             const std::optional<Cut>& cut) { return std::move(*copy).finish(cut).to_capture(); };
}

std::shared_ptr<Store> make_store(const Options& options) {
  std::shared_ptr<Store> kept = options.keep_last.count() > 0 ? make_recent_store(options)
                                : options.summary_only        ? std::make_shared<TotalsStore>()
                                                              : nullptr;
  if (options.stream_to.empty())
    return kept ? kept : std::make_shared<WholeStore>(options.memory_bytes);
  const std::string path = expand_file_name(absolute_pattern(options.stream_to));
  if (!kept && is_special_file(path)) kept = std::make_shared<WholeStore>(options.memory_bytes);
  return make_stream_store(path, std::move(kept));
}

}  // namespace gpuprof::session
