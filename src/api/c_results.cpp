// The C API's results, and the questions about a profile that give one.
#include "api/c_results.hpp"

#include "analysis/timeline/facts.hpp"
#include "api/columns.hpp"
#include "api/event_tables.hpp"
#include "base/pattern.hpp"
#include "options/parsing.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/notes.hpp"

void gpuprof_result::add(gpuprof::report::Table table) {
  std::string name = table.json_key;
  tables.emplace_back(std::move(name),
                      [table = std::move(table)] { return gpuprof::api::new_table(table); });
}

void gpuprof_result::add_values(std::vector<std::pair<std::string, gpuprof::report::Cell>> values) {
  gpuprof::report::Table table{"values", 1, {}};
  for (auto& [key, cell] : values) {
    table.columns.push_back(gpuprof::report::json_column(
        std::move(key), [value = std::move(cell)](std::size_t) { return value; }));
  }
  add(std::move(table));
}

namespace gpuprof::api {

report::Table diagnostics_table(std::vector<Diagnostic> diagnostics) {
  return ListTable("diagnostics", std::move(diagnostics))
      .column("code", &Diagnostic::code)
      .column("severity", [](const Diagnostic& one) { return report::severity_name(one.severity); })
      .column("backend", &Diagnostic::backend)
      .column("message", &Diagnostic::message)
      .column("fix", &Diagnostic::fix);
}

report::Table devices_table(std::string name, std::vector<Device> devices) {
  return ListTable(std::move(name), std::move(devices))
      .column("backend", &Device::backend)
      .column("index", &Device::index)
      .column("name", &Device::name)
      .column("driver", &Device::driver)
      .column("compute_units", &Device::compute_units)
      .column("memory_bytes", &Device::memory_bytes)
      .column("is_cpu", &Device::is_cpu);
}

namespace {

/// A report's tables, as its renderers get them.
class LaidOutReport : public Report {
 public:
  explicit LaidOutReport(Report built) : Report(std::move(built)) {}

  report::Document document() const { return layout_->make_document(); }
  const analysis::Timeline& timeline() const { return data_->timeline(); }
};

void add_view(gpuprof_result& result, const std::shared_ptr<const LaidOutReport>& view) {
  report::Document document = view->document();
  for (std::size_t index = 0; index < document.tables.size(); ++index) {
    if (document.tables[index].json_key.empty()) continue;
    // A document caches rows as it is read, so each reader makes its own.
    result.tables.emplace_back(document.tables[index].json_key,
                               [view, index] { return new_table(view->document().tables[index]); });
  }
  result.add_values(std::move(document.json_values));
  analysis::respell_options(document.diagnostics, view->timeline().origin());
  std::vector<Diagnostic> diagnostics = view->timeline().diagnostics;
  diagnostics.insert(diagnostics.end(), document.diagnostics.begin(), document.diagnostics.end());
  result.add(diagnostics_table(std::move(diagnostics)));
  result.texts = {{"table", [view] { return view->text(); }},
                  {"csv", [view] { return view->csv(); }},
                  {"json", [view] { return view->json(); }}};
}

void add_scope(gpuprof_result& result, const ScopeDetail& scope) {
  result.subject.emplace(scope);
  report::Table values = report::scopes_json(report::share(std::vector<ScopeStats>{scope}));
  values.json_key = "values";
  result.add(std::move(values));
  for (const auto& [name, make] :
       {std::pair("activities", &new_activity_table), {"api_calls", &new_api_call_table}}) {
    result.tables.emplace_back(name, [data = scope.source, path = scope.path, new_events = make] {
      return new_events(data->timeline(), &path);
    });
  }
}

/// The calls that read an option.
std::vector<std::string> users_of(const options::Option& option) {
  const bool records = option.field.starts_with("Options::");
  const std::array uses{
      std::pair("recording", records),
      std::pair("report", (option.places & options::in_report) != 0),
      std::pair("export", (option.places & options::in_export) != 0),
      std::pair("diff", (option.places & options::in_diff) != 0),
      std::pair("benchmark", records || option.field.starts_with("BenchmarkOptions::")),
      std::pair("peaks", is_one_of(option.key, {"device", "refresh", "ceiling"}))};
  std::vector<std::string> users;
  for (const auto& [user, is_used] : uses) {
    if (is_used) users.emplace_back(user);
  }
  return users;
}

/// The function that is listed under this name. Throws an Error that lists the names.
template <class Entries>
const auto& named_entry(const char* what, std::string_view name, const Entries& entries) {
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.emplace_back(entry.first);
  return entries[options::parse_choice(what, name, names)].second;
}

}  // namespace
}  // namespace gpuprof::api

