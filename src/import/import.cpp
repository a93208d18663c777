#include "import/import.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "base/decimal.hpp"
#include "base/pattern.hpp"
#include "core/capture/capture_file.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_bytes = std::size_t{1} << 16;

void refuse_if_known_otherwise(const Input& input, std::string_view head) {
  if (head.empty()) input.refuse("is empty");
  const std::string_view name = input.name();
  if (head.starts_with("NVIDIA Tegra Profiler") || name.ends_with(".nsys-rep") ||
      name.ends_with(".qdrep") || name.ends_with(".qdstrm"))
    input.refuse(
        "is in Nsight Systems' closed format: pass the file from `nsys export --type sqlite`");
  if (name.ends_with(".ncu-rep")) input.refuse(from_nsight_compute);
  // An xplane is a protobuf message whose first field is a plane, with a name such as /host:CPU.
  if (has_any(name, {".xplane.pb"}) ||
      (head.starts_with('\n') && has_any(head.substr(0, 64), {"/host:", "/device:"})))
    input.refuse(from_xla);
  if (name.ends_with(".hatchet_msgpack")) input.refuse(from_proton);
  if (name.ends_with(".pftrace") || name.ends_with(".perfetto-trace"))
    input.refuse("is a Perfetto trace: pass the profiler's JSON instead");
  for (const auto& [magic, format] :
       {std::pair("PK\x03\x04"sv, "zip, or is a spreadsheet's own file"),
        {"\xfd"
         "7zXZ"sv,
         "xz"},
        {"\x28\xb5\x2f\xfd"sv, "zstd"},
        {"BZh9"sv, "bzip2"},
        {"\x1f\x8b"sv, "gzip twice"}}) {
    if (head.starts_with(magic))
      input.refuse(std::string("is packed with ") + format +
                   ": unpack it first. Only gzip is read");
  }
  constexpr std::size_t tar_magic_at = 257;
  if (head.substr(std::min(tar_magic_at, head.size())).starts_with("ustar"))
    input.refuse("is a tar archive: unpack it first");
  if (head.size() > 4 && (head[0] == 0) != (head[1] == 0) && (head[0] == 0) == (head[2] == 0) &&
      (head[1] == 0) == (head[3] == 0))
    input.refuse("seems to be in UTF-16 without a byte-order mark: save it as UTF-8");
}

/// A leading bracket is not enough, since a program's own output ahead of a CSV table may have one.
bool is_json(std::string_view head) {
  const auto next = [&](std::size_t at) {
    return std::min(head.find_first_not_of(" \t\r\n", at), head.size());
  };
  const std::string_view first = head.substr(next(0), 1);
  const std::string_view second = head.substr(next(next(0) + 1), 1);
  const bool opens =
      first == "{" ||
      (first == "[" && (second == "{" || second == "[" || second == "]" || second.empty()));
  const std::string_view line = head.substr(0, head.find_first_of("\r\n", next(0)));
  const auto count = [&](char bracket) { return std::ranges::count(line, bracket); };
  const bool is_log_line =
      count('{') + count('[') == count('}') + count(']') && next(line.size()) != head.size() &&
      line.find("\"ph\"") == std::string_view::npos && !has_any(line, {rocprof_root, "\"frame\""});
  return opens && !is_log_line && !CsvFile::has_header(head) &&
         head.find("== NVPROF") == std::string_view::npos;
}

/// Feeds all JSON formats' readers in one pass, since the key that tells them apart may come late.
class AnyJson : public JsonVisitor {
 public:
  explicit AnyJson(Input& input) : input_(input) {}

  core::Captures read() {
    read_json(input_, *this);
    for (JsonTraceReader* reader : {exported_.get(), rocprof_.get(), kineto_.get()}) {
      if (reader->recognised()) return reader->finish();
    }
    if (is_hatchet_) input_.refuse(from_proton);
    input_.refuse(is_benchmark_
                      ? "holds benchmarks, and no trace: compare it with gpuprof diff, uncompressed"
                      : "is JSON, but not a trace: it has no events under traceEvents, and no "
                        "rocprofiler-sdk-tool");
  }

