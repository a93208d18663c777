#include "core/capture/capture_file.hpp"

#include <gpuprof/error.hpp>
#include <gpuprof/options.hpp>

#include <cstring>

#include "base/progress_line.hpp"
#include "base/whole_files.hpp"
#include "core/capture/capture_layout.hpp"

namespace gpuprof::core {
namespace {

using layout::BlockHeader;

/// Look-ahead over a file that may be a pipe.
class Input {
 public:
  Input(ByteSource source, std::string head)
      : source_(std::move(source)), bytes_(std::move(head)) {}

  /// At least `size` bytes, unless the file ends first. Valid until the next peek.
  std::string_view peek(std::size_t size) {
    while (bytes_.size() - start_ < size && !ended_) {
      bytes_.erase(0, std::exchange(start_, 0));
      const std::size_t before = bytes_.size();
      source_(bytes_);
      ended_ = bytes_.size() == before;
    }
    return std::string_view(bytes_).substr(start_);
  }

  void skip(std::size_t size) {
    start_ += size;
    offset_ += size;
  }

  std::uint64_t offset() const { return offset_; }

 private:
  ByteSource source_;
  std::string bytes_;
  std::size_t start_ = 0;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

class Reader {
 public:
  /// `offset` is that of the block's header, if the block lies in the file just as it is given.
  using Visit =
      std::function<void(ThreadId, std::string_view, std::optional<std::uint64_t> offset)>;

  Reader(std::string path, Input input, std::function<void()> begin_window, Visit visit)
      : path_(std::move(path)),
        input_(std::move(input)),
        begin_window_(std::move(begin_window)),
        visit_(std::move(visit)) {}

  void read() {
    // Files that were joined with cat read as one.
    do {
      read_file_header();
      whole_ = read_blocks();
    } while (input_.peek(layout::magic.size()).starts_with(layout::magic) && whole_);
    if (!input_.peek(1).empty()) mark_damage();

    if (!has_window_ && (!whole_ || damage_at_)) {
      throw Error(path_ + " is cut short or damaged: it holds no readable block");
    }
    if (damage_at_) {
      report("file_damaged",
             path_ + " is damaged, first near byte " + std::to_string(*damage_at_) +
                 ". What was stored there is missing and cannot be counted.",
             "Copy or record the file again.");
    }
    if (!whole_) {
      visit_(ThreadId::none, encoded(WindowFact{Fact::end_missing}), {});
      report("file_cut",
             path_ + " ends early, after " + std::to_string(input_.offset()) +
                 " bytes: the program is still running or was killed, or this copy is partial. "
                 "Later and unfinished work is missing and cannot be counted.",
             "Let the program exit, or copy the file again. A multiprocessing.Pool kills its "
             "workers unless you call close and join.");
    }
  }

 private:
  void read_file_header() {
    const std::string_view bytes = input_.peek(layout::file_header_size);
    if (bytes.empty()) throw Error(path_ + " is empty");
    if (bytes.starts_with("\x1f\x8b"))
      throw Error(path_ + " is compressed: run gunzip on it first");
    if (!bytes.starts_with(layout::magic) && bytes.size() >= layout::magic.size() &&
        bytes.substr(0, 16).find("GPUPROF") != std::string_view::npos) {
      throw Error(path_ +
                  " has a damaged header, as after a transfer in text mode: copy it as binary");
    }
    if (!layout::magic.starts_with(bytes.substr(0, layout::magic.size()))) {
      throw Error(path_ +
                  " is not a gpuprof capture: it does not start with the format's signature");
    }
    if (bytes.size() < layout::file_header_size)
      throw Error(path_ + " is cut short inside its header");

    std::uint32_t version = 0;
    std::memcpy(&version, bytes.data() + layout::magic.size(), sizeof version);
    if (version != layout::version) {
      throw Error(path_ + " has format version " + std::to_string(version) +
                  ", and this gpuprof reads version " + std::to_string(layout::version) +
                  ": use a newer gpuprof, unless the file is damaged");
    }
    input_.skip(layout::file_header_size);
  }

  /// False if the end marker never came.
  bool read_blocks() {
    std::uint32_t sequence = 0;
    std::uint32_t window = layout::end_of_file;
    while (const std::optional<BlockHeader> header = next_header()) {
      if (header->sequence != sequence) mark_damage();
      sequence = header->sequence + 1;
      const std::string_view body =
          input_.peek(sizeof *header + header->size).substr(sizeof *header, header->size);
      const bool cut = body.size() < header->size;
      // A truncated block's checksum cannot match, but its valid header shows that it is ours.
      const std::string_view records = cut ? whole_records(body) : body;
      if (!cut && crc32(body) != header->body_crc) {
        mark_damage();
      } else if (header->window != layout::end_of_file && !records.empty()) {
        if (std::exchange(window, header->window) != header->window) begin_window_();
        has_window_ = true;
        visit_(static_cast<ThreadId>(header->thread), records,
               cut ? std::nullopt : std::optional(input_.offset()));
        after_gap_ = false;
      }
      input_.skip(sizeof *header + body.size());
      if (header->window == layout::end_of_file) return true;
    }
    return false;
  }

