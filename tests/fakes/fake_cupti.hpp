// The controls of a stand-in for libcupti. It keeps the parts of the real one's contract that the
// backend relies on: buffers are lent, a plain flush holds back those from the first unfinished
// record on, and kinds that are off record nothing. A call's callbacks nest as the real ones do,
// and a return that is missed leaves the thread with that call's correlation id for good.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace fake_cupti {

struct Settings {
  std::uint32_t version = 130001;
  CUptiResult subscribe_result = CUPTI_SUCCESS;
  CUpti_ActivityKind refused_kind = CUPTI_ACTIVITY_KIND_INVALID;
  std::int64_t clock_offset_ns = 0;
  int contexts = 1;
  int green_contexts = 0;
  std::string other_subscriber;
  std::map<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>, std::string> call_names;
  // Where threads share the buffers, the real one goes on filling such a buffer.
  bool flush_closes_unfinished = true;
};

/// Forgets all state, as if the process had just started.
void reset(const Settings& settings);

std::uint64_t now();
std::set<CUpti_ActivityKind> enabled_kinds();
bool disabled_kernels();
int calls_since_subscribe_failed();
bool got_dirty_buffer();
std::size_t buffers_held();
bool shares_buffers_among_threads();

/// Stores a record of `size` bytes. Returns its place, or null if its kind is off.
void* emit(const void* record, std::size_t size, bool finished = true);

/// Gives an unfinished kernel its times.
void finish_kernel(void* record, std::uint64_t start, std::uint64_t end);

void drop(std::size_t count);
void fail_fatally(const char* message);

/// Runs the exit handlers while every call into the library would block.
[[noreturn]] void exit_holding_lock(int status);

bool subscribed();
int finalisations();

struct Call {
  CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API;
  CUpti_CallbackId id = 0;
  std::uint32_t correlation = 0;  // a call inside another gets that one's
  const void* parameters = nullptr;
  int result = 0;
  const char* kernel = nullptr;
  std::uintptr_t context = 1;  // its handle, and its id
};

/// Makes the callbacks of a call, if they are on, with `inside` between them.
void make_call(
    const Call& call, const std::function<void()>& inside = [] {});

/// The correlation id that the calling thread's work gets now; 0 outside a traced call.
std::uint32_t current_correlation();

bool is_enabled(CUpti_CallbackDomain domain, CUpti_CallbackId id);

/// How often a callback was disabled between a call's entry and its return.
int missed_returns();

/// Whether a setting was ever used that makes the real CUPTI intercept every call for good.
bool intercepts_every_call();

/// Gives a stream its id. Otherwise the legacy stream is 7, a thread's own 15, and others their
/// handle.
void name_stream(CUstream stream, std::uint32_t id);

void load_module(std::string_view cubin);
void unload_module();
void warn(const char* message);

/// A driver call without a runtime call around it.
void driver_call(CUpti_CallbackId id, const void* parameters = nullptr,
                 std::uint32_t correlation = 0);

/// The same for a launch, with `inside` between its two callbacks.
void launch_call(CUpti_CallbackId id, const char* kernel, std::uint32_t correlation,
                 const std::function<void()>& inside, CUresult result = CUDA_SUCCESS,
                 std::uintptr_t context = 1);
void end_context();

/// A node's handle is its id.
void graph_event(CUpti_CallbackId id, std::uintptr_t node = 0, std::uintptr_t original = 0);

/// While it is set, flushes block, as they do when another thread's cudaFree waits for a kernel.
void block_flushes(bool blocked);

}  // namespace fake_cupti