  bool wants(std::string_view path) override {
    is_benchmark_ = is_benchmark_ || path == "benchmarks/*";
    const bool is_exported =
        exported_->recognised() || (path == export_signature && !kineto_->recognised());
    current_ = is_exported                      ? exported_.get()
               : path.starts_with(rocprof_root) ? rocprof_.get()
                                                : kineto_.get();
    return current_->wants(path);
  }

  void take(const JsonRecord& record) override {
    is_hatchet_ = is_hatchet_ || (!kineto_->recognised() && record.find("frame/name"));
    current_->take(record);
  }
  void see(std::string_view path, std::string_view value) override { kineto_->see(path, value); }

 private:
  Input& input_;
  std::unique_ptr<JsonTraceReader> kineto_ = kineto_reader(input_);
  std::unique_ptr<JsonTraceReader> rocprof_ = rocprof_json_reader(input_);
  std::unique_ptr<JsonTraceReader> exported_ = chrome_export_reader(input_);
  JsonVisitor* current_ = nullptr;
  bool is_benchmark_ = false;
  bool is_hatchet_ = false;
};

class Group {
 public:
  void read(File file, std::string head) {
    Input input(file, std::move(head));
    const std::string_view start = input.peek(head_bytes).substr(0, head_bytes);
    if (!core::starts_a_capture(start)) return read_foreign(input, start);
    add(core::read_capture_bytes(input.name(), [&](std::string& out) {
      const std::string_view bytes = input.peek(head_bytes);
      out += bytes;
      input.skip(bytes.size());
    }));
  }

  core::Captures finish(const std::string& name, std::uint64_t skipped_files) {
    for (auto& [guid, process] : rocprof_) {
      if (process.empty()) continue;
      if (skipped_files != 0)
        process.window().leave_out("files of totals and of memory",
                                   std::exchange(skipped_files, 0));
      captures_.push_back(process.finish());
    }
    if (captures_.empty()) {
      throw Error(name + (saw_rocprof_
                              ? " has no kernels, copies or calls: pass it together with the "
                                "process's files named *_trace.csv"
                              : " has a header and no rows"));
    }
    return std::move(captures_);
  }

 private:
  void add(const core::Captures& more) {
    captures_.insert(captures_.end(), more.begin(), more.end());
  }

  void read_foreign(Input& input, std::string_view head) {
    if (head.starts_with("SQLite format 3")) {
#ifdef GPUPROF_WITH_SQLITE
      return add(read_database(input));
#else
      input.refuse(
          "is an SQLite file, and this gpuprof was built without SQLite: install libsqlite3-dev "
          "and build it again");
#endif
    }
    if (is_json(head)) return add(AnyJson(input).read());
    if (!CsvFile::has_header(head)) refuse_if_known_otherwise(input, head);
    read_tables(input);
  }

