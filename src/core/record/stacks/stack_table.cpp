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

/// Returns the count of unloaded modules, by which stacks with the same addresses differ.
std::uint64_t check_for_unloading() {
  const std::uint64_t count = unloaded_module_count();
  if (count == checked_unload_count) return count;
  const LibraryCall library_call;
  const std::vector<LoadedModule> present = loaded_modules();
  UnwoundModules& all = unwound.get();
  const std::lock_guard lock(all.mutex);
  if (std::erase_if(all.modules,
                    [&](const auto& one) { return std::ranges::count(present, one) == 0; }) != 0)
    retire_fast_unwinder();
  return checked_unload_count = count;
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

StackTable::Slot& StackTable::slot_for(std::uint64_t hash) {
  for (std::size_t index = hash >> 32;; ++index) {
    Slot& slot = slots_[index % (2 * max_stacks)];
    const std::uint64_t found = slot.hash.load(std::memory_order_acquire);
    if (found == hash || found == 0) return slot;
  }
}

std::optional<StackId> StackTable::current() {
  // Clearing these would cost as much as filling them.
  std::array<void*, max_native_depth> native_room;        // NOLINT(*-member-init)
  std::array<PythonFrame, max_python_depth> python_room;  // NOLINT(*-member-init)
  const std::uint64_t unload_count = with_native_ ? check_for_unloading() : 0;
  const auto native = std::span(native_room).first(with_native_ ? unwind(native_room) : 0);
  const auto python = std::span(python_room).first(python_ ? python_->walk(python_room) : 0);
  return intern(native, python, unload_count);
}

std::optional<StackId> StackTable::intern(std::span<void* const> native,
                                          std::span<const PythonFrame> python,
                                          std::uint64_t unload_count) {
  if (native.empty() && python.empty()) return StackId::none;
  std::uint64_t hash = unload_count;
  for (void* address : native) hash = mixed(hash, reinterpret_cast<std::uintptr_t>(address));
  for (const PythonFrame& frame : python) {
    hash = mixed(hash, reinterpret_cast<std::uintptr_t>(frame.code) + frame.offset);
    hash = mixed(hash, python_->fingerprint(frame));
  }
  hash |= 1;
  if (const Slot& known = slot_for(hash); known.hash.load(std::memory_order_acquire) == hash)
    return known.stack;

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
  const std::optional<StackId> stack = define(without_plumbing(native, !python.empty()), python);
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

std::span<void* const> StackTable::without_plumbing(std::span<void* const> native,
                                                    bool has_python) const {
  const auto module_of = [&](void* address) {
    return module_at(reinterpret_cast<std::uintptr_t>(address) - 1);
  };
  const auto first = std::ranges::find_if(native, [&](void* address) {
    const LoadedModule* module = module_of(address);
    return module == nullptr || !is_plumbing(module->path);
  });
  const LoadedModule* interpreter = has_python ? module_at(python_->address()) : nullptr;
  return {first, interpreter != nullptr
                     ? std::ranges::find(first, native.end(), interpreter, module_of)
                     : native.end()};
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
  const PythonLine line = python_->describe(frame);
  return location_of(LocationDef{.function = line.function, .file = line.file, .line = line.line});
}

LocationId StackTable::location_of(LocationDef location) {
  const LocationId next{static_cast<std::uint32_t>(locations_.size() + 1)};
  const auto [entry, added] = locations_.try_emplace(encoded(location), next);
  location.id = entry->second;
  if (added) Journal::note(window_, location);
  return location.id;
}

}  // namespace gpuprof::core
