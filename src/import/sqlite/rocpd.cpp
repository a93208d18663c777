// rocpd, the database that rocprofv3 writes by default. Its views are not used, since a view could
// run any query. Each table's name ends in a UUID, and a row's guid says whose ids it has.
#include "base/decimal.hpp"
#include "import/rocprof/rocprof_process.hpp"
#include "import/sqlite/sqlite_readers.hpp"

namespace gpuprof::importing {
namespace {

class RocpdProcess {
 public:
  using Row = Database::Row;

  RocpdProcess(const Input& input, const Database& database)
      : database_(database), process_(input.name()) {}

  void take_process(const Row& row) {
    const std::string_view command = row.text("command").value_or("");
    process_.window().process.process = row.number("pid");
    process_.window().process.program = command.substr(0, command.find(' '));
  }

  void take_node(const Row& row) {
    process_.window().process.host = row.text("hostname").value_or("");
  }

  void take_thread(const Row& row) { threads_[row.number("id")] = row.number("tid"); }
  void take_string(const Row& row) { strings_[row.number("id")] = row.text("string").value_or(""); }
  void take_counter(const Row& row) { counters_[row.number("id")] = row.text("name").value_or(""); }

  void take_agent(const Row& row) {
    const std::uint64_t index = agents_[row.number("id")] = row.number("logical_index");
    if (row.text("type") != "GPU") return;
    const std::string details(row.text("extdata").value_or(""));
    const auto detail = [&](const char* key) {
      return parse_unsigned(database_.json_member(details, key).value_or(""));
    };
    process_.add(RocprofAgent{
        index, std::string(row.text("product_name").value_or("")), detail("cu_count"),
        detail("wave_front_size").value_or(0), detail("max_waves_per_cu").value_or(0),
        detail("lds_size_in_kb").value_or(0), detail("gfx_target_version").value_or(0)});
  }

  void take_symbol(const Row& row) {
    Symbol& symbol = symbols_[row.number("id")] = {
        std::string(
            rocprof_kernel_name(row.text("kernel_name").value_or(""), row.text("display_name"))),
        row.count("arch_vgpr_count")};
    if (symbol.registers) *symbol.registers += row.number("accum_vgpr_count");
  }

  /// A call and its work share a stack_id. The column correlation_id is the tool's external id.
  void take_event(const Row& row) {
    const Event& event =
        events_[row.number("id")] = {row.number("category_id"), row.number("stack_id")};
    if (!strings_[event.category].starts_with("MARKER")) return;
    if (auto message = database_.json_member(row.text("extdata").value_or(""), "message"))
      messages_[row.number("id")] = std::move(*message);
  }

  /// A counter has a row for each instance of its hardware block.
  void take_value(const Row& row) {
    if (const std::optional<double> value = row.real("value"))
      values_[row.number("event_id")][row.number("pmc_id")] += *value;
  }

  void take_dispatch(const Row& row) {
    Symbol& symbol = symbols_[row.number("kernel_id")];
    if (symbol.name.empty())
      symbol.name = "(kernel " + std::to_string(row.number("kernel_id")) + ")";
    RocprofDispatch dispatch{
        .id = row.number("dispatch_id"),
        .agent = agents_[row.number("agent_id")],
        .queue = row.number("queue_id"),
        .stream = row.count("stream_id"),
        .correlation = event_of(row).stack,
        .times = Times{row.time("start"), row.time("end")},
        .items = row.dimensions("grid_size_x", "grid_size_y", "grid_size_z"),
        .group = row.dimensions("workgroup_size_x", "workgroup_size_y", "workgroup_size_z"),
        .registers = symbol.registers,
        .lds_bytes = row.count("group_segment_size")};
    if (const auto values = values_.extract(row.number("event_id"))) {
      for (const auto& [id, value] : values.mapped())
        dispatch.counters[counters_.try_emplace(id, "(counter " + std::to_string(id) + ")")
                              .first->second] += value;
    }
    process_.add(symbol.name, std::move(dispatch));
  }

