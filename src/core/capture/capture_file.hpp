// Captures to and from the .gpuprof file of docs/file-format.md. All calls throw gpuprof::Error.
#pragma once

#include "core/capture/capture.hpp"

namespace gpuprof::core {

/// Replaces a regular file only once the new one is completely written.
void write_capture_file(const std::string& path, const Captures& windows);

inline constexpr std::size_t signature_bytes = 16;
/// Whether a file's first bytes are a capture's, even if it is cut there or was copied as text.
bool starts_a_capture(std::string_view head);

/// Skips what is damaged, and records that in the captures. Those read a large regular file again
/// whenever they need its blocks.
Captures read_capture_file(const std::string& path);
/// The same for a file, perhaps a pipe, whose first bytes have been read already.
Captures read_capture_file(File file, std::string head);

/// Appends some bytes to `out`, or none at the end.
using ByteSource = std::function<void(std::string& out)>;
/// The same for bytes that are unpacked as they are read.
Captures read_capture_bytes(const std::string& name, const ByteSource& source);

/// Streams the file without keeping it. `begin_window` is called before each window's blocks.
void scan_capture_file(File file, std::string head, const std::function<void()>& begin_window,
                       const Capture::Visit& visit);

}  // namespace gpuprof::core