  static std::string_view whole_records(std::string_view bytes) {
    const char* end = bytes.data();
    for_each_record(bytes,
                    [&](RecordKind, std::string_view body) { end = body.data() + body.size(); });
    return bytes.substr(0, static_cast<std::size_t>(end - bytes.data()));
  }

  /// Moves to the next block that has a valid header.
  std::optional<BlockHeader> next_header() {
    for (;;) {
      const std::string_view bytes = input_.peek(sizeof(BlockHeader));
      if (bytes.size() < sizeof(BlockHeader)) {
        input_.skip(bytes.size());
        return std::nullopt;
      }
      BlockHeader header{};
      std::memcpy(&header, bytes.data(), sizeof header);
      if (header.marker == layout::block_marker_value && header.size <= layout::max_block_size &&
          header.header_crc == header.computed_crc()) {
        return header;
      }
      mark_damage();
      input_.skip(std::min(bytes.find(layout::block_marker, 1),
                           bytes.size() - layout::block_marker.size() + 1));
    }
  }

  void mark_damage() {
    if (!damage_at_) damage_at_ = input_.offset();
    if (!std::exchange(after_gap_, true) && has_window_) visit_(ThreadId::none, encoded(Gap{}), {});
  }

  void report(const char* code, const std::string& message, const char* fix) {
    visit_(ThreadId::none, encoded(DiagnosticRecord{Severity::error, code, "core", message, fix}),
           {});
  }

  std::string path_;
  Input input_;
  std::function<void()> begin_window_;
  Visit visit_;
  bool has_window_ = false;
  std::optional<std::uint64_t> damage_at_;
  bool after_gap_ = false;
  bool whole_ = false;
};

/// A regular file is read only up to its present size, or a fast writer would keep us reading for
/// as long as it runs.
Input input_of(File& file, std::string head) {
  const std::optional<std::uint64_t> size = file.size();
  std::uint64_t left = size.value_or(~std::uint64_t{0});
  left -= std::min<std::uint64_t>(left, head.size());
  const auto meter = std::make_shared<ProgressMeter>("reading", size.value_or(0));
  return {[&file, left, meter](std::string& out) mutable {
            const std::size_t piece_bytes = std::min(left, std::uint64_t{1} << 18);
            file.read(out, piece_bytes);
            left -= piece_bytes;
            meter->advance(piece_bytes);
          },
          std::move(head)};
}

/// With a `stored` file, the captures refer to their blocks there.
Captures read_windows(const std::string& name, Input input,
                      const std::shared_ptr<const File>& stored) {
  std::vector<std::shared_ptr<Capture>> windows;
  std::size_t loaded_bytes = 0;
  const auto add_window = [&] {
    // The windows share one memory limit, but a small window is not worth a temporary file.
    const std::size_t allowance = Options{}.memory_bytes;
    const std::size_t left = allowance - std::min(allowance, loaded_bytes);
    if (!windows.empty()) windows.back()->park_file();
    windows.push_back(std::make_shared<Capture>(std::max(left, allowance / 8)));
  };
  const auto add_block = [&](ThreadId thread, std::string_view records,
                             std::optional<std::uint64_t> offset) {
    if (stored && offset)
      return windows.back()->append_stored(stored, *offset, sizeof(BlockHeader) + records.size());
    windows.back()->append(thread, records);
    loaded_bytes += records.size();
  };
  Reader(name, std::move(input), add_window, add_block).read();
  return {windows.begin(), windows.end()};
}

}  // namespace

void write_capture_file(const std::string& path, const Captures& windows) {
  write_whole_file(path, [&](File& file) {
    layout::Framer framer;
    for (std::uint32_t window = 0; window < windows.size(); ++window) {
      windows[window]->for_each_block([&](ThreadId thread, std::string_view body) {
        framer.add(window, raw(thread), body);
        if (framer.bytes.size() >= std::size_t{1} << 20) {
          file.write(framer.bytes);
          framer.bytes.clear();
        }
      });
    }
    framer.end();
    file.write(framer.bytes);
  });
}

bool starts_a_capture(std::string_view head) {
  return head.substr(0, signature_bytes).find("GPUPROF") != std::string_view::npos ||
         (!head.empty() && layout::magic.starts_with(head));
}

void scan_capture_file(File file, std::string head, const std::function<void()>& begin_window,
                       const Capture::Visit& visit) {
  Reader(file.path(), input_of(file, std::move(head)), begin_window,
         [&](ThreadId thread, std::string_view records, auto) { visit(thread, records); })
      .read();
}

Captures read_capture_file(const std::string& path) {
  return read_capture_file(File::open_to_read(path), {});
}

Captures read_capture_file(File file, std::string head) {
  const auto shared = std::make_shared<File>(std::move(file));
  const bool is_large = shared->size() > Options{}.memory_bytes;
  Captures windows =
      read_windows(shared->path(), input_of(*shared, std::move(head)), is_large ? shared : nullptr);
  if (is_large) {
    shared->pin();
    shared->park();
  }
  return windows;
}

Captures read_capture_bytes(const std::string& name, const ByteSource& source) {
  return read_windows(name, {source, {}}, nullptr);
}

}  // namespace gpuprof::core
