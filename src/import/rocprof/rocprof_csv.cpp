// The CSV files of rocprofv3 and of `rocpd convert`, each of which is one table.
#include "base/decimal.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

using Column = CsvFile::Column;

/// The columns that the traces share.
class Shared {
 public:
  Shared(const CsvFile& file, const std::string& name, RocprofProcesses& processes)
      : file_(file), name_(name), processes_(processes) {}

  /// The process of the current row.
  RocprofProcess& process() const {
    if (guid_ && file_.text(guid_).empty()) file_.fail_at(guid_, "");
    RocprofProcess& found =
        processes_.try_emplace(std::string(file_.text(guid_)), name_).first->second;
    if (processes_.size() > max_processes)
      file_.fail("the file has over 4096 processes, which is the limit");
    return found;
  }

  std::optional<Times> times() const {
    if (!start_) return std::nullopt;
    const Times found{file_.timestamp(start_), file_.timestamp(end_)};
    if (file_.may_be_cut() && file_.text(end_).size() < file_.text(start_).size())
      file_.fail("the file is cut short inside this row's end time. Copy it again");
    return found;
  }

  /// Also notes the process, which only some tables name.
  std::uint64_t correlation() const {
    if (const core::MaybeCount id = file_.count(process_)) process().window().process.process = *id;
    return file_.count(correlation_).value_or(0);
  }

  /// The number in "Agent 4", "GPU 0" or "4".
  std::uint64_t agent(Column at) const {
    const std::string_view label = trimmed(file_.text(at));
    const core::MaybeCount index = parse_unsigned(label.substr(label.rfind(' ') + 1));
    if (at && !index) file_.fail_at(at, "which names no agent");
    return index.value_or(0);
  }

 private:
  const CsvFile& file_;
  const std::string& name_;
  RocprofProcesses& processes_;
  Column guid_ = file_.column("guid");
  Column start_ = file_.column("start_timestamp");
  Column end_ = file_.column("end_timestamp");
  Column correlation_ = file_.column("correlation_id");
  Column process_ = file_.column("process_id");
};

void read_dispatches(CsvFile& file, const Shared& shared) {
  const Column name = file.column("kernel_name");
  const Column id = file.column({"dispatch_id", "correlation_id"});
  const Column agent = file.column("agent_id");
  const Column queue = file.column("queue_id");
  const Column stream = file.column("stream_id");
  const Column lds = file.column({"lds_block_size", "group_segment_size"});
  const Column registers = file.column("vgpr_count");
  const Column accumulators = file.column("accum_vgpr_count");
  const Column counter = file.column("counter_name");
  const Column value = file.column("counter_value");
  // The counters' table has only the products of the sizes.
  const auto sizes = [&](const std::string& stem) {
    const Column product = file.column(stem);
    return product ? std::array<Column, 3>{product} : file.columns_xyz({stem + "_"});
  };
  const auto items = sizes("grid_size");
  const auto group = sizes("workgroup_size");
  while (file.next_row()) {
    if (file.text(name).empty()) file.fail_at(name, "");
    RocprofDispatch dispatch{file.count(id).value_or(0),
                             shared.agent(agent),
                             file.count(queue).value_or(0),
                             file.count(stream),
                             shared.correlation(),
                             shared.times(),
                             file.dimensions(items),
                             file.dimensions(group),
                             file.count(registers),
                             file.count(lds),
                             !counter};
    if (dispatch.registers) *dispatch.registers += file.count(accumulators).value_or(0);
    if (const std::optional<double> number = file.real(value))
      dispatch.counters[std::string(file.text(counter))] = *number;
    shared.process().add(file.text(name), std::move(dispatch));
  }
}

void read_copies(CsvFile& file, const Shared& shared) {
  const Column direction = file.column("direction");
  const Column from = file.column("source_agent_id");
  const Column to = file.column("destination_agent_id");
  const Column stream = file.column("stream_id");
  const Column bytes = file.column({"bytes", "size"});
  while (file.next_row()) {
    shared.process().add(RocprofCopy{copy_kind_in(file.text(direction)), shared.agent(from),
                                     shared.agent(to), file.count(stream).value_or(0),
                                     shared.correlation(), shared.times().value_or(Times{}),
                                     file.count(bytes)});
  }
}

void read_calls(CsvFile& file, const Shared& shared) {
  const Column domain = file.column("domain");
  const Column function = file.column("function");
  const Column thread = file.column("thread_id");
  while (file.next_row()) {
    if (file.text(domain).empty()) file.fail_at(domain, "");
    if (file.text(function).empty() && !file.text(domain).starts_with("MARKER"))
      file.fail_at(function, "");
    // The tables of calls that rocprof 2 wrote have nearly the same header.
    if (file.text(domain).ends_with("_DOMAIN"))
      file.fail(std::string("the file ") + from_old_rocprof);
    shared.process().add_call(file.text(domain), file.text(function), shared.correlation(),
                              std::to_string(file.count(thread).value_or(0)),
                              shared.times().value_or(Times{}));
  }
}

void read_agents(CsvFile& file, const Shared& shared) {
  const auto number = [&](std::initializer_list<std::string_view> names) {
    return file.count(file.column(names)).value_or(0);
  };
  while (file.next_row()) {
    if (file.text(file.column("agent_type")) != "GPU") continue;
    shared.process().add(RocprofAgent{number({"logical_node_id", "node_id"}),
                                      std::string(file.text(file.column({"product_name", "name"}))),
                                      file.count(file.column("cu_count")),
                                      number({"wave_front_size"}), number({"max_waves_per_cu"}),
                                      number({"lds_size_in_kb"}), number({"gfx_target_version"})});
  }
}

}  // namespace

void read_rocprof_table(CsvFile& file, TableKind kind, const std::string& name,
                        RocprofProcesses& processes) {
  const Shared shared(file, name, processes);
  switch (kind) {
    case TableKind::rocprof_dispatches: return read_dispatches(file, shared);
    case TableKind::rocprof_copies: return read_copies(file, shared);
    case TableKind::rocprof_calls: return read_calls(file, shared);
    default: return read_agents(file, shared);
  }
}

}  // namespace gpuprof::importing
