// The recording path of scopes and ranges.
#include "core/record/scopes.hpp"

#include <gpuprof/range.hpp>
#include <gpuprof/work.hpp>

#include "core/record/buffer.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/task_scopes.hpp"

namespace gpuprof {
namespace {

using namespace core;
using detail::Token;

// In a token's depth: the mirror has the scope too. Such a token never takes the fast path.
constexpr Token mirrored = Token{1} << 31;

std::atomic<const Mirror*> mirror{nullptr};
std::atomic<bool> takes_foreign{false};
std::atomic<std::uint32_t> last_range{0};

/// None once a stop has begun, although the buffer stays open for the device's records.
WindowId window_for_scopes() {
  if (has_audience(detail::after_fork)) ProcessListener::notify_use(core::Vendor::none);
  return has_audience(detail::in_window) ? Buffer::window() : WindowId::none;
}

Token mirror_push(std::string_view name) {
  const Mirror* other = Mirror::installed();
  if (other == nullptr) return 0;
  other->push(name);
  return mirrored;
}

const char* keep_text(Writer& writer, std::string_view name) noexcept {
  try {
    if (writer.texts.size() <= writer.depth()) writer.texts.resize(writer.depth() + 1);
    writer.texts[writer.depth()] = name;
    return nullptr;
  } catch (const std::bad_alloc&) {
    return &Writer::joined;  // only a graph's nodes miss it
  }
}

/// Stamps the record and opens a level, or counts its loss.
template <class Record>
Token begin(WindowId window, Record record, const char* literal) {
  constexpr LossCause loss = drop_cause<Record>;
  if (window == WindowId::none) return 0;
  Writer* writer = Buffer::this_writer();
  if (writer == nullptr) {
    Buffer::count_loss(window, loss);
    return 0;
  }
  const Busy busy(*writer);
  if (!Buffer::make_room(*writer, window, size_bound(record) + Writer::end_size)) {
    Buffer::count_loss(window, loss);
    return 0;
  }
  if (writer->depth() == max_scope_depth) {
    Buffer::count_loss(window, loss == LossCause::links ? loss : LossCause::too_deep);
    return 0;
  }
  if constexpr (std::is_same_v<Record, NamedScopeBegin>) literal = keep_text(*writer, record.name);
  record.time = {HostClock::now()};
  return writer->put_begin(record, literal);
}

[[gnu::noinline]] Token begin_literal_slowly(detail::Site& site, const char* name) noexcept {
  TaskScopes::follow();
  const Token shown = mirror_push(name);
  const WindowId window = window_for_scopes();
  if (window == WindowId::none) return shown;
  const StringId id = Buffer::name_id(window, site, name);
  if (id == StringId::none) {
    Buffer::count_loss(window, drop_cause<ScopeBegin>);
    return shown;
  }
  return shown | begin(window, ScopeBegin{{}, {static_cast<std::uint32_t>(id)}}, name);
}

bool is_open(const Writer& writer, std::uint32_t serial, std::uint32_t depth) {
  if (writer.window != Buffer::window() || depth == 0 || depth > writer.depth()) return false;
  const auto& older = writer.older_serials;
  return serial == (depth <= older.size() ? older[depth - 1] : writer.top >> 32);
}

/// The scope need not be the innermost, nor this thread's: the C API and coroutines allow both.
[[gnu::noinline]] void end_slowly(Token token) noexcept {
  if (const Mirror* other = Mirror::installed(); other != nullptr && (token & mirrored) != 0)
    other->pop();
  if ((token &= ~mirrored) == 0) return;
  const auto serial = static_cast<std::uint32_t>(token >> 32);
  const auto depth = static_cast<std::uint32_t>(token);
  Writer* writer = Buffer::window() != WindowId::none ? Buffer::this_writer() : nullptr;
  if (writer == nullptr) return;
  const Busy busy(*writer);
  if (!is_open(*writer, serial, depth)) {
    if (Buffer::is_of_this_window(serial))
      Buffer::count_loss(Buffer::window(), LossCause::unmatched_end);
    return;
  }
  if (!Buffer::make_room(*writer, writer->window, 0)) return;
  const bool innermost = depth == writer->depth();
  while (writer->depth() >= depth) writer->put_end(ScopeEnd{{HostClock::now()}});
  try {
    if (innermost && writer->older_serials.size() < depth) return;
    writer->older_serials.resize(depth - 1, static_cast<std::uint32_t>(writer->top >> 32));
    if (!innermost) writer->top = (std::uint64_t{Buffer::new_serial()} << 32) | writer->depth();
  } catch (const std::bad_alloc&) {
    // The serial stays, so a stale token may end a later scope early.
  }
}

FixedStamp counter_now(const Writer& writer) {
  return {stamp_since(writer.counter_origin, HostClock::counter())};
}

RangeHandle new_handle(WindowId window) {
  std::uint32_t id = 0;
  while (id == 0) id = last_range.fetch_add(1, std::memory_order_relaxed) + 1;
  return {(std::uint64_t{raw(window)} << 32) | id};
}

WindowId window_of(RangeHandle handle) {
  return static_cast<WindowId>(handle.value >> 32);
}

RangeId id_of(RangeHandle handle) {
  return RangeId{static_cast<std::uint32_t>(handle.value)};
}

}  // namespace

std::uint32_t detail::recording_flag = 0;

void core::accept_foreign_scopes(bool accept) {
  takes_foreign = accept;
}

bool core::wants_foreign_scopes() {
  return window_for_scopes() != WindowId::none && takes_foreign.load(std::memory_order_relaxed);
}

void Mirror::install(const Mirror& other) {
  mirror = &other;
  set_audience(detail::for_other_tool, true);
}

const Mirror* Mirror::installed() {
  return mirror.load(std::memory_order_acquire);
}

std::string core::current_scope_path() {
  std::string path;
  const Writer* writer = Buffer::existing_writer();
  if (writer == nullptr || writer->window != Buffer::window()) return path;
  for (std::uint32_t depth = 0; depth < writer->depth(); ++depth) {
    const char* literal = writer->literals[depth];
    if (literal == &Writer::joined) {
      path.clear();
    } else {
      path.append(literal != nullptr ? literal : writer->texts[depth].c_str()).push_back(0);
    }
  }
  return path;
}

// Flattened, like end_scope, because GCC stops inlining once a unity file has grown large.
[[gnu::flatten]] Token detail::begin_literal(Site& site, const char* name) noexcept {
  constexpr std::size_t size = 2 + sizeof(FixedStamp) + sizeof(FixedStringId) + Writer::end_size;
  if (Writer* writer = Buffer::existing_writer(); writer != nullptr && !TaskScopes::are_in_use())
      [[likely]] {
    const Busy busy(*writer);
    const WindowId window = Buffer::window();
    const std::uint64_t key = __atomic_load_n(&site.key, __ATOMIC_ACQUIRE);
    if (window == writer->counter_window.load(std::memory_order_relaxed) &&
        key >> 32 == raw(window) && writer->room >= size && writer->depth() < max_scope_depth)
        [[likely]] {
      return writer->put_begin(ScopeBegin{counter_now(*writer), {static_cast<std::uint32_t>(key)}},
                               name);
    }
  }
  return begin_literal_slowly(site, name);
}

Token detail::begin_named(const char* name, Size size) noexcept {
  TaskScopes::follow();
  std::string storage;
  const Token shown = mirror_push({name, size});
  return shown |
         begin(window_for_scopes(), NamedScopeBegin{{}, fit_name({name, size}, storage)}, nullptr);
}

Token detail::begin_named(const char* name) noexcept {
  const std::string_view text = name != nullptr ? name : "(null)";
  return begin_named(text.data(), text.size());
}

Token core::push_join(RangeHandle range) noexcept {
  return begin(window_of(range), JoinBegin{{}, id_of(range)}, &Writer::joined);
}

Token detail::begin_join(RangeHandle range) noexcept {
  TaskScopes::follow();
  return push_join(range);
}

bool core::is_open_on_this_thread(Token token) noexcept {
  const Writer* writer = Buffer::existing_writer();
  return writer != nullptr && is_open(*writer, static_cast<std::uint32_t>(token >> 32),
                                      static_cast<std::uint32_t>(token));
}

[[gnu::flatten]] void detail::end_scope(Token token) noexcept {
  if (Writer* writer = Buffer::existing_writer()) [[likely]] {
    const Busy busy(*writer);
    if (Buffer::window() == writer->counter_window.load(std::memory_order_relaxed) &&
        token == writer->top && writer->depth() != 0) [[likely]] {
      return writer->put_end(ScopeEnd{counter_now(*writer)});
    }
  }
  end_slowly(token);
}

RangeHandle current_scope() noexcept {
  TaskScopes::follow();
  const WindowId window = Buffer::window();
  const Writer* writer = Buffer::existing_writer();
  if (writer == nullptr || writer->window != window || writer->depth() == 0) return {};
  const RangeHandle handle = new_handle(window);
  return Buffer::append(window, ScopeShare{id_of(handle)}) ? handle : RangeHandle{};
}

void detail::add_work(double flops, double bytes, Resource precision) noexcept {
  TaskScopes::follow();
  const WindowId window = window_for_scopes();
  if (window != WindowId::none)
    Buffer::append(window, ScopeWork{flops, bytes, precision, HostClock::now()});
}

RangeHandle detail::begin_range(std::string_view name) noexcept {
  if (!recording()) return {};
  TaskScopes::follow();
  return open_range(name);
}

RangeHandle core::open_range(std::string_view name) noexcept {
  const WindowId window = window_for_scopes();
  const RangeHandle handle = new_handle(window);
  const Mirror* other = Mirror::installed();
  if (other != nullptr) other->begin_range(handle, name);
  std::string storage;
  if (window != WindowId::none && Buffer::append(window, RangeBegin{HostClock::now(), id_of(handle),
                                                                    fit_name(name, storage)})) {
    return handle;
  }
  return other != nullptr ? handle : RangeHandle{};
}

void detail::end_range(RangeHandle range) noexcept {
  if (const Mirror* other = Mirror::installed(); other != nullptr && range.value != 0)
    other->end_range(range);
  const WindowId window = window_of(range);
  if (window == WindowId::none || window != Buffer::window()) return;
  Buffer::append(window, RangeEnd{HostClock::now(), id_of(range)});
}

}  // namespace gpuprof
