#include "base/library_call.hpp"

#include <pthread.h>

// ThreadSanitizer's runtime has these. In any other process they are null.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);  // reads too
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
[[gnu::weak]] void AnnotateHappensBefore(const char* file, int line, void* address);
[[gnu::weak]] void AnnotateHappensAfter(const char* file, int line, void* address);
[[gnu::weak]] void AnnotateBenignRaceSized(const char* file, int line, const void* start,
                                           std::size_t size, const char* reason);
}

namespace gpuprof::inline base {
namespace {

template <class... Parameters, class... Arguments>
void annotate([[maybe_unused]] void (*function)(const char*, int, Parameters...),
              [[maybe_unused]] Arguments... arguments) {
  // A build with the sanitizer shows it every atomic, and must hide nothing.
#ifndef GPUPROF_SANITIZED
  if (function != nullptr) function("gpuprof", 0, arguments...);
#endif
}

}  // namespace

LibraryCall::LibraryCall() noexcept {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  annotate(AnnotateIgnoreWritesBegin);
}

LibraryCall::~LibraryCall() {
  annotate(AnnotateIgnoreWritesEnd);
  pthread_setcancelstate(cancel_state_, nullptr);
}

void host_tsan::release(void* address) noexcept {
  annotate(AnnotateHappensBefore, address);
}

void host_tsan::acquire(void* address) noexcept {
  annotate(AnnotateHappensAfter, address);
}

void host_tsan::ignore_range(const void* start, std::size_t size) noexcept {
  annotate(AnnotateBenignRaceSized, start, size, "gpuprof's buffer");
}

}  // namespace gpuprof::inline base
