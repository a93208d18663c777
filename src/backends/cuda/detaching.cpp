// Only cuptiFinalize returns launches to their unprofiled cost. But it waits for running kernels,
// and it destroys the context if another thread is launching a graph. docs/cuda.md has the rules.
#include <algorithm>

#include "backends/cuda/attachment.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {
namespace {

using namespace std::chrono_literals;

constexpr const char* too_old = "automatic detaching needs CUPTI 12.6";
constexpr const char* several_threads =
    "the program has several threads, and one might be launching a graph";

constexpr std::int64_t first_retry_ns = 20'000'000;
constexpr std::int64_t last_retry_ns = 10'000'000'000;

}  // namespace

std::string Attachment::detach_blocker() const {
  if (cupti->version < cupti_version::v12_5) return "finalising a CUPTI before 12.5 can crash";
  if (!kernels.finalising_is_safe())
    return "the first graph was launched at the very moment of a stop";
  return {};
}

std::string Attachment::expected_detach_blocker(bool automatic) {
  if (automatic && !threads_.program_has_one()) return several_threads;
  if (load()) return {};  // attaching will fail too, and report why
  if (automatic && driver->active_devices().size() > 1) return "the program uses several devices";
  if (automatic && cupti->version < cupti_version::v12_6) return too_old;
  return detach_blocker();
}

void Attachment::finalise() {
  cupti->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  subscribed = nullptr;
  watching_waits_ = false;
  cupti->finalize();
  buffers.abandon();
}

std::string Attachment::detach() {
  const std::lock_guard lock(detaching_);
  if (!attached()) return {};
  if (const std::string blocker = detach_blocker(); !blocker.empty())
    return "CUPTI stays attached, since " + blocker + ".";
  if (!executor.wait(10s))
    return "CUPTI stays attached, since another thread is blocked inside CUDA.";
  finalise();
  return {};
}

void Attachment::watch_waits(bool on) {
  if (!attached() || std::exchange(watching_waits_, on) == on) return;
  functions_->set_need(CallbackSwitch::for_detaching, on,
                       {Action::synchronise_event, Action::synchronise_stream,
                        Action::synchronise_context, Action::copy_and_wait});
}

std::string Attachment::detach_later(std::chrono::milliseconds grace) {
  const std::lock_guard lock(detaching_);
  if (!attached()) return {};
  if (std::string blocker = detach_blocker(); !blocker.empty()) return blocker;
  if (cupti->version < cupti_version::v12_6) return too_old;
  const std::int64_t now = monotonic_ns();
  next_try_ns_ =
      now +
      std::chrono::nanoseconds(std::clamp<std::chrono::milliseconds>(grace, 0ms, 87600h)).count();
  retry_ns_ = first_retry_ns;
  watch_waits(true);
  // Listing the threads takes longer than a short window does.
  if (counted_threads_ns_ == 0 || now - counted_threads_ns_ > 1'000'000'000) {
    counted_threads_ns_ = now;
    single_threaded_ = threads_.program_has_one();
  }
  return single_threaded_ ? "" : several_threads;
}

bool Attachment::has_one_context() {
  contexts_listed_ = 0;
  const auto list = [&](CUpti_ActivityKind kind) {
    if (cupti->enable_and_dump(kind) != CUPTI_SUCCESS) return;
    cupti->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti->disable(kind);
  };
  list(CUPTI_ACTIVITY_KIND_CONTEXT);
  if (cupti->version >= cupti_version::v13_2) list(green_context_kind);
  return contexts_listed_.exchange(-1) == 1;
}

// Runs as a call that waited for the device returns. If its thread is the program's only one,
// nothing can be launched meanwhile; if its context is the only one and idle, there is nothing to
// wait for.
void Attachment::try_to_detach() {
  const std::unique_lock lock(detaching_, std::try_to_lock);
  if (!lock || !watching_waits_ || monotonic_ns() < next_try_ns_) return;
  next_try_ns_ = monotonic_ns() + retry_ns_;
  retry_ns_ = std::min(2 * retry_ns_, last_retry_ns);
  if (!may_be_capturing() && executor.idle() && detach_blocker().empty() &&
      threads_.caller_is_alone() && driver->context_is_idle() && has_one_context()) {
    finalise();
  }
}

}  // namespace gpuprof::cuda
