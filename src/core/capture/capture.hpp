#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "core/capture/codec.hpp"

namespace gpuprof::core {

/// One window's records, as the blocks that the drain took from the buffer.
class Capture {
 public:
  using Visit = std::function<void(ThreadId, std::string_view)>;

  /// Blocks past `memory_bytes` go to an unlinked temporary file.
  explicit Capture(std::size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  Capture(Capture&&) = default;
  Capture& operator=(Capture&&) = default;

  /// Shares the blocks so far. What is then appended to the copy stays in memory.
  Capture copy() const;

  /// If the temporary file fails, the block stays in memory and spill_error says why.
  void append(ThreadId thread, std::string_view records);

  /// Like append, but never spills to the file.
  void append_in_memory(ThreadId thread, std::string_view records);

  template <class Record>
  void append_record(const Record& record) {
    append_in_memory(ThreadId::none, encoded(record));
  }

  void append_shared(ThreadId thread, std::shared_ptr<const std::string> records);

  /// Shares all the other's blocks.
  void append_all(const Capture& other) {
    parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
    stored_bytes_ += other.size();
  }

  /// Adds blocks that lie in a file, each with its header.
  void append_stored(std::shared_ptr<const File> file, std::uint64_t offset, std::uint64_t size);

  /// In bytes, in memory and in files together.
  std::uint64_t size() const { return used_bytes_ + stored_bytes_; }

  const std::string& spill_error() const { return spill_error_; }

  /// Tries again to write the block at which the temporary file failed. Success clears the error.
  void retry_spill();

  /// Call this after the last append, if the capture or a copy may live long. See File::park.
  void park_file() const {
    if (file_) file_->park();
  }

  /// In the order of appending. Throws Error if the temporary file cannot be read.
  void for_each_block(const Visit& visit) const;

  /// The same until `visit` returns false.
  void for_each_block_while(const std::function<bool(ThreadId, std::string_view)>& visit) const;

  /// Calls handle(record) for each of the Records.
  template <class... Records, class Handle>
  void for_each(Handle&& handle) const {
    for_each_block([&](ThreadId, auto records) { core::for_each<Records...>(records, handle); });
  }

  /// For a stretch that was cut from a long window: what to add to CLOCK_MONOTONIC to get the times
  /// of the whole profile. It is never stored.
  std::optional<std::int64_t> shift_ns;

 private:
  /// One block in memory, or a run of them in a file, so that memory does not grow with the file.
  struct Part {
    ThreadId thread{};
    std::shared_ptr<const std::string> bytes;
    std::shared_ptr<const File> file;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  void spill(ThreadId thread, std::string_view records);

  std::size_t memory_bytes_;
  std::size_t used_bytes_ = 0;
  std::vector<Part> parts_;
  std::shared_ptr<File> file_;
  std::uint64_t file_size_ = 0;
  std::uint64_t stored_bytes_ = 0;
  std::string spill_error_;
};

/// The folder that TMPDIR names, or /tmp.
std::string temporary_folder();

using Captures = std::vector<std::shared_ptr<const Capture>>;

std::uint64_t size_of(const Captures& windows);

}  // namespace gpuprof::core
