#include "core/record/stacks/stack_table.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/library_call.hpp"
#include "base/process_state.hpp"
#include "core/record/journal.hpp"

namespace gpuprof::core {
namespace {

/// The modules through which the unwinder has gone, in any window.
struct UnwoundModules {
  std::mutex mutex;
  std::vector<LoadedModule> modules;
};
ProcessState<UnwoundModules> unwound;
std::atomic<std::uint64_t> checked_unload_count{0};

void note_unwound(const LoadedModule& module) {
  UnwoundModules& all = unwound.get();
  const std::lock_guard lock(all.mutex);
  if (std::ranges::count(all.modules, module) == 0) all.modules.push_back(module);
}

[[gnu::noinline]] void note_unloading(std::uint64_t count) {
  const LibraryCall library_call;
  const std::vector<LoadedModule> present = loaded_modules();
  UnwoundModules& all = unwound.get();
  const std::lock_guard lock(all.mutex);
  if (std::erase_if(all.modules,
                    [&](const auto& one) { return std::ranges::count(present, one) == 0; }) != 0)
    retire_fast_unwinder();
  checked_unload_count = count;
}

/// Returns the count of unloaded modules, by which stacks with the same addresses differ.
std::uint64_t check_for_unloading() {
  const std::uint64_t count = unloaded_module_count();
  if (count != checked_unload_count) note_unloading(count);
  return count;
}

std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9e37'79b9'7f4a'7c15;
}

bool is_plumbing(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(std::array{"libgpuprof", "libunwind", "libcupti", "libcuda.so",
                                        "libOpenCL", "libtsan", "libasan"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

StackTable::StackTable(WindowId window, bool with_native, std::optional<PythonInterpreter> python)
    : window_(window), with_native_(with_native), python_(python) {
  if (!with_native || !python) return;
  listed_at_unload_count_ = checked_unload_count;
  modules_ = loaded_modules();
  if (const LoadedModule* interpreter = module_at(python->address())) {
    interpreter_start_ = interpreter->start;
    interpreter_end_ = interpreter->end;
  }
}

StackTable::Slot& StackTable::slot_for(std::uint64_t hash) {
  for (std::size_t index = hash >> 32;; ++index) {
    Slot& slot = slots_[index % (2 * max_stacks)];
    const std::uint64_t found = slot.hash.load(std::memory_order_acquire);
    if (found == hash || found == 0) return slot;
  }
}

std::uint64_t StackTable::hash_of(std::span<const PythonFrame> python) const {
  std::uint64_t hash = 0;
  for (const PythonFrame& frame : python) {
    hash = mixed(hash, reinterpret_cast<std::uintptr_t>(frame.code) + frame.offset);
    hash = mixed(hash, python_->fingerprint(frame));
  }
  return hash;
}

// Most of a Python program's native frames are the interpreter's, and unwinding them would be most
// of the cost. The unwinder can only be given a depth, so it gets the one that sufficed before.
std::span<void* const> StackTable::unwind_to_interpreter(std::span<void*> room,
                                                         std::uint64_t python_hash) {
  const auto is_interpreters = [this](void* frame) {
    const auto address = reinterpret_cast<std::uintptr_t>(frame);
    return address >= interpreter_start_ && address < interpreter_end_;
  };
  std::atomic<std::uint8_t>& guess =
      interpreter_depths_[(python_hash >> 32) % interpreter_depths_.size()];
  // One call serves both tries, because its return address is part of the stack's hash.
  for (std::size_t depth = guess.load(std::memory_order_relaxed);; depth = 0) {
    const auto frames = room.first(unwind(depth != 0 ? room.first(depth) : room));
    const auto end = std::ranges::find_if(frames, is_interpreters);
    const std::size_t needed = end != frames.end() ? end - frames.begin() + 1 : 0;
    if (depth == 0) guess.store(static_cast<std::uint8_t>(needed), std::memory_order_relaxed);
    if (depth == 0 || needed != 0) return {frames.begin(), end};
  }
}

std::optional<StackId> StackTable::current(const char* python_state) {
  // Clearing these would cost as much as filling them.
  std::array<void*, max_native_depth> native_room;        // NOLINT(*-member-init)
  std::array<PythonFrame, max_python_depth> python_room;  // NOLINT(*-member-init)
  const auto python =
      std::span(python_room)
          .first(python_state != nullptr ? python_->walk(python_state, python_room) : 0);
  std::uint64_t hash = hash_of(python);
  if (!with_native_) return intern(hash, {}, python);

  const std::uint64_t unload_count = check_for_unloading();
  const std::span<void* const> native = python.empty()
                                            ? std::span(native_room).first(unwind(native_room))
                                            : unwind_to_interpreter(native_room, hash);
  hash = mixed(hash, unload_count);
  for (void* address : native) hash = mixed(hash, reinterpret_cast<std::uintptr_t>(address));
  return intern(hash, native, python);
}

std::optional<StackId> StackTable::intern(std::uint64_t hash, std::span<void* const> native,
                                          std::span<const PythonFrame> python) {
  if (native.empty() && python.empty()) return StackId::none;
  hash |= 1;
  if (const Slot& known = slot_for(hash); known.hash.load(std::memory_order_acquire) == hash)
    return known.stack;
  return add(hash, native, python);
}

[[gnu::noinline]] std::optional<StackId> StackTable::add(std::uint64_t hash,
                                                         std::span<void* const> native,
                                                         std::span<const PythonFrame> python) {
  const LibraryCall library_call;
  const auto is_unknown = [&](void* address) {
    return module_at(reinterpret_cast<std::uintptr_t>(address) - 1) == nullptr;
  };
  std::unique_lock lock(mutex_);
  if (!native.empty() && (listed_at_unload_count_ != checked_unload_count ||
                          std::ranges::any_of(native, is_unknown))) {
    // Without our lock: a thread that holds the loader's may be about to ask for it.
    lock.unlock();
    const std::uint64_t count_before = checked_unload_count;
    std::vector<LoadedModule> modules = loaded_modules();
    lock.lock();
    modules_ = std::move(modules);
    listed_at_unload_count_ = count_before;
  }
  const LoadedModule* last = nullptr;
  for (void* address : native) {
    const LoadedModule* module = module_at(reinterpret_cast<std::uintptr_t>(address) - 1);
    if (module != nullptr && std::exchange(last, module) != module) note_unwound(*module);
  }
  Slot& slot = slot_for(hash);
  if (slot.hash == hash) return slot.stack;
  if (stack_count_ == max_stacks) return std::nullopt;
  const std::optional<StackId> stack = define(without_plumbing(native), python);
  if (!stack) return std::nullopt;
  ++stack_count_;
  slot.stack = *stack;
  slot.hash.store(hash, std::memory_order_release);
  return stack;
}

const LoadedModule* StackTable::module_at(std::uintptr_t address) const {
  const auto next = std::ranges::upper_bound(modules_, address, {}, &LoadedModule::start);
  return next != modules_.begin() && address < (next - 1)->end ? &*(next - 1) : nullptr;
}

std::span<void* const> StackTable::without_plumbing(std::span<void* const> native) const {
  const auto is_kept = [&](void* address) {
    const LoadedModule* module = module_at(reinterpret_cast<std::uintptr_t>(address) - 1);
    return module == nullptr || !is_plumbing(module->path);
  };
  return {std::ranges::find_if(native, is_kept), native.end()};
}

std::optional<StackId> StackTable::define(std::span<void* const> native,
                                          std::span<const PythonFrame> python) {
  const std::size_t depth = native.size() + python.size();
  if (locations_.size() + depth > max_locations || links_.size() + depth > max_stack_links)
    return std::nullopt;
  StackId stack{};
  const auto descend = [&](LocationId location) {
    const StackId next{static_cast<std::uint32_t>(links_.size() + 1)};
    const auto [link, added] =
        links_.try_emplace(std::uint64_t{raw(stack)} << 32 | raw(location), next);
    if (added) Journal::note(window_, StackDef{next, stack, location});
    stack = link->second;
  };
  for (std::size_t index = python.size(); index-- > 0;) descend(location_of(python[index]));
  for (std::size_t index = native.size(); index-- > 0;)
    descend(location_of(reinterpret_cast<std::uintptr_t>(native[index])));
  return stack;
}

LocationId StackTable::location_of(std::uintptr_t return_address) {
  // The call is the instruction before, and may be on another line than the one after it.
  const std::uintptr_t address = return_address - 1;
  const LoadedModule* module = module_at(address);
  if (module == nullptr) return location_of(LocationDef{.address = address});
  const ModuleId next{static_cast<std::uint32_t>(module_ids_.size() + 1)};
  const auto [entry, added] = module_ids_.try_emplace({module->path, module->build_id}, next);
  if (added) Journal::note(window_, ModuleDef{next, module->path, module->build_id});
  return location_of(LocationDef{.module = entry->second, .address = address - module->bias});
}

LocationId StackTable::location_of(const PythonFrame& frame) {
  // Finding a line takes microseconds, and most frames of a new stack are not new.
  if (python_locations_.size() == max_locations) python_locations_.clear();
  LocationId& known = python_locations_[hash_of({&frame, 1})];
  if (known != LocationId{}) return known;
  const PythonLine line = python_->describe(frame);
  return known = location_of(
             LocationDef{.function = line.function, .file = line.file, .line = line.line});
}

LocationId StackTable::location_of(LocationDef location) {
  const LocationId next{static_cast<std::uint32_t>(locations_.size() + 1)};
  const auto [entry, added] = locations_.try_emplace(encoded(location), next);
  location.id = entry->second;
  if (added) Journal::note(window_, location);
  return location.id;
}

}  // namespace gpuprof::core
