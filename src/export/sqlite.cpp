// An SQLite database of all events. docs/exports.md has the schema; columns are only ever added.
#include "export/writers.hpp"

#ifdef GPUPROF_WITH_SQLITE
#include <sqlite3.h>
#include <unistd.h>

#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/event_values.hpp"
#include "base/whole_files.hpp"
#include "export/model/slice_text.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

constexpr const char* schema = R"(
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA application_id = 0x67707566;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE processes (id INTEGER PRIMARY KEY, rank INTEGER, host TEXT, pid INTEGER, program TEXT,
  complete INTEGER, kept INTEGER, dropped INTEGER, invalid INTEGER, untimed INTEGER, pending INTEGER);
CREATE TABLE windows (process INTEGER, start_ns INTEGER, duration_ns INTEGER, monotonic_ns INTEGER, wall_ns INTEGER);
CREATE TABLE diagnostics (process INTEGER, severity TEXT, backend TEXT, code TEXT, message TEXT, fix TEXT);
CREATE TABLE devices (id INTEGER PRIMARY KEY, process INTEGER, backend TEXT, number INTEGER, name TEXT,
  driver TEXT, compute_units INTEGER, memory_bytes INTEGER);
CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE paths (id INTEGER PRIMARY KEY, parent INTEGER, name TEXT, path TEXT, depth INTEGER);
CREATE TABLE shapes (id INTEGER PRIMARY KEY, name INTEGER, mangled_name INTEGER, kind TEXT,
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  registers INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER, local_memory_bytes INTEGER,
  source_memory TEXT, destination_memory TEXT);
CREATE TABLE scope_rows (id INTEGER PRIMARY KEY, process INTEGER, parent INTEGER, path INTEGER, thread INTEGER,
  thread_name INTEGER, timing TEXT, start_ns INTEGER, duration_ns INTEGER, cut INTEGER, detail TEXT);
CREATE TABLE call_rows (id INTEGER PRIMARY KEY, process INTEGER, scope_id INTEGER, path INTEGER, name INTEGER, backend INTEGER,
  thread INTEGER, thread_name INTEGER, correlation INTEGER, timing TEXT, start_ns INTEGER, duration_ns INTEGER,
  result INTEGER, nested INTEGER);
CREATE TABLE operation_rows (id INTEGER PRIMARY KEY, process INTEGER, scope_id INTEGER, path INTEGER, call_id INTEGER,
  shape INTEGER, device_id INTEGER, context INTEGER, stream INTEGER, correlation INTEGER, timing TEXT,
  start_ns INTEGER, duration_ns INTEGER, bytes INTEGER);
CREATE TABLE waits (call_id INTEGER, kind TEXT, stream INTEGER, awaited_call_id INTEGER, awaited_stream INTEGER);
CREATE TABLE allocations (process INTEGER, backend TEXT, device INTEGER, memory TEXT, bytes INTEGER,
  start_ns INTEGER, freed_ns INTEGER, scope TEXT);
CREATE TABLE counters (operation_id INTEGER, metric TEXT, value REAL);
CREATE TABLE samples (device_id INTEGER, metric TEXT, start_ns INTEGER, duration_ns INTEGER, value REAL);

CREATE VIEW scopes AS
  SELECT s.id, s.process, rank, s.parent, p.name, p.path, depth, thread, t.text AS thread_name, timing,
    start_ns, duration_ns, cut, detail
  FROM scope_rows s JOIN processes ON processes.id = s.process JOIN paths p ON p.id = s.path
    JOIN names t ON t.id = s.thread_name;
CREATE VIEW calls AS
  SELECT c.id, c.process, rank, n.text AS name, b.text AS backend, thread, t.text AS thread_name, correlation,
    timing, start_ns, duration_ns, result, nested, scope_id, p.path AS scope
  FROM call_rows c JOIN processes ON processes.id = c.process JOIN names n ON n.id = c.name
    JOIN names b ON b.id = c.backend JOIN names t ON t.id = c.thread_name LEFT JOIN paths p ON p.id = c.path;
CREATE VIEW operations AS
  SELECT o.id, o.process, rank, n.text AS name, m.text AS mangled_name, kind, backend, d.number AS device, device_id,
    context, stream, correlation, timing, start_ns, duration_ns, bytes, call_id, scope_id, p.path AS scope,
    grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, static_shared_bytes, dynamic_shared_bytes,
    local_memory_bytes, source_memory, destination_memory
  FROM operation_rows o JOIN processes ON processes.id = o.process JOIN shapes s ON s.id = o.shape
    JOIN names n ON n.id = s.name JOIN names m ON m.id = s.mangled_name JOIN devices d ON d.id = o.device_id
    LEFT JOIN paths p ON p.id = o.path;
)";

