#pragma once

#include <gpuprof/options.hpp>

#include <limits>

#include "core/capture/preamble.hpp"
#include "core/capture/store.hpp"

namespace gpuprof::session {

/// A window inside a longer recording. Near its start and its stop, blocks also have records from
/// outside it, so it buffers and cuts those. The rest go straight to the window's store.
class SliceStore final : public core::Store {
 public:
  /// Throws Error as make_store does.
  explicit SliceStore(Options options);

  /// Call once it is being given blocks.
  void start(core::Stamp time) { start_ = time; }

  void append(ThreadId thread, std::string_view records) override;
  void flush(core::Stamp now) override;
  void stopping(core::Stamp time) override;
  void close() override;
  bool full() const override;
  Contents contents() override;

 private:
  void pass_on();

  Options options_;
  std::shared_ptr<Store> store_;
  core::Stamp start_{std::numeric_limits<std::int64_t>::max()};
  std::optional<core::Capture> held_;
  core::Preamble passed_;
  bool past_start_ = false;
  bool stopping_ = false;
};

}  // namespace gpuprof::session
