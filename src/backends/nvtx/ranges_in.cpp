// gpuprof as the program's NVTX tool: its ranges become scopes.
#include <gpuprof/range.hpp>

#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <mutex>
#include <set>
#include <string>

#include "backends/nvtx/nccl_calls.hpp"
#include "base/process_state.hpp"
#include "base/raw.hpp"
#include "base/threads.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::nvtx {
namespace {

/// A domain or a registered string. Null is the default domain.
using Handle = const std::string*;

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

std::string text_of(const wchar_t* text) {
  std::string utf8;
  for (; text != nullptr && *text != 0; ++text) {
    const auto given = std::char_traits<wchar_t>::to_int_type(*text);
    const std::uint32_t code =
        given > 0x10ffff || (given >= 0xd800 && given < 0xe000) ? 0xfffd : given;
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    utf8 += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | (code >> (6 * more)));
    while (more-- > 0) utf8 += static_cast<char>(0x80 | ((code >> (6 * more)) & 0x3f));
  }
  return utf8;
}

std::string text_of(const Attributes* event) {
  if (event == nullptr || event->size < sizeof(Attributes) || event->message == nullptr) return {};
  switch (event->message_type) {
    case Attributes::narrow: return text_of(static_cast<const char*>(event->message));
    case Attributes::wide: return text_of(static_cast<const wchar_t*>(event->message));
    case Attributes::registered: return *static_cast<Handle>(event->message);
    default: return {};
  }
}

template <class Text>
std::string name_of(Handle domain, Text text) {
  std::string name = text_of(text);
  if (name.empty()) name = "(unnamed)";
  return domain != nullptr && !domain->empty() ? *domain + ":" + name : name;
}

struct Texts {
  std::mutex mutex;
  std::set<std::string> all;
};
ProcessState<Texts> texts;

/// Handles last for ever, as NVTX lets programs assume.
template <class Text>
Handle handle_for(Text text) noexcept {
  try {
    const std::lock_guard lock(texts->mutex);
    return &*texts->all.insert(text_of(text)).first;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

template <class Text>
int push_range(Handle domain, Text text) noexcept {
  return core::push_foreign_range(domain, [domain, text] { return name_of(domain, text); });
}

bool is_nccl(Handle domain) {
  return domain != nullptr && *domain == "NCCL";
}

int push_in_domain(Handle domain, const Attributes* event) noexcept {
  if (is_nccl(domain) && event != nullptr && event->size >= sizeof *event) {
    const bool is_named =
        event->message_type == Attributes::registered && event->message != nullptr;
    const bool has_payloads = event->payload_type == Payload::attribute_type &&
                              event->payload != 0 && event->reserved > 0;
    NcclCalls::on_push(is_named ? std::string_view(*static_cast<Handle>(event->message)) : "",
                       {std::bit_cast<const Payload*>(event->payload),
                        has_payloads ? static_cast<std::size_t>(event->reserved) : 0});
  }
  return push_range(domain, event);
}

int pop_in_domain(Handle domain, const Payload* payloads, std::size_t count) noexcept {
  if (is_nccl(domain)) NcclCalls::on_pop({payloads, payloads != nullptr ? count : 0});
  return core::pop_foreign_range(domain);
}

template <class Text>
std::uint64_t start_range(Handle domain, Text text) noexcept {
  try {
    return core::wants_foreign_scopes() ? detail::begin_range(name_of(domain, text)).value : 0;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

template <class Text>
void name_thread(std::uint32_t thread, Text text) noexcept {
  // Programs pass either kind of id, and only the calling thread's can be recognised.
  if (thread != raw(this_thread_id()) && thread != static_cast<std::uint32_t>(pthread_self()))
    return;
  if (const Handle name = handle_for(text)) set_thread_name(*name);
}

class Table {
 public:
  Table(const CallbacksExport& callbacks, Module module) {
    if (callbacks.table_of(module, &table_, &entries_) == 0) entries_ = 0;
  }

  template <class Handler>
  void set(unsigned call, Handler handler) const {
    if (call < entries_ && table_[call] != nullptr)
      *table_[call] = reinterpret_cast<Function>(+handler);
  }

 private:
  FunctionTable table_ = nullptr;
  unsigned entries_ = 0;
};

template <class Text>
void set_plain_calls(const Table& table, CoreCall push_call, CoreCall start_call) {
  table.set(push_call, [](Text text) { return push_range(nullptr, text); });
  table.set(start_call, [](Text text) { return start_range(nullptr, text); });
}

}  // namespace

// NVTX calls this at each module's first annotation. Calls that it leaves alone do nothing.
extern "C" GPUPROF_API int InitializeInjectionNvtx2(GetExport get_export) {
  const auto* callbacks = static_cast<const CallbacksExport*>(get_export(CallbacksExport::id));
  if (callbacks == nullptr) return 0;
  // A forked child starts a new set, since the lock may be held. The old handles stay valid.
  core::run_in_forked_child(core::ForkStep::nvtx_import, [] {
    texts.abandon();
    NcclCalls::abandon_after_fork();
  });

  const Table plain(*callbacks, core_module);
  set_plain_calls<const Attributes*>(plain, push_ex, start_ex);
  set_plain_calls<const char*>(plain, push_a, start_a);
  set_plain_calls<const wchar_t*>(plain, push_w, start_w);
  plain.set(pop, [] { return core::pop_foreign_range(nullptr); });
  plain.set(end, [](std::uint64_t range) { detail::end_range({range}); });
  plain.set(name_thread_a, name_thread<const char*>);
  plain.set(name_thread_w, name_thread<const wchar_t*>);

  const Table domains(*callbacks, domain_module);
  domains.set(domain_push, push_in_domain);
  domains.set(domain_pop, [](Handle domain) { return pop_in_domain(domain, nullptr, 0); });
  domains.set(domain_start, start_range<const Attributes*>);
  domains.set(domain_end, [](Handle, std::uint64_t range) { detail::end_range({range}); });
  domains.set(register_a, [](Handle, const char* text) { return handle_for(text); });
  domains.set(register_w, [](Handle, const wchar_t* text) { return handle_for(text); });
  domains.set(create_domain_a, handle_for<const char*>);
  domains.set(create_domain_w, handle_for<const wchar_t*>);
  return 1;
}

// NCCL pushes a range with the plain API, and pops it with a payload. Only its payloads are read,
// so a range that has its name only in one is unnamed.
extern "C" GPUPROF_API int InitializeInjectionNvtxExtension(const Extension* extension) {
  if (extension->module != Extension::payload_module ||
      extension->compatibility >> 8 != Extension::payload_major_version ||
      extension->segment_count == 0)
    return 1;
  const auto set = [&table = extension->segments[0]](Extension::PayloadCall call, auto handler) {
    if (call < table.slot_count) table.slots[call] = reinterpret_cast<std::intptr_t>(+handler);
  };
  set(Extension::push_payload,
      [](Handle domain, const void*, std::size_t) { return push_range(domain, ""); });
  set(Extension::pop_payload, pop_in_domain);
  set(Extension::register_schema, [](Handle domain, const Schema* schema) -> std::uint64_t {
    if (!is_nccl(domain) || schema == nullptr) return 0;
    NcclCalls::on_schema(*schema);
    return schema->id;
  });
  set(Extension::start_payload,
      [](Handle domain, const void*, std::size_t) { return start_range(domain, ""); });
  set(Extension::end_payload,
      [](Handle, std::uint64_t range, const void*, std::size_t) { detail::end_range({range}); });
  return 1;
}

}  // namespace gpuprof::nvtx