class NewDatabase {
 public:
  NewDatabase(const std::string& path, std::string shown_name)
      : shown_name_(std::move(shown_name)) {
    sqlite3* opened = nullptr;
    // A name that starts with file: would be taken for a URI.
    const int status = sqlite3_open_v2((path.starts_with('/') ? path : "./" + path).c_str(),
                                       &opened, SQLITE_OPEN_READWRITE, nullptr);
    connection_ = {opened, sqlite3_close_v2};
    check(status);
  }

  void run(const char* sql) {
    check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
  }

  /// `table` must be a literal.
  template <class... Values>
  void insert(std::string_view table, const Values&... values) {
    std::shared_ptr<sqlite3_stmt>& statement = inserts_[table];
    if (!statement) {
      std::string sql = "INSERT INTO " + std::string(table) + " VALUES (?";
      for (std::size_t column = 1; column < sizeof...(values); ++column) sql += ",?";
      sqlite3_stmt* prepared = nullptr;
      check(sqlite3_prepare_v2(connection_.get(), (sql + ')').c_str(), -1, &prepared, nullptr));
      statement = {prepared, sqlite3_finalize};
    }
    int column = 0;
    (check(bind(statement.get(), ++column, values)), ...);
    check(sqlite3_step(statement.get()));
    sqlite3_reset(statement.get());
  }

 private:
  void check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    const int cause = sqlite3_system_errno(connection_.get());
    throw Error("cannot write " + shown_name_ + ": " +
                (cause != 0 ? std::generic_category().message(cause) : sqlite3_errstr(status)));
  }

  template <class Value>
  static int bind(sqlite3_stmt* statement, int column, const std::optional<Value>& value) {
    return value ? bind(statement, column, *value) : sqlite3_bind_null(statement, column);
  }

  template <class Value>
  static int bind(sqlite3_stmt* statement, int column, const Value& value) {
    if constexpr (std::is_floating_point_v<Value>) {
      return sqlite3_bind_double(statement, column, value);
    } else if constexpr (std::is_integral_v<Value>) {
      return sqlite3_bind_int64(statement, column, static_cast<sqlite3_int64>(value));
    } else {
      const std::string text = plain_text(value);
      return sqlite3_bind_text64(statement, column, text.data(), text.size(), SQLITE_TRANSIENT,
                                 SQLITE_UTF8);  // NOLINT(performance-no-int-to-ptr)
    }
  }

  std::string shown_name_;
  std::shared_ptr<sqlite3> connection_;
  std::map<std::string_view, std::shared_ptr<sqlite3_stmt>> inserts_;
};

using Id = std::optional<std::uint64_t>;

/// Records store 0 or an empty string for some unknown values, which become NULL.
template <class Value>
std::optional<Value> known(const Value& value) {
  return value != Value{} ? std::optional(value) : std::nullopt;
}

class RowWriter {
 public:
  RowWriter(NewDatabase& database, bool demangle, Progress& progress)
      : database_(database), demangle_(demangle), progress_(progress) {}

  void add(const ExportModel& model, const Process& process) {
    timeline_ = &process.timeline;
    add_process(process);
    add_devices();
    model.for_each_part(process, [&](const Process& part) { add_events(part); });
    ++process_;
    first_span_ = next_span_;
    device_ids_.clear();
  }

 private:
  void add_events(const Process& part) {
    part_ = &part;
    timeline_ = &part.timeline;
    add_devices();
    add_paths();
    add_configs();
    add_scopes();
    add_calls();
    add_operations();
    add_allocations();
    add_links();
    first_config_ += timeline_->configs.size();
    first_call_ += timeline_->calls.size();
    first_operation_ += timeline_->operations.size();
  }

  std::uint64_t name(Index theirs) {
    const std::string& text = timeline_->names[theirs];
    const Index known = names_.size();
    const std::uint64_t id = names_.intern(text) + 1;
    if (id > known) database_.insert("names", id, text);
    return id;
  }

