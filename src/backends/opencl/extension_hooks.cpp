// An extension's clEnqueue function has no place in the dispatch table, and a signature that we do
// not know. Its look-up gets a wrapper that counts the calls, so that no command is lost unseen.
#include <utility>

#include "backends/opencl/hook.hpp"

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
  call.end(std::nullopt);
  return result;
}

template <std::size_t... Slots>
constexpr std::array<AnyEnqueue, sizeof...(Slots)> make_wrappers(std::index_sequence<Slots...>) {
  return {counted<Slots>...};
}

void* wrap(void* function, const char* name) {
  static constexpr auto wrappers = make_wrappers(std::make_index_sequence<extensions.size()>{});
  if (function == nullptr || name == nullptr || !std::string_view(name).starts_with("clEnqueue"))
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
    return reinterpret_cast<void*>(wrappers[slot]);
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
