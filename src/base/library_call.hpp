// Keeps gpuprof's work from upsetting thread cancellation, or a program's ThreadSanitizer.
#pragma once

#include <cstddef>

namespace gpuprof::inline base {

/// Hold one wherever a program's thread may sleep or use a file inside gpuprof.
///
/// It puts off cancellation, which would unwind through noexcept functions and abort the program.
/// It also hides the thread's accesses from a program's ThreadSanitizer, which sees our calls of
/// memcpy and malloc but not the atomics that order them.
class LibraryCall {
 public:
  LibraryCall() noexcept;
  LibraryCall(const LibraryCall&) = delete;
  LibraryCall& operator=(const LibraryCall&) = delete;
  ~LibraryCall();

 private:
  int cancel_state_ = 0;
};

// These do nothing unless the program has ThreadSanitizer and gpuprof was built without it.
namespace host_tsan {
void release(void* address) noexcept;
void acquire(void* address) noexcept;
void ignore_range(const void* start, std::size_t size) noexcept;
}  // namespace host_tsan

}  // namespace gpuprof::inline base
