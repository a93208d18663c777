// One page: the files of page/, with a profile's data between them.
#include "export/html/page_packing.hpp"
#include "export/html/page_sections.hpp"
#include "export/model/tracks.hpp"
#include "export/writers.hpp"

namespace gpuprof::exporting {
namespace {

// page_html, page_css and page_scripts
#include "page_files.inc"

/// Describes the tracks in `json`, and gives their events to the packer.
void write_tracks(JsonWriter& json, const Process& process, const std::vector<PageTrack>& tracks,
                  Packer& packer) {
  const auto begin_track = [&](const std::string& heading, const std::string& name,
                               const char* kind) {
    json.new_line(1).begin_object().member("heading", printable(heading));
    json.member("name", printable(name)).member("kind", kind).key("sizes").begin_array();
  };
  packer.begin_process(process.timeline);
  json.key("tracks").begin_array();
  for (const PageTrack& track : tracks) {
    begin_track(track.heading, track.name, track.kind);
    for (const auto& row : track.rows) json.value(packer.write(row));
    json.end().end();
  }
  for (const Series& series : process.series) {
    begin_track(
        series.device != no_index ? title_of(process.timeline.devices[series.device]) : "Contexts",
        series.name, series.in_bytes ? "bytes" : "counter");
    json.value(packer.write(series)).end().end();
  }
  json.end();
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

/// Escapes every <, so that nothing in the JSON can end its script element.
void write_inside_script(Output& out, std::string_view json) {
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;
       json.remove_prefix(at + 1))
    out << json.substr(0, at) << "\\u003c";
  out << json;
}

void write_data(const ExportModel& model, const core::Captures& windows, Output& out,
                Progress& progress) {
  progress.show("adding up");
  const PageTables tables(model);
  const PageJob job(model, windows);
  PageLabels labels;
  PageStacks stacks;
  std::vector<std::vector<PageTrack>> tracks;
  for (const Process& process : model.processes)
    tracks.push_back(page_tracks_of(process, tables.groups_of(tracks.size()),
                                    job.waits_of(tracks.size()), model.options.demangle, labels));
  const std::int64_t grain =
      model.events > model.options.max_events
          ? grain_for(tracks, model.options.max_events, model.extent.length())
          : 0;

  out << R"(<script id="packed-events" type="application/octet-stream">)";
  Packer packer(out, progress, labels, stacks, grain);
  // Packing decides which labels are used, so it comes first, and this text is kept until later.
  JsonWriter processes;
  processes.begin_array();
  for (std::size_t index = 0; index < tracks.size(); ++index) {
    const Process& process = model.processes[index];
    stacks.begin_process(process.timeline);
    write_tracks(processes.new_line(1).begin_object(), process, std::exchange(tracks[index], {}),
                 packer);
    stacks.write_launches(processes, process.timeline, tables.groups_of(index));
    tables.write_process(processes, index);
    write_findings(processes, process, job.findings_of(index));
    write_steps(processes, process.explanation.value(), model.extent);
    job.write_rank(processes, index);
    processes.end();
  }
  packer.finish();

  out << "</script>\n"
      << R"(<script id="model" type="application/json">)";
  JsonWriter json;
  json.begin_object()
      .member("title", printable(title_for(model)))
      .member("start", model.extent.start)
      .member("end", model.extent.end)
      .member("cutToTime", model.options.start_ns || model.options.end_ns)
      .member("cutToScope", printable(scope_filter(model.options)))
      .member("eventCount", model.events)
      .member("maxEvents", model.options.max_events)
      .member("grain", grain);
  labels.write(json);
  stacks.write(json);
  tables.write(json);
  job.write(json);
  write_source_lines(json, windows, model.options.demangle);
  write_inside_script(out, json.key("processes").raw(processes.end().take()).end().take());
  out << "</script>\n";
}

}  // namespace

void write_html(const ExportModel& model, const core::Captures& windows, Output& out,
                Progress& progress) {
  std::string_view rest = page_html;
  const auto copy_until = [&](std::string_view element) {
    const std::size_t at = rest.find(element);
    out << rest.substr(0, at);
    rest.remove_prefix(at + element.size());
  };
  copy_until(R"(<link rel="stylesheet" href="style.css" />)");
  out << "<style>\n" << page_css << "</style>";
  copy_until(R"(<script type="module" src="main.js"></script>)");
  write_data(model, windows, out, progress);
  out << "<script type=\"module\">\n";
  for (const std::string_view script : page_scripts) out << script;
  out << "</script>" << rest;
}

}  // namespace gpuprof::exporting
