// One page: the files of page/, with a profile's data between them.
#include "export/html/page_json.hpp"
#include "export/html/page_packing.hpp"
#include "export/tracks.hpp"
#include "export/writers.hpp"

namespace gpuprof::exporting {
namespace {

// page_html, page_css and page_scripts
#include "page_files.inc"

std::string write_tracks(const Process& process, const std::vector<PageTrack>& tracks,
                         Packer& packer) {
  std::vector<std::string> items;
  const auto add = [&](const std::string& heading, const std::string& name, const char* kind,
                       const std::vector<std::string>& sizes) {
    items.push_back(JsonObject()
                        .add("heading", shown(heading))
                        .add("name", shown(name))
                        .add("kind", std::string(kind))
                        .nest("sizes", report::json_array(sizes, std::identity()))
                        .text());
  };
  packer.begin_process(process.timeline);
  for (const PageTrack& track : tracks) {
    std::vector<std::string> sizes;
    sizes.reserve(track.rows.size());
    for (const auto& row : track.rows) sizes.push_back(std::to_string(packer.write(row)));
    add(track.heading, track.name, track.kind, sizes);
  }
  for (const Series& series : process.series) {
    add(series.device != no_index ? exporting::title_of(process.timeline.devices[series.device])
                                  : "Contexts",
        series.name, series.in_bytes ? "bytes" : "counter", {std::to_string(packer.write(series))});
  }
  return array_of(items);
}

std::string title_for(const ExportModel& model) {
  if (!model.options.title.empty()) return model.options.title;
  const bool is_named = !model.processes.empty() && !model.processes[0].identity.program.empty();
  return is_named ? model.processes[0].identity.program : "Profile";
}

std::string scope_filter(const ExportOptions& options) {
  if (options.scope.empty()) return "";
  return options.scope_call == 0 ? options.scope
                                 : options.scope + ", pass " + std::to_string(options.scope_call);
}

/// Without a <, nothing in it can end its script element.
void write_inside_script(Output& out, std::string_view json) {
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;
       json.remove_prefix(at + 1))
    out << json.substr(0, at) << "\\u003c";
  out << json;
}

void write_data(const ExportModel& model, Output& out, Progress& progress) {
  progress.say("adding up");
  const PageTables tables(model);
  PageLabels labels;
  std::vector<std::vector<PageTrack>> tracks;
  for (const Process& process : model.processes)
    tracks.push_back(
        page_tracks_of(process, tables.groups_of(tracks.size()), model.options.demangle, labels));
  const std::int64_t grain =
      model.events > model.options.max_events
          ? grain_for(tracks, model.options.max_events, model.extent.length())
          : 0;

  out << R"(<script id="packed-events" type="application/octet-stream">)";
  Packer packer(out, progress, labels, grain);
  std::vector<std::string> processes;
  for (const Process& process : model.processes) {
    JsonObject object;
    object.nest("tracks",
                write_tracks(process, std::exchange(tracks[processes.size()], {}), packer));
    add_findings(object, process, process.explanation.value());
    processes.push_back(object.text());
  }
  packer.finish();

  out << "</script>\n"
      << R"(<script id="model" type="application/json">)";
  write_inside_script(out, JsonObject()
                               .add("title", shown(title_for(model)))
                               .add("start", model.extent.start)
                               .add("end", model.extent.end)
                               .add("cutToTime", model.options.start_ns || model.options.end_ns)
                               .add("cutToScope", shown(scope_filter(model.options)))
                               .add("eventCount", model.events)
                               .add("maxEvents", std::uint64_t{model.options.max_events})
                               .add("grain", grain)
                               .nest("names", labels.names_json())
                               .nest("labels", labels.labels_json())
                               .nest("groups", tables.json())
                               .nest("processes", array_of(processes))
                               .text());
  out << "</script>\n";
}

}  // namespace

void write_html(const ExportModel& model, Output& out, Progress& progress) {
  std::string_view rest = page_html;
  const auto copy_until = [&](std::string_view element) {
    const std::size_t at = rest.find(element);
    out << rest.substr(0, at);
    rest.remove_prefix(at + element.size());
  };
  copy_until(R"(<link rel="stylesheet" href="style.css" />)");
  out << "<style>\n" << page_css << "</style>";
  copy_until(R"(<script type="module" src="main.js"></script>)");
  write_data(model, out, progress);
  out << "<script type=\"module\">\n";
  for (const std::string_view script : page_scripts) out << script;
  out << "</script>" << rest;
}

}  // namespace gpuprof::exporting
