// A window that goes to a file while it is recorded.
#include <gpuprof/error.hpp>

#include <unistd.h>

#include "core/capture/capture_stream.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::session {
namespace {

using namespace core;

/// Creates a new file instead of truncating the old one, which an earlier profile may still read.
File create_stream(const std::string& path, std::string_view head) {
  if (is_special_file(path)) {
    File device = File::open_to_stream(path);
    device.write(head);
    return device;
  }
  if (access(path.c_str(), R_OK) == 0 && !File::open_to_read(path).try_lock()) {
    throw Error("another process is streaming to " + path + "; put %p in the name");
  }
  File file = File::create_beside(path);
  try {
    file.try_lock();
    file.write(head);
    file.move_to(follow_links(path), true);
  } catch (...) {
    unlink(file.path().c_str());
    throw;
  }
  return file;
}

class StreamStore final : public Store {
 public:
  StreamStore(const std::string& path, std::shared_ptr<Store> secondary)
      : stream_([path](std::string_view head) { return create_stream(path, head); }),
        secondary_(std::move(secondary)) {
    // One block, so that the file opens from the first moment.
    stream_.begin_window();
    stream_.append(ThreadId::none, encoded(RunMark{}));
    stream_.flush(true);
    if (!stream_.created()) throw Error(stream_.failure_cause());
  }

  void append(ThreadId thread, std::string_view records) override {
    stream_.append(thread, records);
    if (secondary_) secondary_->append(thread, records);
  }

  void flush(Stamp now) override {
    stream_.flush();
    if (secondary_) secondary_->flush(now);
  }

  void stopping(Stamp time) override {
    if (secondary_) secondary_->stopping(time);
  }

  void close() override {
    stream_.end();
    if (secondary_) secondary_->close();
  }

  bool full() override { return secondary_ && secondary_->full(); }

  Contents contents() override {
    stream_.flush();
    const std::optional<Diagnostic>& failure = stream_.failure();
    if (secondary_) {
      if (failure) secondary_->append(ThreadId::none, encoded(record_of(*failure)));
      return secondary_->contents();
    }
    auto capture = std::make_shared<Capture>(~std::size_t{0});
    stream_.share_window(*capture);
    if (failure) {
      capture->append(ThreadId::none, encoded(Gap{}, record_of(*failure),
                                              Loss{{}, LossCause::not_written, stream_.lost()}));
    }
    return [capture](const std::optional<Cut>& cut) { return apply_cut(capture, cut); };
  }

 private:
  CaptureStream stream_;
  std::shared_ptr<Store> secondary_;
};

}  // namespace

std::shared_ptr<Store> make_stream_store(const std::string& path,
                                         std::shared_ptr<Store> secondary) {
  return std::make_shared<StreamStore>(path, std::move(secondary));
}

}  // namespace gpuprof::session
