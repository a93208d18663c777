#include "core/capture/capture.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <cstdlib>

#include "core/capture/capture_layout.hpp"

namespace gpuprof::core {
namespace {

/// False once `visit` has returned false.
bool read_run(const File& file, std::uint64_t offset, std::uint64_t size, const auto& visit) {
  bool goes_on = true;
  std::string loaded;
  for (std::size_t wanted = std::size_t{1} << 18; size != 0 && goes_on;) {
    file.read_at(offset, loaded, std::min<std::uint64_t>(size, wanted));
    const std::size_t used = layout::for_each_framed(loaded, [&](const auto& header, auto body) {
      goes_on = goes_on && visit(ThreadId{header.thread}, body);
    });
    if (used == 0 && (wanted *= 2) > std::size_t{4} * layout::max_block_size)
      throw Error(file.path() + " was changed while a profile still needed it");
    offset += used;
    size -= used;
  }
  return goes_on;
}

}  // namespace

std::string temporary_folder() {
  const char* chosen = secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
}

Capture Capture::copy() const {
  Capture shared(~std::size_t{0});
  shared.append_all(*this);
  return shared;
}

void Capture::append(ThreadId thread, std::string_view records) {
  if (!records.empty() && used_bytes_ + records.size() > memory_bytes_ && spill_error_.empty()) {
    try {
      spill(thread, records);
      return;
    } catch (const Error& error) {
      spill_error_ = error.what();
    }
  }
  append_in_memory(thread, records);
}

void Capture::retry_spill() {
  if (spill_error_.empty()) return;
  Part last = std::move(parts_.back());
  parts_.pop_back();
  try {
    spill(last.thread, *last.bytes);
    used_bytes_ -= last.bytes->size();
    spill_error_.clear();
  } catch (const Error&) {
    parts_.push_back(std::move(last));
  }
}

void Capture::append_in_memory(ThreadId thread, std::string_view records) {
  if (!records.empty()) append_shared(thread, std::make_shared<std::string>(records));
}

void Capture::append_shared(ThreadId thread, std::shared_ptr<const std::string> records) {
  used_bytes_ += records->size() + 2 * sizeof(Part);
  parts_.push_back({thread, std::move(records)});
}

void Capture::append_stored(std::shared_ptr<const File> file, std::uint64_t offset,
                            std::uint64_t size) {
  stored_bytes_ += size;
  if (!parts_.empty() && parts_.back().file == file &&
      parts_.back().offset + parts_.back().size == offset) {
    parts_.back().size += size;
  } else {
    parts_.push_back({{}, nullptr, std::move(file), offset, size});
  }
}

void Capture::spill(ThreadId thread, std::string_view records) {
  // If the program has closed our descriptor, the old file can still be read, but not written.
  if (!file_ || !file_->is_open()) {
    const std::string folder = temporary_folder();
    file_ = std::make_shared<File>(
        File::create_unique(folder + "/gpuprof-", "a temporary file in " + folder, 0600));
    unlink(file_->path().c_str());
    file_->pin();
    file_size_ = 0;
  }
  const layout::BlockHeader header{.marker = layout::block_marker_value,
                                   .thread = raw(thread),
                                   .size = static_cast<std::uint32_t>(records.size())};
  const std::string framed = std::string(header.bytes()).append(records);
  spill_error_.empty() ? file_->write(framed) : file_->rewrite_end(file_size_, framed);
  append_stored(file_, file_size_, framed.size());
  file_size_ += framed.size();
}

void Capture::for_each_block(const Visit& visit) const {
  for_each_block_while([&](ThreadId thread, std::string_view records) {
    visit(thread, records);
    return true;
  });
}

void Capture::for_each_block_while(
    const std::function<bool(ThreadId, std::string_view)>& visit) const {
  for (const Part& part : parts_) {
    if (!(part.file ? read_run(*part.file, part.offset, part.size, visit)
                    : visit(part.thread, *part.bytes)))
      return;
  }
}

std::uint64_t size_of(const Captures& windows) {
  std::uint64_t sum = 0;
  for (const auto& window : windows) sum += window->size();
  return sum;
}

}  // namespace gpuprof::core
