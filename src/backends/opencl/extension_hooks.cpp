// An extension's functions have no place in the dispatch table, so their look-up gets a wrapper.
// One that makes a queue adds profiling. A clEnqueue function has a signature that we do not know,
// so its wrapper only counts the commands, and none is lost unseen.
#include <utility>

#include "backends/opencl/hook.hpp"
#include "backends/opencl/platforms.hpp"

namespace gpuprof::opencl {
namespace {

// Such functions take only integers and pointers. On x86-64 and aarch64 those go in registers, then
// in stack words that the caller owns, so passing on more words than were given is harmless.
using Word = std::uintptr_t;
using AnyEnqueue = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                            Word, Word, Word, Word);

struct Extension {
  std::atomic<void*> function{nullptr};
  std::atomic<bool> named{false};
  std::array<char, 64> name{};
  detail::Site site{};
};

std::array<Extension, 64> extensions;

template <std::size_t Slot, class... Words>
Word counted(Words... words) {
  Extension& extension = extensions[Slot];
  const auto function = reinterpret_cast<AnyEnqueue>(extension.function.load());
  CallRecord call(Recorder::hook_sink(), extension.site,
                  extension.named ? extension.name.data() : "clEnqueue");
  if (!call.sink()) return function(words...);
  ++Recorder::unseen_commands;
  call.begin();
  const Word result = function(words...);
  // Every extension's clEnqueue function in Khronos's registry returns a cl_int.
  const auto status = static_cast<cl_int>(result);
  call.end(status);
  // A failed call made no command. A later window has a count of its own.
  if (status != CL_SUCCESS && Recorder::hook_sink().window == call.sink().window)
    --Recorder::unseen_commands;
  return result;
}

constexpr const char* create_queue_name = "clCreateCommandQueueWithPropertiesKHR";

template <std::size_t Slot>
cl_command_queue CL_API_CALL profiled(cl_context context, cl_device_id device,
                                      const cl_queue_properties* properties, cl_int* status) {
  Extension& extension = extensions[Slot];
  // No loader has checked the handles.
  QueueCreation call(device != nullptr ? NextTables::of(device) : NextTables::at(0),
                     reinterpret_cast<QueueCreation::Function>(extension.function.load()),
                     extension.site, create_queue_name);
  return create_profiled_queue(call, context, device, properties, status);
}

struct Wrappers {
  AnyEnqueue enqueue;
  QueueCreation::Function create_queue;
};

template <std::size_t... Slots>
constexpr std::array<Wrappers, sizeof...(Slots)> make_wrappers(std::index_sequence<Slots...>) {
  return {Wrappers{counted<Slots>, profiled<Slots>}...};
}

/// The loader's own functions, such as those for OpenGL and EGL, go through the hooked table.
/// Khronos's does not export all of them, so they cannot be found by name.
bool belongs_to_loader(void* function) {
  decltype(&clGetPlatformIDs) exported = nullptr;
  return find_loader().bind(exported, "clGetPlatformIDs") &&
         SharedLibrary::path_of(function) == SharedLibrary::path_of(exported);
}

void* wrap(void* function, const char* name) {
  static constexpr auto wrappers = make_wrappers(std::make_index_sequence<extensions.size()>{});
  if (function == nullptr || name == nullptr) return function;
  const bool enqueues = std::string_view(name).starts_with("clEnqueue");
  if (enqueues ? belongs_to_loader(function) : std::string_view(name) != create_queue_name)
    return function;
  for (std::size_t slot = 0; slot < extensions.size(); ++slot) {
    Extension& extension = extensions[slot];
    void* owner = nullptr;
    if (extension.function.compare_exchange_strong(owner, function)) {
      std::string_view(name).copy(extension.name.data(), extension.name.size() - 1);
      extension.named = true;
    } else if (owner != function) {
      continue;
    }
    return enqueues ? reinterpret_cast<void*>(wrappers[slot].enqueue)
                    : reinterpret_cast<void*>(wrappers[slot].create_queue);
  }
  return function;  // more than all drivers have between them
}

}  // namespace

void hook_extension_lookups(Dispatch& table, std::size_t slot) {
  hook<GPUPROF_CL(clGetExtensionFunctionAddressForPlatform)>(
      table, [](auto& call, cl_platform_id platform, const char* name) {
        return wrap(call(platform, name), name);
      });
  with_route(slot, [&]<class Route>(Route) {
    hook<GPUPROF_CL(clGetExtensionFunctionAddress), Route>(
        table, [](auto& call, const char* name) { return wrap(call(name), name); });
  });
}

}  // namespace gpuprof::opencl