  void read_tables(Input& input) {
    CsvFile file(input);
    std::map<std::pair<std::uint64_t, std::string>, ImportedWindow> windows;  // by process and API
    ImportedWindow* last = nullptr;
    std::int64_t next_start_ns = 1;
    bool saw_table = false;
    while (const std::optional<TableKind> kind = file.next_table()) {
      saw_table = true;
      if (kind == TableKind::nvprof) {
        last = &windows.try_emplace({file.process(), ""}, input.name(), nvprof).first->second;
        last->process.process = file.process();
        read_nvprof_table(file, *last);
      } else if (kind == TableKind::compute_profile) {
        const std::string api =
            file.comment("OPENCL_PROFILE_LOG_VERSION") || file.comment("OPENCL_DEVICE") ? "opencl"
                                                                                        : "cuda";
        const std::uint64_t process =
            parse_unsigned(file.comment("GPUPROF_PROCESS").value_or("")).value_or(0);
        const std::optional<std::string> exported = file.comment("GPUPROF_BACKEND");
        last = &windows.try_emplace({process, exported ? "" : api}, input.name(), compute_profile)
                    .first->second;
        if (last->empty()) last->backend = exported.value_or(api);
        if (exported) last->switch_to(*exported);
        last->process.process = process;
        read_compute_profile_table(file, *last, next_start_ns);
      } else {
        saw_rocprof_ = true;
        read_rocprof_table(file, *kind, input.name(), rocprof_);
        if (!rocprof_.empty()) last = &rocprof_.begin()->second.window();
      }
      if (windows.size() > max_processes)
        file.fail("the file has over 4096 processes, which is the limit");
    }
    if (!saw_table) file.refuse();
    if (last != nullptr) file.pass_warnings_to(*last);
    for (auto& entry : windows) {
      if (!entry.second.empty()) captures_.push_back(std::move(entry.second).finish());
    }
  }

  RocprofProcesses rocprof_;
  bool saw_rocprof_ = false;
  core::Captures captures_;
};

struct RocprofName {
  std::string stem;  // which a process's files share
  bool is_read;
};

std::optional<RocprofName> rocprof_name(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  const auto named = [&](const std::string& end, bool is_read) -> std::optional<RocprofName> {
    if (!path.ends_with(end)) return std::nullopt;
    return RocprofName{std::string(path.substr(0, path.size() - end.size())), is_read};
  };
  for (const std::string domain :
       {"kernel", "memory_copy", "hip_api", "hsa_api", "rccl_api", "marker_api", "rocdecode_api",
        "rocjpeg_api", "memory_allocation", "scratch_memory", "domain", "regions", "graph_launch",
        "hip_event"}) {
    const bool is_read =
        is_one_of(domain, {"kernel", "memory_copy", "regions"}) || domain.ends_with("_api");
    if (auto found = named(domain + "_trace.csv", is_read)) return found;
    if (auto found = named(domain + "_stats.csv", false)) return found;
  }
  if (auto found = named("spm_counter_collection_trace.csv", false)) return found;
  if (auto found = named("counter_collection_trace.csv", true)) return found;
  if (auto found = named("counter_collection.csv", true)) return found;
  return named("agent_info.csv", true);
}

}  // namespace

std::vector<std::vector<std::string>> group_files(const std::vector<std::string>& paths) {
  std::vector<std::vector<std::string>> groups;
  std::map<std::string, std::size_t> by_stem;
  for (const std::string& path : paths) {
    const std::optional<RocprofName> name = rocprof_name(path);
    std::size_t position =
        name ? by_stem.try_emplace(name->stem, groups.size()).first->second : groups.size();
    // A file that is named twice counts twice, as a capture would.
    if (name && position < groups.size() && std::ranges::count(groups[position], path) != 0)
      position = by_stem[name->stem] = groups.size();
    groups.resize(std::max(groups.size(), position + 1));
    groups[position].push_back(path);
  }
  return groups;
}

bool is_table_of_a_trace(std::string_view path, std::string_view head) {
  return head.starts_with("SQLite format 3") || rocprof_name(path) || CsvFile::has_header(head);
}

core::Captures import_files(std::span<const std::string> group, File first, std::string head) {
  const auto is_read = [](const std::string& path) {
    return rocprof_name(path).value_or(RocprofName{{}, true}).is_read;
  };
  const bool skips = std::ranges::any_of(group, is_read);
  Group read;
  if (is_read(group.front()) || !skips) read.read(std::move(first), std::move(head));
  for (const std::string& path : group.subspan(1)) {
    if (is_read(path)) read.read(File::open_to_read(path), {});
  }
  return read.finish(group.front(), skips ? std::ranges::count_if(group, std::not_fn(is_read)) : 0);
}

}  // namespace gpuprof::importing