  void take_copy(const Row& row) {
    process_.add(RocprofCopy{
        copy_kind_in(strings_[row.number("name_id")]), agents_[row.number("src_agent_id")],
        agents_[row.number("dst_agent_id")], row.number("stream_id"), event_of(row).stack,
        Times{row.time("start"), row.time("end")}, row.count("size")});
  }

  void take_region(const Row& row) {
    const Event event = event_of(row);
    const auto message = messages_.find(row.number("event_id"));
    const std::uint64_t thread =
        threads_.try_emplace(row.number("tid"), row.number("tid")).first->second;
    process_.add_call(
        strings_[event.category],
        message != messages_.end() ? message->second : strings_[row.number("name_id")], event.stack,
        std::to_string(thread), {row.time("start"), row.time("end")});
  }

  void take_other(const Row&) { process_.window().leave_out("samples, marks and allocations"); }

  /// Null if the process has no events.
  std::shared_ptr<const core::Capture> finish() {
    if (!values_.empty()) process_.window().leave_out("counters of no kernel", values_.size());
    return process_.empty() ? nullptr : process_.finish();
  }

 private:
  struct Event {
    std::uint64_t category = 0;
    std::uint64_t stack = 0;
  };
  struct Symbol {
    std::string name;
    core::MaybeCount registers;
  };
  template <class Value>
  using ById = std::unordered_map<std::uint64_t, Value>;

  Event event_of(const Row& row) { return events_[row.number("event_id")]; }

  const Database& database_;
  RocprofProcess process_;
  ById<std::string> strings_;
  ById<std::string> counters_;
  ById<std::uint64_t> threads_;
  ById<std::uint64_t> agents_;
  ById<Symbol> symbols_;
  ById<Event> events_;
  ById<std::string> messages_;                    // by event
  ById<std::map<std::uint64_t, double>> values_;  // by event and counter
};

}  // namespace

core::Captures read_rocpd(const Input& input, const Database& database) {
  std::map<std::string, RocpdProcess> processes;  // by guid
  for (const auto& [stem, take] : {std::pair("rocpd_info_process", &RocpdProcess::take_process),
                                   {"rocpd_info_node", &RocpdProcess::take_node},
                                   {"rocpd_info_thread", &RocpdProcess::take_thread},
                                   {"rocpd_info_agent", &RocpdProcess::take_agent},
                                   {"rocpd_info_kernel_symbol", &RocpdProcess::take_symbol},
                                   {"rocpd_info_pmc", &RocpdProcess::take_counter},
                                   {"rocpd_string", &RocpdProcess::take_string},
                                   {"rocpd_event", &RocpdProcess::take_event},
                                   {"rocpd_pmc_event", &RocpdProcess::take_value},
                                   {"rocpd_kernel_dispatch", &RocpdProcess::take_dispatch},
                                   {"rocpd_memory_copy", &RocpdProcess::take_copy},
                                   {"rocpd_region", &RocpdProcess::take_region},
                                   {"rocpd_sample", &RocpdProcess::take_other},
                                   {"rocpd_memory_allocate", &RocpdProcess::take_other}}) {
    for (const std::string& table : database.tables_like(stem)) {
      database.for_each_row(table, [&, member = take](const Database::Row& row) {
        const auto entry =
            processes.try_emplace(std::string(row.text("guid").value_or("")), input, database)
                .first;
        if (processes.size() > max_processes)
          input.refuse("has over 4096 processes, which is the limit");
        std::invoke(member, entry->second, row);
      });
    }
  }
  core::Captures captures;
  for (auto& [guid, process] : processes) {
    if (auto capture = process.finish()) captures.push_back(std::move(capture));
  }
  if (captures.empty())
    input.refuse(
        "is a rocpd database without kernels, copies or calls: run rocprofv3 with --runtime-trace");
  return captures;
}

}  // namespace gpuprof::importing
