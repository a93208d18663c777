// rocprofv3's JSON.
#include "base/decimal.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

Times times_in(const JsonRecord& record, const std::string& in = {}) {
  return {record.time(in + "start_timestamp", 0), record.time(in + "end_timestamp", 0)};
}

std::uint64_t number(const JsonRecord& record, std::string_view key) {
  return record.count(key).value_or(0);
}

std::optional<Dim3> dimensions(const JsonRecord& record, const std::string& key) {
  const core::MaybeCount x = record.count(key + "/x");
  return x ? std::optional(Dim3{*x, number(record, key + "/y"), number(record, key + "/z")})
           : std::nullopt;
}

/// Records refer to name tables that may come later, so they are held until their process ends.
class Held {
 public:
  explicit Held(const std::string& file) : process_(file) {}

  void metadata(const JsonRecord& record) {
    process_.window().process = {.host = std::string(record.text("node/hostname")),
                                 .process = number(record, "pid"),
                                 .program = std::string(record.text("command/*"))};
  }

  void agent(const JsonRecord& record) {
    const std::uint64_t index = record.count("logical_node_id").value_or(number(record, "node_id"));
    agents_[number(record, "id/handle")] = index;
    process_.add(
        RocprofAgent{index, std::string(record.find("product_name").value_or(record.text("name"))),
                     record.count("cu_count"), number(record, "wave_front_size"),
                     number(record, "max_waves_per_cu"), number(record, "lds_size_in_kb"),
                     number(record, "gfx_target_version")});
  }

  void domain(const JsonRecord& record) {
    const std::vector<std::string_view> operations = record.all("operations/*");
    domains_.push_back({std::string(record.text("kind")), {operations.begin(), operations.end()}});
  }

  void message(const JsonRecord& record) {
    messages_[number(record, "key")] = record.text("value");
  }
  void counter(const JsonRecord& record) {
    counters_[number(record, "id/handle")] = record.text("name");
  }

  void symbol(const JsonRecord& record) {
    const std::string_view name =
        rocprof_kernel_name(record.text("kernel_name"), record.find("formatted_kernel_name"));
    Symbol& made = symbols_[number(record, "kernel_id")] = {std::string(name),
                                                            record.count("arch_vgpr_count")};
    if (made.registers) *made.registers += number(record, "accum_vgpr_count");
  }

  void dispatch(const JsonRecord& record) {
    hold_dispatch(record, "").dispatch.times = times_in(record);
  }

  void counted_dispatch(const JsonRecord& record) {
    const std::string in = "dispatch_data/";
    Dispatch& held = hold_dispatch(record, in);
    held.dispatch.traced = false;
    if (record.find(in + "start_timestamp")) held.dispatch.times = times_in(record, in);
    const std::vector<std::string_view> ids = record.all("records/*/counter_id/handle");
    const std::vector<std::string_view> values = record.all("records/*/value");
    if (ids.size() != values.size())
      return process_.window().leave_out("counters that are not numbers", ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index)
      held.values[parse_unsigned(ids[index]).value_or(0)] += parse_real(values[index]).value_or(0);
  }

  void copy(const JsonRecord& record) {
    copies_.push_back({name_in(record),
                       {{},
                        number(record, "src_agent_id/handle"),
                        number(record, "dst_agent_id/handle"),
                        number(record, "stream_id/handle"),
                        number(record, "correlation_id/internal"),
                        times_in(record),
                        record.count("bytes")}});
  }

  void call(const JsonRecord& record) {
    calls_.push_back({name_in(record), number(record, "correlation_id/internal"),
                      number(record, "thread_id"), times_in(record)});
  }

  void other(const JsonRecord&) {
    process_.window().leave_out("records of memory, sampling and other libraries");
  }

  /// Null if the process has no events.
  std::shared_ptr<const core::Capture> finish() {
    for (; !dispatches_.empty(); dispatches_.pop_front()) {
      Dispatch& held = dispatches_.front();
      Symbol& known = symbols_[held.kernel];
      if (known.name.empty()) known.name = "(kernel " + std::to_string(held.kernel) + ")";
      held.dispatch.registers = known.registers;
      held.dispatch.agent = agent_index(held.dispatch.agent);
      for (const auto& [id, value] : held.values)
        held.dispatch.counters[counters_.try_emplace(id, "(counter " + std::to_string(id) + ")")
                                   .first->second] += value;
      process_.add(known.name, std::move(held.dispatch));
    }
    for (auto& [name, held] : copies_) {
      held.kind = copy_kind_in(text_of(name));
      held.from = agent_index(held.from);
      held.to = agent_index(held.to);
      process_.add(held);
    }
    for (const Call& held : calls_) {
      const std::string_view kind =
          held.name.domain < domains_.size() ? domains_[held.name.domain].kind : std::string_view();
      const auto text =
          kind.starts_with("MARKER") ? messages_.find(held.correlation) : messages_.end();
      process_.add_call(kind, text != messages_.end() ? text->second : text_of(held.name),
                        held.correlation, std::to_string(held.thread), held.times);
    }
    return process_.empty() ? nullptr : process_.finish();
  }

