#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "core/capture/stack_records.hpp"
#include "core/record/stacks/native_frames.hpp"
#include "core/record/stacks/python_frames.hpp"

namespace gpuprof::core {

/// One window's distinct stacks. A known one costs a hash and a look-up without a lock. A new one
/// is defined under a lock, through the journal, so that a full buffer cannot lose it.
class StackTable {
 public:
  StackTable(WindowId window, bool with_native, std::optional<PythonInterpreter> python);

  WindowId window() const { return window_; }

  /// The calling thread's PyThreadState; null if it has none, or Python's frames are not wanted.
  const char* python_state() const { return python_ ? python_->thread_state() : nullptr; }

  /// The calling thread's stack: none if it has no frames, and empty if there is no room for it.
  std::optional<StackId> current(const char* python_state);

  /// The stack of these frames, as `current`. Their code must be alive.
  std::optional<StackId> intern(std::span<const PythonFrame> python) {
    return intern(hash_of(python), {}, python);
  }

  const std::optional<PythonInterpreter>& python() const { return python_; }

 private:
  struct Slot {
    std::atomic<std::uint64_t> hash{0};
    StackId stack{};
  };

  std::uint64_t hash_of(std::span<const PythonFrame> python) const;
  /// The native frames that the innermost Python frame has called.
  std::span<void* const> unwind_to_interpreter(std::span<void*> room, std::uint64_t python_hash);
  std::optional<StackId> intern(std::uint64_t hash, std::span<void* const> native,
                                std::span<const PythonFrame> python);
  std::optional<StackId> add(std::uint64_t hash, std::span<void* const> native,
                             std::span<const PythonFrame> python);
  /// The slot with this hash, or the free one where it belongs.
  Slot& slot_for(std::uint64_t hash);
  std::optional<StackId> define(std::span<void* const> native, std::span<const PythonFrame> python);
  /// Null for code that was made at run time.
  const LoadedModule* module_at(std::uintptr_t address) const;
  /// Without the frames of gpuprof and of the driver.
  std::span<void* const> without_plumbing(std::span<void* const> native) const;
  LocationId location_of(std::uintptr_t return_address);
  LocationId location_of(const PythonFrame& frame);
  LocationId location_of(LocationDef location);

  const WindowId window_;
  const bool with_native_;
  const std::optional<PythonInterpreter> python_;
  std::uintptr_t interpreter_start_ = 0;
  std::uintptr_t interpreter_end_ = 0;
  std::vector<Slot> slots_{2 * max_stacks};
  /// How deep the interpreter lay under each Python stack, by its hash. It is only a guess.
  std::array<std::atomic<std::uint8_t>, 1024> interpreter_depths_{};

  std::mutex mutex_;  // for the rest
  std::size_t stack_count_ = 0;
  std::vector<LoadedModule> modules_;
  std::uint64_t listed_at_unload_count_ = 0;
  std::map<std::pair<std::string, std::string>, ModuleId> module_ids_;  // by path and build id
  std::unordered_map<std::string, LocationId> locations_;
  std::unordered_map<std::uint64_t, LocationId> python_locations_;  // by the frame's hash
  std::unordered_map<std::uint64_t, StackId> links_;                // by caller and location
};

}  // namespace gpuprof::core
