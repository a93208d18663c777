#include "backends/nvtx/nccl_calls.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "base/process_state.hpp"
#include "core/capture/record_table.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::nvtx {
namespace {

using core::Collective;
using core::CollectiveKind;

// NCCL numbers its schemas from here on, and has never changed a number's meaning.
constexpr std::uint64_t first_schema = std::uint64_t{1} << 24;
enum SchemaNumber : std::uint64_t {
  init_rank = 0,
  init_all = 1,
  init_config = 11,
  init_scalable = 12,
  split = 13,
  grow = 20,
  schema_count = 21
};

CollectiveKind kind_of_schema(std::uint64_t number) {
  switch (number) {
    case 4: return CollectiveKind::all_gather;
    case 5: return CollectiveKind::all_reduce;
    case 6: return CollectiveKind::broadcast;
    case 7: return CollectiveKind::reduce_scatter;
    case 8: return CollectiveKind::reduce;
    case 9: return CollectiveKind::send;
    case 10: return CollectiveKind::receive;
    case 16: return CollectiveKind::all_to_all;
    case 17: return CollectiveKind::gather;
    case 18: return CollectiveKind::scatter;
    default: return CollectiveKind::unknown;
  }
}

// The layouts differ between versions, so fields are found by their names.
enum FieldIndex : std::size_t {
  communicator_field,
  bytes_field,
  peer_field,
  ranks_field,
  rank_field,
  devices_field,
  key_field
};
constexpr std::array<std::string_view, 7> field_names{"NCCL communicator ID",
                                                      "Message size [bytes]",
                                                      "Peer rank",
                                                      "No. of ranks",
                                                      "Rank",
                                                      "No. of devices",
                                                      "Key"};

struct FieldPlace {
  std::size_t offset = 0;
  std::size_t size = 0;  // 0 if the schema lacks the field
};
using Layout = std::array<FieldPlace, field_names.size()>;

struct Communicator {
  core::MaybeCount ranks;
  core::MaybeCount rank;
  core::MaybeCount rank_order;
  std::uint64_t local_ranks = 0;  // how many of them this process drives
  /// The calls so far, of collectives and of the transfers with each peer in each direction.
  std::map<std::pair<CollectiveKind, core::MaybeCount>, std::uint64_t> calls;
};

constexpr std::size_t max_communicators = 4096;
constexpr std::size_t max_calls_in_group = std::size_t{1} << 16;

struct Communicators {
  std::mutex mutex;
  std::array<Layout, schema_count> layouts{};
  std::map<std::uint64_t, Communicator> by_hash;
};
ProcessState<Communicators> communicators;

/// A group launches nothing until its outermost end, and then a kernel for each communicator.
struct ThreadCalls {
  int group_depth = 0;
  std::vector<std::pair<Collective, std::uint64_t>> waiting;  // each with its local ranks
  std::uint64_t batches_taken = 0;                            // of the first waiting communicator
  std::vector<Collective> launched;                           // those of the latest kernel
  core::Correlation latest_launch{};
  bool node_follows_launch = false;

  /// More kernels than communicators mean that NCCL has spread the last one's work over several.
  void take_next_batch() {
    if (waiting.empty()) return;
    launched.clear();
    const auto [first, local_ranks] = waiting.front();
    const auto is_same = [hash = first.communicator](const auto& one) {
      return one.first.communicator == hash;
    };
    // Where one thread drives several ranks, each has its own kernel and an equal part of the
    // calls.
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(waiting, is_same));
    const std::uint64_t wanted = std::max<std::uint64_t>(
        count / (local_ranks - std::min(batches_taken, local_ranks - 1)), 1);
    batches_taken = wanted == count ? 0 : batches_taken + 1;
    std::erase_if(waiting, [&](const auto& one) {
      const bool is_taken = is_same(one) && launched.size() < wanted;
      if (is_taken) launched.push_back(one.first);
      return is_taken;
    });
  }
};

// NCCL can be called while a thread's destructors run, so this is freed by hand, whenever it is
// idle.
constinit thread_local ThreadCalls* thread_calls = nullptr;

ThreadCalls& this_threads_calls() {
  return *(thread_calls != nullptr ? thread_calls : thread_calls = new ThreadCalls);
}

core::MaybeCount read_field(const Payload& payload, FieldPlace place) {
  if (place.size == 0 || payload.data == nullptr || place.offset + place.size > payload.size)
    return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, static_cast<const char*>(payload.data) + place.offset, place.size);
  return value;
}

