#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/codec.hpp"
#include "core/file.hpp"

namespace gpuprof::core {

/// One window's records, as the blocks that the drain took from the buffer.
class Capture {
 public:
  using Visit = std::function<void(ThreadId, std::string_view)>;

  /// Blocks past `memory_bytes` go to an unlinked temporary file.
  explicit Capture(std::size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  /// If the temporary file fails, the block stays in memory and spill_error says why.
  void append(ThreadId thread, std::string_view records);

  /// The same, but never to the file.
  void append_in_memory(ThreadId thread, std::string_view records);

  template <class Record>
  void append_record(const Record& record) {
    std::string bytes;
    encode_onto(bytes, record);
    append_in_memory(ThreadId::none, bytes);
  }

  const std::string& spill_error() const { return spill_error_; }

  /// In the order of appending. Throws Error if the temporary file cannot be read.
  void for_each_block(const Visit& visit) const;

 private:
  struct Block {
    ThreadId thread;
    std::uint32_t spilled_size;  // 0: the records are in `bytes`
    std::uint64_t offset;
    std::string bytes;
  };

  void spill(ThreadId thread, std::string_view records);

  std::size_t memory_bytes_;
  std::size_t used_bytes_ = 0;
  std::vector<Block> blocks_;
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  std::string spill_error_;
};

using Captures = std::vector<std::shared_ptr<const Capture>>;

}  // namespace gpuprof::core