 private:
  struct Domain {
    std::string kind;
    std::vector<std::string> operations;
  };
  struct Name {
    std::uint64_t domain;
    std::uint64_t operation;
  };
  struct Symbol {
    std::string name;
    core::MaybeCount registers;
  };
  struct Dispatch {
    std::uint64_t kernel;
    RocprofDispatch dispatch;
    std::map<std::uint64_t, double> values;
  };
  struct Call {
    Name name;
    std::uint64_t correlation;
    std::uint64_t thread;
    Times times;
  };

  static Name name_in(const JsonRecord& record) {
    return {number(record, "kind"), number(record, "operation")};
  }

  std::string_view text_of(Name name) const {
    const bool known =
        name.domain < domains_.size() && name.operation < domains_[name.domain].operations.size();
    return known ? std::string_view(domains_[name.domain].operations[name.operation]) : "(unknown)";
  }

  std::uint64_t agent_index(std::uint64_t handle) {
    return agents_.try_emplace(handle, handle).first->second;
  }

  Dispatch& hold_dispatch(const JsonRecord& record, const std::string& in) {
    const std::string info = in + "dispatch_info/";
    return dispatches_.emplace_back(
        Dispatch{number(record, info + "kernel_id"),
                 {.id = number(record, info + "dispatch_id"),
                  .agent = number(record, info + "agent_id/handle"),
                  .queue = number(record, info + "queue_id/handle"),
                  .stream = record.count("stream_id/handle"),
                  .correlation = number(record, in + "correlation_id/internal"),
                  .items = dimensions(record, info + "grid_size"),
                  .group = dimensions(record, info + "workgroup_size"),
                  .lds_bytes = record.count(info + "group_segment_size")},
                 {}});
  }

  RocprofProcess process_;
  std::vector<Domain> domains_;
  std::map<std::uint64_t, std::uint64_t> agents_;
  std::unordered_map<std::uint64_t, std::string> messages_;
  std::unordered_map<std::uint64_t, std::string> counters_;
  std::unordered_map<std::uint64_t, Symbol> symbols_;
  std::deque<Dispatch> dispatches_;
  std::deque<std::pair<Name, RocprofCopy>> copies_;
  std::deque<Call> calls_;
};

class RocprofJsonReader : public JsonTraceReader {
 public:
  explicit RocprofJsonReader(const Input& input) : input_(input) {}

  bool wants(std::string_view path) override {
    path.remove_prefix(rocprof_root.size());
    if (path.starts_with("/*")) path.remove_prefix(2);
    if (path.empty()) {
      end_process();
      held_ = std::make_unique<Held>(input_.name());
    }
    static const std::map<std::string_view, Take> parts{
        {"/metadata", &Held::metadata},
        {"/agents/*", &Held::agent},
        {"/counters/*", &Held::counter},
        {"/strings/buffer_records/*", &Held::domain},
        {"/strings/marker_api/*", &Held::message},
        {"/kernel_symbols/*", &Held::symbol},
        {"/callback_records/counter_collection/*", &Held::counted_dispatch},
        {"/buffer_records/kernel_dispatch/*", &Held::dispatch},
        {"/buffer_records/memory_copy/*", &Held::copy},
        {"/buffer_records/hip_api/*", &Held::call},
        {"/buffer_records/hsa_api/*", &Held::call},
        {"/buffer_records/rccl_api/*", &Held::call},
        {"/buffer_records/marker_api/*", &Held::call}};
    const auto found = parts.find(path);
    take_ = found != parts.end()                   ? found->second
            : path.starts_with("/buffer_records/") ? &Held::other
                                                   : nullptr;
    return take_ != nullptr && held_ != nullptr;
  }

  void take(const JsonRecord& record) override { std::invoke(take_, *held_, record); }

  bool recognised() const override { return held_ != nullptr; }

  core::Captures finish() override {
    end_process();
    if (captures_.empty())
      input_.refuse(
          "is a rocprofv3 file without kernels, copies or calls: run rocprofv3 with "
          "--runtime-trace");
    return std::move(captures_);
  }

 private:
  using Take = void (Held::*)(const JsonRecord&);

  void end_process() {
    if (auto capture = held_ != nullptr ? held_->finish() : nullptr)
      captures_.push_back(std::move(capture));
  }

  const Input& input_;
  std::unique_ptr<Held> held_;
  Take take_ = nullptr;
  core::Captures captures_;
};

}  // namespace

std::unique_ptr<JsonTraceReader> rocprof_json_reader(const Input& input) {
  return std::make_unique<RocprofJsonReader>(input);
}

}  // namespace gpuprof::importing
