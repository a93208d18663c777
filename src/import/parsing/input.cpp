#include "import/parsing/input.hpp"

#include <gpuprof/error.hpp>

#include <iconv.h>

#include <cerrno>
#include <memory>

#include "base/progress_line.hpp"

#ifdef GPUPROF_WITH_ZLIB
#include <zlib.h>
#endif

namespace gpuprof::importing {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 16;
constexpr const char* too_large =
    "holds more than 64 GiB, which is the limit: export a shorter time";

#ifdef GPUPROF_WITH_ZLIB
class Gunzip {
 public:
  Gunzip(const Input& input, Source source) : input_(input), source_(std::move(source)) {
    constexpr int gzip_only = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  void read(std::string& out) {
    const std::size_t before = out.size();
    out.resize(before + piece_bytes);
    stream_.next_out = reinterpret_cast<Bytef*>(&out[before]);
    stream_.avail_out = piece_bytes;
    while (stream_.avail_out == piece_bytes && step()) {
    }
    out.resize(out.size() - stream_.avail_out);
    unpacked_ += out.size() - before;
    constexpr std::uint64_t harmless = std::uint64_t{64} << 20;
    if (unpacked_ > harmless && unpacked_ / max_compression > position()) {
      input_.refuse(
          "unpacks to over 500 times its size, which is the limit: gunzip it first if it is a real "
          "trace");
    }
  }

 private:
  std::uint64_t position() const { return packed_ - stream_.avail_in; }

  /// False at the end. A file may be several members in a row, and may be padded with zeros.
  bool step() {
    if (stream_.avail_in == 0) {
      in_.clear();
      source_(in_);
      packed_ += in_.size();
      stream_.next_in = reinterpret_cast<Bytef*>(in_.data());
      stream_.avail_in = static_cast<uInt>(in_.size());
    }
    for (; between_members_ && stream_.avail_in != 0 && *stream_.next_in == 0; ++stream_.next_in)
      --stream_.avail_in;
    if (between_members_ && stream_.avail_in == 0) return !in_.empty();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    between_members_ = result == Z_STREAM_END;
    if (between_members_) {
      inflateReset(&stream_);
    } else if (result == Z_BUF_ERROR) {
      input_.refuse("is cut short: its gzip data stops at byte " + std::to_string(packed_) +
                    ". Copy it again");
    } else if (result != Z_OK) {
      input_.refuse("is damaged near byte " + std::to_string(position()) + " of its gzip data: " +
                    (stream_.msg != nullptr ? stream_.msg : "it cannot be unpacked"));
    }
    return true;
  }

  const Input& input_;
  Source source_;
  z_stream stream_{};
  std::string in_;
  std::uint64_t packed_ = 0;
  std::uint64_t unpacked_ = 0;
  bool between_members_ = false;
};

Source gunzipped(const Input& input, Source source) {
  return [state = std::make_shared<Gunzip>(input, std::move(source))](std::string& out) {
    state->read(out);
  };
}
#else
Source gunzipped(const Input& input, Source) {
  input.refuse("is compressed, and this gpuprof was built without zlib: run gunzip on it first");
}
#endif

Source from_utf16(const Input& input, Source source) {
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) input.refuse("is in UTF-16: save it as UTF-8");
  return
      [&input, source = std::move(source), converter = std::shared_ptr<void>(opened, iconv_close),
       in = std::string()](std::string& out) mutable {
        for (const std::size_t before = out.size(); out.size() == before;) {
          const std::size_t held = in.size();
          source(in);
          if (in.size() == held && held != 0)
            input.refuse("is cut short inside a UTF-16 character");
          if (in.empty()) return;
          char* from = in.data();
          std::size_t left = in.size();
          std::size_t room = 2 * left;
          out.resize(before + room);
          char* to = &out[before];
          if (iconv(converter.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1) &&
              errno != EINVAL)
            input.refuse("starts as UTF-16 and then is not: save it as UTF-8");
          out.resize(out.size() - room);
          in.erase(0, in.size() - left);
        }
      };
}

}  // namespace

Input::Input(File& file, std::string head)
    : file_(file),
      source_([&file, meter = std::make_shared<ProgressMeter>("reading", file.size().value_or(0))](
                  std::string& out) {
        file.read(out, piece_bytes);
        meter->advance(piece_bytes);
      }),
      bytes_(std::move(head)),
      plain_(file.size().has_value()) {
  if (file.size() > max_content_bytes) refuse(too_large);
  if (peek(2).starts_with("\x1f\x8b")) stack(gunzipped);
  if (peek(2).starts_with("\xff\xfe") || peek(2).starts_with("\xfe\xff")) stack(from_utf16);
  if (peek(3).starts_with("\xef\xbb\xbf")) skip(3);
}

void Input::stack(Source (*decoder)(const Input&, Source)) {
  source_ = decoder(*this, [held = std::exchange(bytes_, {}),
                            rest = std::move(source_)](std::string& out) mutable {
    if (held.empty()) return rest(out);
    out += std::exchange(held, {});
  });
  ended_ = plain_ = false;
}

std::string_view Input::peek(std::size_t size) {
  if (bytes_.size() - start_ < size && !ended_) bytes_.erase(0, std::exchange(start_, 0));
  while (bytes_.size() - start_ < size && !ended_) {
    const std::size_t before = bytes_.size();
    source_(bytes_);
    ended_ = bytes_.size() == before;
    total_ += bytes_.size() - before;
    if (total_ > max_content_bytes) refuse(too_large);
  }
  return std::string_view(bytes_).substr(start_);
}

void Input::refuse(const std::string& cause) const {
  throw Error(name() + " " + cause);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return std::string("\"")
      .append(text.substr(0, longest))
      .append(text.size() > longest ? "...\"" : "\"");
}

}  // namespace gpuprof::importing
