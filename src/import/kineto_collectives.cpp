#include "import/kineto_collectives.hpp"

#include "base/decimal.hpp"
#include "base/pattern.hpp"

namespace gpuprof::importing {
namespace {

using core::CollectiveKind;

/// PyTorch has several names for each, such as all_gather and _allgather_base.
CollectiveKind kind_of_pytorch_name(std::string name) {
  using enum CollectiveKind;
  std::erase(name, '_');
  for (const auto& [word, kind] : {std::pair("allreduce", all_reduce),
                                   {"barrier", all_reduce},
                                   {"allgather", all_gather},
                                   {"reducescatter", reduce_scatter},
                                   {"alltoall", all_to_all},
                                   {"broadcast", broadcast},
                                   {"reduce", reduce},
                                   {"gather", gather},
                                   {"scatter", scatter},
                                   {"send", send},
                                   {"recv", receive}}) {
    if (name.starts_with(word)) return kind;
  }
  return unknown;
}

/// The size of one of PyTorch's scalar types.
core::MaybeCount element_bytes(std::string_view type) {
  if (is_one_of(type, {"Byte", "Char", "Bool"}) || type.starts_with("Float8_") ||
      type == "Float4_e2m1fn_x2")
    return 1;
  if (is_one_of(type, {"Half", "BFloat16", "Short", "UInt16"})) return 2;
  if (is_one_of(type, {"Float", "Int", "UInt32", "ComplexHalf"})) return 4;
  if (is_one_of(type, {"Double", "Long", "UInt64", "ComplexFloat"})) return 8;
  if (type == "ComplexDouble") return 16;
  return std::nullopt;
}

core::MaybeCount bytes_of_one_rank(const JsonRecord& event, const core::Collective& record) {
  using enum CollectiveKind;
  const bool is_output =
      record.kind == reduce_scatter || record.kind == scatter || record.kind == receive;
  const auto elements = event.count(is_output ? "args/Out msg nelems" : "args/In msg nelems");
  const auto size = element_bytes(event.text("args/dtype"));
  std::uint64_t bytes = 0;
  if (!elements || !size || __builtin_mul_overflow(*elements, *size, &bytes)) return std::nullopt;
  if (record.kind != all_to_all) return bytes;
  // The parts of an all-to-all can differ, so this is their mean.
  return record.ranks > 0U ? core::MaybeCount(bytes / *record.ranks) : std::nullopt;
}

/// A global rank's number in a group. PyTorch cuts a long list short with "...", and the ranks
/// that it leaves out are taken to keep the stride of those before them.
core::MaybeCount place_in_group(std::string_view list, core::MaybeCount global_rank) {
  if (!global_rank || list.size() < 2) return std::nullopt;
  std::vector<std::uint64_t> ranks;
  for (const std::string& word : listed_in(list.substr(1, list.size() - 2))) {
    const core::MaybeCount rank = parse_unsigned(word);
    if (rank == global_rank) return ranks.size();
    if (!rank) break;
    ranks.push_back(*rank);
  }
  if (!has_any(list, {"..."}) || ranks.size() < 2 || ranks[1] <= ranks[0]) return std::nullopt;
  const std::uint64_t stride = ranks[1] - ranks[0];
  const bool keeps_stride = ranks.back() == ranks[0] + stride * (ranks.size() - 1) &&
                            *global_rank > ranks[0] && (*global_rank - ranks[0]) % stride == 0;
  return keeps_stride ? core::MaybeCount((*global_rank - ranks[0]) / stride) : std::nullopt;
}

/// FNV-1a, which gives the same number in every build, so ranks can be converted on their nodes.
std::uint64_t communicator_named(std::string_view text) {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100'0000'01b3;
  return hash | 1;
}

}  // namespace

std::optional<KinetoCollectives::Description> KinetoCollectives::description_in(
    const JsonRecord& event) {
  core::Collective record{
      .kind = kind_of_pytorch_name(std::string(event.text("args/Collective name"))),
      .ranks = event.count("args/Group size")};
  if (record.kind == CollectiveKind::unknown) return std::nullopt;
  record.bytes = bytes_of_one_rank(event, record);
  // Seq counts from 1. For transfers it counts those with all peers, so the two ends disagree.
  if (const core::MaybeCount number = event.count("args/Seq"); number > 0U && !record.is_transfer())
    record.sequence = *number - 1;
  return Description{
      record, std::string(event.text("args/Process Group Name")),
      std::string(event.text("args/Process Group Ranks")),
      event.count(record.kind == CollectiveKind::send ? "args/Dst Rank" : "args/Src Rank")};
}

void KinetoCollectives::take_operator(const JsonRecord& event, const ImportedWindow& window) {
  const core::MaybeCount id = event.count("args/External id");
  if (auto description = description_in(event); description && id > 0U)
    operators_[{&window, id}] = std::move(*description);
}

void KinetoCollectives::take_kernel(const JsonRecord& event, ImportedWindow& window) {
  if (const core::MaybeCount correlation = event.count("args/correlation"); correlation > 0U) {
    kernels_.push_back({&window, core::Correlation{*correlation}, event.count("args/External id"),
                        description_in(event)});
  }
}

void KinetoCollectives::finish() {
  // The kernels of a graph share one correlation, so a record could not say which one it is for.
  std::map<std::pair<const ImportedWindow*, core::Correlation>, std::uint64_t> launched;
  for (const Kernel& kernel : kernels_) ++launched[{kernel.window, kernel.correlation}];
  for (Kernel& kernel : kernels_) {
    if (const auto found = operators_.find({kernel.window, kernel.operator_id});
        !kernel.description && found != operators_.end())
      kernel.description = found->second;
    if (!kernel.description || launched[{kernel.window, kernel.correlation}] > 1) continue;
    auto& [record, name, list, global_peer] = *kernel.description;
    const analysis::ProcessIdentity& process = kernel.window->process;
    const bool is_world = record.ranks && record.ranks == process.ranks;
    const bool is_listed = list.size() > 2;
    // Groups of different ranks can share a name, so the name alone identifies none.
    if (is_world || is_listed) {
      record.communicator = communicator_named(name + (is_world ? "" : list));
    } else {
      record.sequence.reset();
    }
    const auto place_of = [&, &ranks = list](core::MaybeCount global_rank) {
      return is_world && !is_listed ? global_rank : place_in_group(ranks, global_rank);
    };
    record.rank = place_of(process.rank);
    if (record.is_transfer()) record.peer = place_of(global_peer);
    record.correlation = kernel.correlation;
    kernel.window->add_collective(record);
  }
}

}  // namespace gpuprof::importing