  Id scope_id(Index span) const {
    while (span != no_index && timeline_->spans[span].graph_only)
      span = timeline_->spans[span].parent;
    const Id own = span != no_index && timeline_->spans[span].path != analysis::root_path
                       ? part_->id_of(span)
                       : std::nullopt;
    return own ? Id(first_span_ + *own) : std::nullopt;
  }
  Id path_of(Index span) const { return paths_[timeline_->spans[span].path]; }
  Id call_id(Index call) const { return call != no_index ? Id(first_call_ + call) : std::nullopt; }

  void add_process(const Process& process) {
    const analysis::ProcessIdentity& identity = process.identity;
    const Completeness& counts = timeline_->completeness;
    database_.insert("processes", process_, identity.rank, known(identity.host),
                     known(identity.process), known(identity.program), timeline_->complete(),
                     counts.kept, counts.dropped, counts.invalid, counts.untimed, counts.pending);
    for (const Placement& window : process.windows)
      database_.insert("windows", process_, window.start, window.length(),
                       known(window.monotonic_ns), window.wall_ns());
    for (const Diagnostic& diagnostic : timeline_->diagnostics) {
      database_.insert("diagnostics", process_, report::severity_name(diagnostic.severity),
                       diagnostic.backend, diagnostic.code, diagnostic.message, diagnostic.fix);
    }
  }

  void add_devices() {
    devices_.clear();
    for (const Device& device : timeline_->devices) {
      const auto [entry, added] = device_ids_.try_emplace(
          {device.backend, device.index, device.name, device.driver}, next_device_);
      devices_.push_back(entry->second);
      if (added)
        database_.insert("devices", next_device_++, process_, device.backend, device.index,
                         known(device.name), known(device.driver), device.compute_units,
                         device.memory_bytes);
    }
  }

  void add_paths() {
    paths_.assign(1, std::nullopt);
    for (Index path = analysis::root_path + 1; path < timeline_->paths.size(); ++path) {
      const analysis::Path& node = timeline_->paths[path];
      const std::string& own = timeline_->names[node.name];
      const auto [entry, added] =
          path_ids_.try_emplace({paths_[node.parent], own}, path_ids_.size() + 1);
      if (added)
        database_.insert("paths", entry->second, paths_[node.parent], own,
                         analysis::joined(timeline_->path_names(path)), node.depth);
      paths_.emplace_back(entry->second);
    }
  }

  void add_configs() {
    const auto part = [](const std::optional<Dim3>& size, std::uint64_t Dim3::*axis) {
      return size ? Id((*size).*axis) : std::nullopt;
    };
    const auto memory = [](MemoryKind kind) {
      return kind != MemoryKind::unknown ? std::optional(to_string(kind)) : std::nullopt;
    };
    std::uint64_t id = first_config_;
    for (const analysis::LaunchConfig& config : timeline_->configs) {
      const core::LaunchConfigDef& def = config.def;
      database_.insert("shapes", id++, name(demangle_ ? config.name : config.mangled_name),
                       name(config.mangled_name), to_string(def.kind), part(def.grid, &Dim3::x),
                       part(def.grid, &Dim3::y), part(def.grid, &Dim3::z),
                       part(def.block, &Dim3::x), part(def.block, &Dim3::y),
                       part(def.block, &Dim3::z), def.registers, def.static_shared_bytes,
                       def.dynamic_shared_bytes, def.local_memory_bytes, memory(def.source_memory),
                       memory(def.destination_memory));
    }
  }

  void add_scopes() {
    for (Index index = 0; index < timeline_->spans.size(); ++index) {
      const analysis::Span& span = timeline_->spans[index];
      next_span_ = std::max(next_span_, first_span_ + part_->id_of(index).value_or(0) + 1);
      if (!is_scope_call(span)) continue;
      const analysis::Thread& thread = timeline_->threads[span.thread];
      database_.insert("scope_rows", scope_id(index), process_, scope_id(span.parent),
                       path_of(index), thread.id, name(thread.name), to_string(span.timing),
                       analysis::start_of(span), analysis::length_of(span),
                       span.cut || span.carried, timeline_->detail_of(span));
      progress_.count_event();
    }
  }

  void add_calls() {
    std::uint64_t id = first_call_;
    for (const analysis::HostCall& call : timeline_->calls) {
      const analysis::Thread& thread = timeline_->threads[call.thread];
      database_.insert("call_rows", id++, process_, scope_id(call.span), path_of(call.span),
                       name(call.name), name(call.backend), thread.id, name(thread.name),
                       known(call.correlation), to_string(call.timing), analysis::start_of(call),
                       analysis::length_of(call), call.result, call.nested);
      progress_.count_event();
    }
  }