/// Learns of a new communicator, or returns the collective that the payload describes.
std::optional<std::pair<Collective, std::uint64_t>> read_payload(const Payload& payload) {
  const std::uint64_t number = payload.schema - first_schema;
  if (number >= schema_count) return std::nullopt;
  const CollectiveKind kind = kind_of_schema(number);
  const bool creates =
      std::ranges::count(std::array{init_rank, init_all, init_config, init_scalable, split, grow},
                         number) != 0;
  if (kind == CollectiveKind::unknown && !creates) return std::nullopt;

  Communicators& all = communicators.get();
  const std::lock_guard lock(all.mutex);
  const auto field = [&](FieldIndex index) {
    return read_field(payload, all.layouts[number][index]);
  };
  // It is 0 in old versions, and for a communicator that is still being made in the background.
  const std::uint64_t hash = field(communicator_field).value_or(0);
  Communicator unlisted;
  const bool is_listed =
      hash != 0 && (all.by_hash.size() < max_communicators || all.by_hash.contains(hash));
  Communicator& known = is_listed ? all.by_hash[hash] : unlisted;
  if (creates) {
    known.local_ranks += field(devices_field).value_or(1);
    if (number == split) {
      // Its ranks are the parent's. The new ones are in the order of their keys, which have signs.
      known.rank_order =
          (field(key_field).value_or(0) ^ 0x8000'0000U) << 32 | field(rank_field).value_or(0);
    } else {
      known.ranks = number == init_all ? field(devices_field) : field(ranks_field);
      known.rank = field(rank_field);
    }
    return std::nullopt;
  }
  Collective call{.time = core::HostClock::now(),
                  .kind = kind,
                  .bytes = field(bytes_field),
                  .communicator = hash,
                  .ranks = known.ranks};
  if (call.is_transfer()) call.peer = field(peer_field);
  if (is_listed && known.local_ranks <= 1) {
    call.sequence = known.calls[{call.is_transfer() ? kind : CollectiveKind::unknown, call.peer}]++;
    call.rank = known.rank;
    call.rank_order = known.rank_order;
  }
  return std::pair(call, std::max<std::uint64_t>(known.local_ranks, 1));
}

}  // namespace

void NcclCalls::on_schema(const Schema& schema) noexcept {
  if ((schema.field_mask & Schema::has_entries_and_id) != Schema::has_entries_and_id ||
      schema.id - first_schema >= schema_count || schema.entries == nullptr)
    return;
  Layout layout{};
  std::size_t next = 0;
  for (const Schema::Entry& entry : std::span(schema.entries, schema.entry_count)) {
    // Every other type that NCCL uses is an int or an enumeration.
    const std::size_t size =
        entry.type == Schema::Entry::uint64 || entry.type == Schema::Entry::size ? 8 : 4;
    const std::size_t offset = entry.offset != 0 ? entry.offset : (next + size - 1) / size * size;
    next = offset + size;
    const auto* name = std::ranges::find(field_names, entry.name != nullptr ? entry.name : "");
    if (name != field_names.end()) layout[name - field_names.begin()] = {offset, size};
  }
  try {
    const std::lock_guard lock(communicators->mutex);
    communicators->layouts[schema.id - first_schema] = layout;
  } catch (const std::bad_alloc&) {
    // Those collectives then have only their kinds.
  }
}

void NcclCalls::on_push(std::string_view name, std::span<const Payload> payloads) noexcept {
  const core::Sink sink{core::Buffer::window()};
  try {
    if (name == "ncclGroupStart") ++this_threads_calls().group_depth;
    if (name == "ncclGroupEnd" && this_threads_calls().group_depth > 0) --thread_calls->group_depth;
    for (const Payload& payload : payloads) {
      const auto call = read_payload(payload);
      if (!call) continue;
      // If the job hangs before the launch, this is all that says where.
      if (sink) sink.write(call->first);
      if (this_threads_calls().waiting.size() < max_calls_in_group) {
        thread_calls->waiting.push_back(*call);
      } else {
        sink.drop(core::LossCause::links);
      }
    }
  } catch (const std::bad_alloc&) {
    sink.drop(core::LossCause::links);
  }
  is_launching_ =
      thread_calls != nullptr && thread_calls->group_depth == 0 && !thread_calls->waiting.empty();
}

void NcclCalls::on_pop(std::span<const Payload> payloads) noexcept {
  is_launching_ = false;
  if (thread_calls != nullptr && thread_calls->group_depth == 0)
    delete std::exchange(thread_calls, nullptr);
  try {
    for (const Payload& payload : payloads) read_payload(payload);
  } catch (const std::bad_alloc&) {
    // That communicator's size is then counted from the ranks' files.
  }
}

void NcclCalls::on_launch(core::Sink sink, core::Correlation correlation) noexcept {
  ThreadCalls& calls = *thread_calls;
  if (std::exchange(calls.latest_launch, correlation) == correlation) return;
  try {
    calls.take_next_batch();
  } catch (const std::bad_alloc&) {
    return sink.drop(core::LossCause::links);
  }
  calls.node_follows_launch = true;
  for (Collective call : calls.launched) {
    call.source = sink.source;
    call.correlation = correlation;
    sink.write(call);
  }
}

std::string NcclCalls::on_graph_node() {
  ThreadCalls& calls = *thread_calls;
  if (!std::exchange(calls.node_follows_launch, false)) calls.take_next_batch();
  std::string records;
  for (const Collective& call : calls.launched) core::encode_onto(records, call);
  return records;
}

void NcclCalls::abandon_after_fork() noexcept {
  communicators.abandon();
}

}  // namespace gpuprof::nvtx
