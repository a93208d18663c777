#include <gpuprof/io.hpp>

#include <charconv>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "cli/rates.hpp"

namespace gpuprof::cli {
namespace {

/// Of "NAME=2" or "NAME=2x". A name may hold an equals sign itself.
Speedup parse_speedup(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  Speedup speedup{text.substr(0, equals), 0};
  if (equals != std::string::npos && equals != 0) {
    const char* end = text.data() + text.size() - (text.ends_with('x') ? 1 : 0);
    if (std::from_chars(&text[equals + 1], end, speedup.factor).ptr == end && speedup.factor > 0)
      return speedup;
  }
  throw Error("--what-if is " + json_string(text) +
              ", and must be a name and how many times as fast, such as solve=2");
}

}  // namespace

void print_report(const ReportRequest& request, std::ostream& out) {
  // A mistyped flag is refused before any large file is read.
  const bool implies_path = !request.what_if.empty() && request.view.empty();
  const View view = implies_path           ? View::critical_path
                    : request.view.empty() ? View::summary
                                           : parse_view(request.view);
  const Format format = parse_format(request.format);
  ReportOptions options{.time_unit = parse_time_unit(request.time_unit),
                        .demangle = request.demangling == "on",
                        .scope = request.scope,
                        .scope_call = request.scope_call,
                        .top = request.top};
  for (const std::string& text : request.what_if) options.what_if.push_back(parse_speedup(text));
  if (!options.what_if.empty() && (view != View::critical_path || format == Format::csv))
    throw Error("--what-if goes with --view critical-path, as a table or JSON");
  const bool explains = view == View::critical_path || view == View::gaps || view == View::advice ||
                        view == View::roofline || view == View::top_down || view == View::counters;
  if ((!options.scope.empty() || options.scope_call != 0) && !explains) {
    throw Error(
        "--scope and --pass go with --view critical-path, gaps, advice, roofline, top-down or "
        "counters");
  }
  for (const std::string& text : request.ceilings)
    options.ceilings.push_back(parse_ceiling("--ceiling", text));
  if (!options.ceilings.empty() && view != View::roofline && view != View::advice)
    throw Error("--ceiling goes with --view roofline or advice");

  // Of the views that need no single events, only each file's totals stay in memory.
  const bool totals = view == View::summary || view == View::scopes || view == View::ranks ||
                      view == View::estimate;
  (totals ? io::load_totals(request.files) : io::load(request.files))
      .report(view, options)
      .write(out, format);
}

}  // namespace gpuprof::cli
