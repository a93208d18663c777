#include "core/capture.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <cstdlib>

namespace gpuprof::core {

void Capture::append(ThreadId thread, std::string_view records) {
  if (used_bytes_ + records.size() > memory_bytes_ && spill_error_.empty()) {
    try {
      spill(thread, records);
      return;
    } catch (const Error& error) {
      spill_error_ = error.what();
    }
  }
  append_in_memory(thread, records);
}

void Capture::append_in_memory(ThreadId thread, std::string_view records) {
  if (records.empty()) return;
  blocks_.push_back({thread, 0, 0, std::string(records)});
  used_bytes_ += records.size() + sizeof(Block);
}

void Capture::spill(ThreadId thread, std::string_view records) {
  if (!file_) {
    const char* chosen = secure_getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
    file_.emplace(File::create_unique(folder + "/gpuprof-", "a temporary file in " + folder, 0600));
    unlink(file_->path().c_str());
  }
  file_->write(records);
  const std::uint64_t offset = std::exchange(file_size_, file_size_ + records.size());
  blocks_.push_back({thread, static_cast<std::uint32_t>(records.size()), offset, {}});
}

void Capture::for_each_block(const Visit& visit) const {
  std::string loaded;
  for (const Block& block : blocks_) {
    if (block.spilled_size != 0) file_->read_at(block.offset, loaded, block.spilled_size);
    visit(block.thread, block.spilled_size != 0 ? loaded : block.bytes);
  }
}

}  // namespace gpuprof::core