gpuprof_table* gpuprof_settings_describe() {
  using namespace gpuprof;
  using options::Option;
  return api::guarded<gpuprof_table*>(nullptr, [] {
    std::vector<const Option*> keys;
    for (const Option& option : options::all()) {
      if ((option.places & options::in_c) != 0) keys.push_back(&option);
    }
    return api::new_table(
        api::ListTable("options", keys)
            .column("key", &Option::key)
            .column("field", [](const Option* one) { return report::unless_empty(one->field); })
            .column("flag",
                    [](const Option* one) {
                      return one->places != options::in_c ? one->name(options::Spelling::flag)
                                                          : report::Cell();
                    })
            .column("value",
                    [](const Option* one) {
                      return one->value_name.empty() ? "on|off" : one->value_name;
                    })
            .column("help", &Option::help)
            .column("used_by", [](const Option* one) { return api::users_of(*one); }));
  });
}

const char* gpuprof_result_table_name(const gpuprof_result* result, uint64_t index) {
  return result != nullptr && index < result->tables.size() ? result->tables[index].first.c_str()
                                                            : nullptr;
}

gpuprof_table* gpuprof_result_table(const gpuprof_result* result, const char* name) {
  using namespace gpuprof::api;
  return guarded<gpuprof_table*>(nullptr, [&] {
    return named_entry("table", required(name, "name"), required(result, "result")->tables)();
  });
}

char* gpuprof_result_text(const gpuprof_result* result, const char* format) {
  using namespace gpuprof::api;
  return guarded<char*>(nullptr, [&] {
    if (required(result, "result")->texts.empty())
      throw gpuprof::Error("this result has only tables");
    return copy_for_caller(named_entry("format", or_else(format, "table"), result->texts)());
  });
}

gpuprof_result* gpuprof_profile_view(const gpuprof_profile* profile, const char* view,
                                     const gpuprof_settings* settings) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const View chosen = parse_view(api::or_else(view, "summary"));
    if (settings != nullptr) report::check_options({chosen}, settings->given);
    api::add_view(result,
                  std::make_shared<api::LaidOutReport>(report::info_on(chosen).build(
                      api::required(profile, "profile")->value, api::values_of(settings).report)));
  });
}

gpuprof_result* gpuprof_profile_overview(const gpuprof_profile* profile) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const Profile& whole = api::required(profile, "profile")->value;
    const Completeness counts = whole.completeness();
    result.subject.emplace(whole);
    result.add_values({{"windows", std::uint64_t{whole.windows()}},
                       {"duration_ns", whole.duration_ns()},
                       {"own_cost_ns", whole.own_cost_ns()},
                       {"complete", whole.complete()},
                       {"kept", counts.kept},
                       {"dropped", counts.dropped},
                       {"invalid", counts.invalid},
                       {"untimed", counts.untimed},
                       {"pending", counts.pending}});
    result.add(api::diagnostics_table(whole.diagnostics()));
    result.add(api::devices_table("devices", whole.devices()));
    result.add(api::ListTable("clocks", whole.clocks())
                   .column("backend", &Clock::backend)
                   .column("name", &Clock::name)
                   .column("uncertainty_ns", &Clock::uncertainty_ns));
  });
}

gpuprof_result* gpuprof_profile_scope(const gpuprof_profile* profile, const char* name) {
  using namespace gpuprof::api;
  return result_from([&](gpuprof_result& result) {
    add_scope(result,
              required(profile, "profile")->value.scope(std::string_view(required(name, "name"))));
  });
}

gpuprof_result* gpuprof_profile_scope_path(const gpuprof_profile* profile, const char* const* names,
                                           uint64_t count) {
  using namespace gpuprof::api;
  return result_from([&](gpuprof_result& result) {
    const auto path = items_in(names, count, "names");
    add_scope(
        result,
        required(profile, "profile")->value.scope(gpuprof::ScopePath(path.begin(), path.end())));
  });
}

gpuprof_status gpuprof_profile_what_if(const gpuprof_profile* profile,
                                       const gpuprof_settings* settings, int64_t* window_ns,
                                       int64_t* predicted_ns) {
  using namespace gpuprof;
  return api::guarded(GPUPROF_FAILED, [&] {
    if (settings != nullptr) report::check_options({View::critical_path}, settings->given);
    const ReportOptions options = api::values_of(settings).report;
    const Prediction found =
        api::required(profile, "profile")->value.what_if(options.what_if, options);
    *api::required(window_ns, "window_ns") = found.window_ns;
    *api::required(predicted_ns, "predicted_ns") = found.predicted_ns;
    return GPUPROF_OK;
  });
}

void gpuprof_result_free(gpuprof_result* result) {
  delete result;
}