  void add_operations() {
    std::uint64_t id = first_operation_;
    for (const analysis::DeviceOperation& operation : timeline_->operations) {
      const analysis::Queue& queue = timeline_->queues[operation.queue];
      database_.insert(
          "operation_rows", id, process_, scope_id(operation.span), path_of(operation.span),
          call_id(operation.call), first_config_ + operation.config, devices_[queue.device],
          queue.context, queue.stream, known(operation.correlation), to_string(operation.timing),
          analysis::start_of(operation), analysis::length_of(operation), operation.bytes);
      for (const auto& [metric, value] : analysis::counters_of(*timeline_, operation))
        database_.insert("counters", id, metric, value);
      ++id;
      progress_.count_event();
    }
  }

  void add_allocations() {
    for (const gpuprof::Allocation& block : analysis::allocations_in(*timeline_)) {
      database_.insert(
          "allocations", process_, block.backend, block.device, to_string(block.memory),
          block.bytes, block.start_ns, block.freed_ns,
          block.scope.empty() ? std::nullopt : std::optional(analysis::joined(block.scope)));
    }
    // A block of an earlier part has its row already.
    std::map<std::pair<std::string, std::uint64_t>, std::uint64_t> made;
    for (const analysis::MemoryEvent& event : timeline_->memory_events) {
      const std::pair key(timeline_->names[event.backend], event.record.address);
      if (const auto row = held_rows_.extract(key)) {
        database_.run(("UPDATE allocations SET freed_ns = " + std::to_string(event.time) +
                       " WHERE rowid = " + std::to_string(row.mapped()))
                          .c_str());
      }
      made.erase(key);
      if (!event.record.freed) made[key] = ++allocations_;
    }
    held_rows_.merge(made);
    if (part_->part == nullptr || !part_->part->horizon_ns) held_rows_.clear();
  }

  void add_links() {
    for (const analysis::Dependency& wait : timeline_->dependencies) {
      database_.insert("waits", call_id(wait.call), to_string(wait.kind), wait.stream,
                       call_id(wait.awaited_call), wait.awaited_stream);
    }
    for (const analysis::SampledCounter& sample : timeline_->samples) {
      database_.insert("samples", devices_[sample.device], timeline_->names[sample.name],
                       sample.start, sample.length(), sample.value);
    }
  }

  NewDatabase& database_;
  bool demangle_;
  Progress& progress_;
  const Process* part_ = nullptr;
  const Timeline* timeline_ = nullptr;
  analysis::Names names_;
  std::map<std::pair<Id, std::string>, std::uint64_t> path_ids_;
  std::vector<Id> paths_;  // the row id of each of the current process's paths
  std::uint64_t process_ = 0;
  std::map<std::tuple<std::string, std::uint64_t, std::string, std::string>, std::uint64_t>
      device_ids_;
  std::vector<std::uint64_t> devices_;  // the row id of each of the current part's
  std::map<std::pair<std::string, std::uint64_t>, std::uint64_t>
      held_rows_;  // by backend and address
  std::uint64_t allocations_ = 0;
  std::uint64_t next_device_ = 1;
  std::uint64_t next_span_ = 1;
  std::uint64_t first_config_ = 1;
  std::uint64_t first_span_ = 1;
  std::uint64_t first_call_ = 1;
  std::uint64_t first_operation_ = 1;
};

}  // namespace

void write_sqlite(const ExportModel& model, const std::string& path, Progress& progress) {
  if (is_special_file(path)) throw Error(path + " is not a regular file, and a database needs one");
  // SQLite would apply an open database's journal to the new file.
  for (const char* suffix : {"-wal", "-journal"}) {
    if (access((follow_links(path) + suffix).c_str(), F_OK) == 0)
      throw Error(path + " is in use, as " + path + suffix +
                  " shows: close it, or name another file");
  }
  write_whole_file(
      path,
      [&](File& file) {
        NewDatabase database(file.path(), path);
        database.run(schema);
        RowWriter writer(database, model.options.demangle, progress);
        for (const Process& process : model.processes) writer.add(model, process);
        database.run("COMMIT");
      },
      NeedsPath::yes);
}

}  // namespace gpuprof::exporting
#else
void gpuprof::exporting::write_sqlite(const ExportModel&, const std::string&, Progress&) {
  throw Error("this gpuprof was built without SQLite: install libsqlite3-dev and build it again");
}
#endif
