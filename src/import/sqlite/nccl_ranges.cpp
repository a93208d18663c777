#include "import/sqlite/nccl_ranges.hpp"

#include "base/pattern.hpp"

namespace gpuprof::importing {
namespace {

core::CollectiveKind kind_of_nccl_call(std::string_view name) {
  using enum core::CollectiveKind;
  for (const auto& [call, kind] : {std::pair("ncclAllReduce", all_reduce),
                                   {"ncclAllGather", all_gather},
                                   {"ncclReduceScatter", reduce_scatter},
                                   {"ncclAlltoAll", all_to_all},
                                   {"ncclBroadcast", broadcast},
                                   {"ncclReduce", reduce},
                                   {"ncclGather", gather},
                                   {"ncclScatter", scatter},
                                   {"ncclSend", send},
                                   {"ncclRecv", receive}}) {
    if (name == call) return kind;
  }
  return unknown;
}

}  // namespace

PayloadSchemas::PayloadSchemas(const Database& database) {
  constexpr std::uint64_t uint64_type = 18;
  constexpr std::uint64_t size_type = 22;
  database.for_each_row("NVTX_PAYLOAD_SCHEMA_ENTRIES", [&](const Database::Row& row) {
    // Every other field that is read here is an int. Only the first field has no offset.
    const core::MaybeCount type = row.count("type");
    if (!row.count("offset") && row.count("idx") != 0U) return;
    places_[{row.count("schemaId").value_or(0), std::string(row.text("name").value_or(""))}] = {
        row.count("offset").value_or(0), type == uint64_type || type == size_type ? 8U : 4U};
  });
}

core::MaybeCount PayloadSchemas::field(std::string_view data, const std::string& name) const {
  // Four 64-bit numbers come first, of which the second is the schema and the third the size.
  constexpr std::size_t head_size = 32;
  if (data.size() < head_size) return std::nullopt;
  const auto place = places_.find({little_endian(data, 8, 8).value_or(0), name});
  if (place == places_.end()) return std::nullopt;
  return little_endian(data.substr(head_size, little_endian(data, 16, 8).value_or(0)),
                       place->second.offset, place->second.size);
}

void NcclRanges::add_call(std::uint64_t correlation, ThreadId thread, std::int64_t start) {
  if (correlation != 0 && devices_.contains(correlation)) launches_[{thread, start}] = correlation;
}

void NcclRanges::add_range(std::string_view name, ThreadId thread, Times times,
                           std::string_view data, const PayloadSchemas& schemas) {
  const auto field = [&](const char* field_name) { return schemas.field(data, field_name); };
  const std::uint64_t id = field("NCCL communicator ID").value_or(0);
  if (name == "ncclGroupStart" || name == "ncclGroupEnd") {
    ranges_.push_back({times, thread, name == "ncclGroupStart" ? 1 : -1, {}});
  } else if (const auto kind = kind_of_nccl_call(name); kind != core::CollectiveKind::unknown) {
    const core::Collective call{.kind = kind,
                                .bytes = field("Message size [bytes]"),
                                .communicator = id,
                                .peer = field("Peer rank")};
    ranges_.push_back({times, thread, 0, call});
    lacks_payloads_ = lacks_payloads_ || !call.bytes;
  } else if (id != 0 && name == "ncclCommSplit") {
    // Its rank is the parent's. The new ranks are in the order of their keys, which have signs.
    ++communicators_[id].created;
    communicators_[id].rank_order =
        (field("Key").value_or(0) ^ 0x8000'0000U) << 32 | field("Rank").value_or(0);
  } else if (id != 0 && name == "ncclCommInitAll") {
    communicators_[id].ranks = field("No. of devices");
    communicators_[id].created = communicators_[id].ranks.value_or(0);
  } else if (id != 0 && (name.starts_with("ncclCommInitRank") ||
                         is_one_of(name, {"ncclCommDestroy", "ncclCommAbort"}))) {
    Communicator& known = communicators_[id];
    known.ranks = field("No. of ranks");
    known.rank = field("Rank");
    known.created += name.starts_with("ncclCommInitRank") ? 1 : 0;
  }
}

void NcclRanges::complete(core::Collective& call) {
  Communicator& known = communicators_[call.communicator];
  call.ranks = known.ranks;
  if (known.created > 1) return;
  call.rank = known.rank;
  call.rank_order = known.rank_order;
  // A trace that starts after the communicator was made has missed an unknown number of calls.
  if (known.created == 1) {
    call.sequence =
        known.calls[{call.is_transfer() ? call.kind : core::CollectiveKind::unknown, call.peer}]++;
  }
}

/// NCCL launches a kernel for each communicator, in the order of their first calls. Kernels that
/// fit no pattern here get no records, and are then matched by name.
void NcclRanges::tie_to_kernels(const std::vector<core::Collective>& calls, const Range& launcher,
                                ImportedWindow& window) const {
  std::vector<std::uint64_t> kernels;
  std::set<std::uint64_t> devices;
  for (auto launch = launches_.lower_bound({launcher.thread, launcher.times.start});
       launch != launches_.end() && launch->first <= std::pair(launcher.thread, launcher.times.end);
       ++launch) {
    if (!kernels.empty() && kernels.back() == launch->second) continue;
    kernels.push_back(launch->second);
    devices.insert(devices_.at(launch->second));
  }
  std::map<std::uint64_t, std::size_t> turns;  // by communicator
  for (const core::Collective& call : calls) {
    // Without its own rank, a transfer cannot find its other end, whereas its kernel's name can.
    if (!call.bytes || (call.is_transfer() && !call.rank && !call.rank_order)) return;
    turns.try_emplace(call.communicator, turns.size());
  }
  const bool drives_several_ranks = turns.size() == 1 && devices.size() > 1 &&
                                    devices.size() == kernels.size() &&
                                    calls.size() % kernels.size() == 0;
  if (turns.size() != kernels.size() && !drives_several_ranks) return;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    core::Collective call = calls[index];
    call.correlation =
        core::Correlation{kernels[drives_several_ranks ? index / (calls.size() / kernels.size())
                                                       : turns[call.communicator]]};
    window.add_collective(call);
  }
}

void NcclRanges::finish(ImportedWindow& window) {
  struct Group {
    std::int64_t depth = 0;
    std::vector<core::Collective> calls;
  };
  std::map<ThreadId, Group> groups;
  std::ranges::stable_sort(ranges_, {}, [](const Range& range) { return range.times.start; });
  for (Range& range : ranges_) {
    Group& group = groups[range.thread];
    group.depth = std::max<std::int64_t>(group.depth + range.depth_change, 0);
    if (range.depth_change == 0) {
      complete(range.call);
      group.calls.push_back(range.call);
    }
    // A group launches nothing until its outermost end.
    if (group.depth == 0 && !group.calls.empty())
      tie_to_kernels(std::exchange(group.calls, {}), range, window);
  }
  if (lacks_payloads_) {
    window.add_diagnostic("no_nccl_payloads", Severity::info,
                          "NCCL's ranges have no payloads in this export, so its collectives have "
                          "no sizes or communicators.",
                          "Export the report again with `nsys export --type sqlite "
                          "--include-blobs=true`.");
  }
}

}  // namespace gpuprof::importing
