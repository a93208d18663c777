// A comparison as one HTML page. It has no script: rows fold by <details>, and charts are SVG.
#include <gpuprof/diff.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/formatting/formatting.hpp"
#include "analysis/formatting/short_names.hpp"
#include "diff/names.hpp"
#include "diff/wording.hpp"

namespace gpuprof::diffing {
namespace {

using namespace formatting;

// The colours are those of the HTML report.
constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; --page: #f4f6f8; --paper: #fff; --ink: #1b1f24; --muted: #59636e;
  --line: #dfe3e8; --bad: #b3261e; --good: #0a6b4d; --unsure: #8a5a00; --base: #8c97a3; --new: #2f8fd6 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1014; --paper: #14181d; --ink: #e6e9ed; --muted: #9aa4af; --line: #2d343c;
    --bad: #ff8a80; --good: #5cc4a4; --unsure: #f0b23a; --base: #7c8794; --new: #5aaee8 }
}
body { max-width: 1400px; margin: 0 auto; padding: 12px 20px; background: var(--page);
  color: var(--ink); font: 14px/1.45 system-ui, "Liberation Sans", sans-serif; overflow-wrap: anywhere }
h1, h2, p, figure { margin: 0 }
h1, h2 { display: inline; font-size: 16px }
summary { cursor: pointer }
header, article { margin: 6px 0; padding: 8px 14px; border: 1px solid var(--line);
  border-left: 4px solid var(--tone, var(--line)); border-radius: 6px; background: var(--paper) }
#verdict { color: var(--tone); font-size: 18px; font-weight: 600 }
main > details { margin: 10px 0 }
article { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 6fr); gap: 4px 24px }
@media (max-width: 800px) { article { grid-template-columns: minmax(0, 1fr) } }
.name { font-weight: 600 }
.name code { font-weight: 400 }
.verdict { color: var(--tone, var(--muted)) }
.muted, figcaption { color: var(--muted); font-size: 13px }
.failed { --tone: var(--bad) }
.passed { --tone: var(--good) }
.cannot_tell { --tone: var(--unsure) }
.charts { display: flex; gap: 20px; align-items: center }
figure { flex: 1; min-width: 0 }
figure > svg { display: block; width: calc(100% - 50px); height: 72px; margin-left: 34px; overflow: visible }
svg text { fill: var(--muted); font-size: 11px }
svg .base { fill: var(--base) }
svg .new { fill: var(--new) }
svg line { stroke: var(--line) }
svg .median { stroke: var(--ink); stroke-width: 1.5 }
svg circle { stroke: var(--ink) }
</style>
)";

std::string as_html(std::string_view text) {
  return with_references(text, "&<>\"'");
}

/// `content` is HTML.
std::string html_element(const std::string& tag, const std::string& attributes,
                         const std::string& content) {
  return "<" + tag + (attributes.empty() ? "" : " ") + attributes + ">" + content + "</" + tag +
         ">";
}

std::string remark(std::string_view text) {
  return html_element("p", "class=muted", as_html(text));
}

/// The axis that a row's two sides share. It is logarithmic if the times lie far apart.
class TimeAxis {
 public:
  TimeAxis(double least, double most) : is_logarithmic(most > 4 * least) {
    // A difference far below any threshold must not fill the chart.
    const double margin = is_logarithmic ? (scaled(most) - scaled(least)) / 25
                                         : std::max({(most - least) / 25, most / 50, 1.0});
    low_ = std::max(scaled(least) - margin, 0.0);
    high_ = scaled(most) + margin;
  }

  /// From 0 to 1.
  double place_of(double ns) const { return (scaled(ns) - low_) / (high_ - low_); }

  /// Up to five round times.
  std::vector<double> ticks() const {
    constexpr std::size_t most = 5;
    std::vector<double> times;
    if (is_logarithmic) {
      for (int decade = 0; decade < 19; ++decade) {
        const double power = std::pow(10, decade);
        for (const double ns : {power, 2 * power, 5 * power}) {
          if (scaled(ns) > low_ && scaled(ns) < high_) times.push_back(ns);
        }
      }
      const std::size_t stride = (times.size() + most - 1) / most;
      std::vector<double> spaced;
      for (std::size_t at = 0; at < times.size(); at += stride) spaced.push_back(times[at]);
      return spaced;
    }
    const double least_step = (high_ - low_) / most;
    const double power = std::pow(10, std::floor(std::log10(least_step)));
    const double step = power * (least_step <= 2 * power ? 2 : least_step <= 5 * power ? 5 : 10);
    for (std::size_t index = 0; index < most; ++index) {
      const double ns = step * (std::ceil(low_ / step) + static_cast<double>(index));
      if (ns < high_) times.push_back(ns);
    }
    return times;
  }

  const bool is_logarithmic;

 private:
  double scaled(double ns) const { return is_logarithmic ? std::log1p(ns) : ns; }

  double low_;
  double high_;
};

// In pixels. The base is drawn upwards from the axis, and the new side downwards.
constexpr int axis_y = 29;
constexpr int bar_height = 27;
constexpr int bin_count = 60;

std::string percent_at(double place) {
  return with_decimals(100 * place, 1) + "%";
}

std::string svg_line(const char* attributes, double from_x, double to_x, int from_y, int to_y) {
  return html_element("line",
                      std::string(attributes) + " x1=" + percent_at(from_x) +
                          " x2=" + percent_at(to_x) + " y1=" + std::to_string(from_y) +
                          " y2=" + std::to_string(to_y),
                      "");
}

/// One side's times on the device, or on the host.
struct Distribution {
  const char* side;
  int direction;  // -1 is upwards
  DiffTimes times = {};
  std::optional<double> median_ns = {};

  std::string histogram(const TimeAxis& axis) const {
    std::array<int, bin_count> bins{};
    for (const double ns : times.samples_ns)
      ++bins.at(std::clamp(static_cast<int>(axis.place_of(ns) * bin_count), 0, bin_count - 1));
    const double tallest = std::ranges::max(bins);
    std::string bars;
    for (int bin = 0; bin < bin_count; ++bin) {
      if (bins[bin] == 0) continue;
      const auto height = static_cast<int>(std::max(bar_height * bins[bin] / tallest, 2.0));
      bars += html_element("rect",
                           "x=" + percent_at((bin + 0.05) / bin_count) +
                               " width=" + percent_at(0.9 / bin_count) +
                               " y=" + std::to_string(direction < 0 ? axis_y - height : axis_y) +
                               " height=" + std::to_string(height),
                           "");
    }
    return bars;
  }

  std::string svg(const TimeAxis& axis) const {
    if (!median_ns) return "";
    const double median = axis.place_of(*median_ns);
    std::string marks = histogram(axis) + svg_line("class=median", median, median, axis_y,
                                                   axis_y + direction * (bar_height + 2));
    if (times.runs_ns.size() > 1 || times.samples_ns.empty()) {
      for (const double ns : times.runs_ns) {
        marks += html_element("circle",
                              "r=3.5 cx=" + percent_at(axis.place_of(ns)) +
                                  " cy=" + std::to_string(axis_y + direction * bar_height / 2),
                              "");
      }
    }
    return html_element("g", std::string("class=") + side, marks);
  }
};

/// What a chart cannot show, or nothing.
std::string gaps_in(const DiffRow& row, const std::array<Distribution, 2>& sides) {
  std::vector<std::string> lacking;
  for (const Distribution& one : sides) {
    if (one.median_ns && one.times.samples_ns.empty()) lacking.emplace_back(one.side);
  }
  if (lacking.empty()) return "";
  if (row.by_total) return "A run has one total, so there is no distribution of calls.";
  return (lacking.size() == 1 ? "The " + lacking[0] + " side has no distribution: it kept"
                              : "Neither side has a distribution: they kept") +
         " only statistics.";
}

std::string chart_of(const DiffRow& row, bool on_host) {
  std::array sides{Distribution{"base", -1}, Distribution{"new", 1}};
  std::vector<double> all;
  for (const auto& [figures, one] :
       {std::pair(&row.base, &sides.front()), std::pair(&row.current, &sides.back())}) {
    if (!*figures) continue;
    one->times = on_host ? (*figures)->host_times : (*figures)->times;
    one->median_ns = on_host ? (*figures)->host_median_ns : (*figures)->median_ns;
    std::ranges::copy(one->times.samples_ns, std::back_inserter(all));
    std::ranges::copy(one->times.runs_ns, std::back_inserter(all));
  }
  if (all.empty() || std::ranges::max(all) == 0) return "";
  const TimeAxis axis(std::ranges::min(all), std::ranges::max(all));
  const std::string caption = (row.by_total ? on_host ? "Total host time" : "Total device time"
                               : row.type == DiffRow::Type::benchmark
                                   ? on_host ? "Host time of a sample" : "Time of a sample"
                               : on_host ? "Host time of a call"
                                         : "Device time of a call") +
                              std::string(axis.is_logarithmic ? ", on a log scale" : "");

  std::string marks = svg_line("", 0, 1, axis_y, axis_y);
  for (const double ns : axis.ticks()) {
    const double place = axis.place_of(ns);
    marks += svg_line("", place, place, 0, 2 * axis_y) +
             html_element("text", "y=70 text-anchor=middle x=" + percent_at(place), time_text(ns));
  }
  for (const Distribution& one : sides) {
    const int y = axis_y + 4 + one.direction * bar_height / 2;
    marks += html_element("text", "x=-34 y=" + std::to_string(y), one.side) + one.svg(axis);
  }
  const std::string label = caption + ": base " + time_text(sides[0].median_ns) + ", new " +
                            time_text(sides[1].median_ns);
  return html_element("figure", "",
                      html_element("figcaption", "", caption + ". " + gaps_in(row, sides)) +
                          html_element("svg", "role=img aria-label=\"" + label + "\"", marks));
}

/// "21.777ms → 15.078ms, -30.8% (-32.1% … -29.4%)", or nothing if neither side has that time.
std::string times_line(const DiffRow& row, bool on_host) {
  const auto median = [&](const std::optional<DiffFigures>& side) {
    return !side ? std::nullopt : on_host ? side->host_median_ns : side->median_ns;
  };
  if (!median(row.base) && !median(row.current)) return "";
  const auto& change = on_host ? row.host_change : row.change;
  const auto& interval = on_host ? row.host_change_interval : row.change_interval;
  std::string line = row.base && row.current
                         ? time_text(median(row.base)) + " → " + time_text(median(row.current))
                         : time_text(median(row.base ? row.base : row.current));
  if (change) line += ", " + html_element("b", "", change_text(*change));
  if (interval)
    line += " " + html_element("span", "class=muted", "(" + interval_text(interval) + ")");
  return html_element("p", "", (on_host ? "Host: " : "") + line);
}

std::string sample_counts(const DiffRow& row) {
  const auto pair_of = [&](std::uint64_t DiffFigures::*count) {
    const auto text = [&](const std::optional<DiffFigures>& side) {
      return side ? std::to_string(*side.*count) : "-";
    };
    return text(row.base) + " / " + text(row.current);
  };
  const auto most = [&](std::uint64_t DiffFigures::*count) {
    return std::max(row.base ? *row.base.*count : 0, row.current ? *row.current.*count : 0);
  };
  return (most(&DiffFigures::samples) > 0 ? " · samples " + pair_of(&DiffFigures::samples) : "") +
         (most(&DiffFigures::runs) > 1 ? " · runs " + pair_of(&DiffFigures::runs) : "");
}

std::string name_html(const DiffRow& row, ShortNames& kernels) {
  const std::string name = printable(row.name);
  const NameParts parts = name_parts_of(row);
  const std::string shown =
      row.type == DiffRow::Type::kernel
          ? printable(parts.before) + kernels.fit(parts.middle, usual_name_width) + parts.after
          : without_middle(name, usual_name_width);
  if (shown == name) return html_element("p", "class=name", as_html(name));
  return html_element(
      "details", "class=name",
      html_element("summary", "", as_html(shown)) + html_element("code", "", as_html(name)));
}

/// The verdict or, for a row that changed in a way that the gate does not judge, that change.
std::string label_of(const DiffRow& row, GatedTime gated) {
  const Group group = group_of(row, gated);
  if (group == Group::worse_but_not_gated) return "host slower, not gated";
  std::string verdict = verdict_text(row, gated);
  if (group != Group::changed_otherwise) return verdict;
  return verdict == "-" ? "counts changed" : verdict + " time, counts changed";
}

std::string row_html(const DiffRow& row, GatedTime gated, ShortNames& kernels) {
  const Group group = group_of(row, gated);
  const char* tone = group == Group::worse    ? "class=failed"
                     : group == Group::better ? "class=passed"
                     : group == Group::undecided || group == Group::worse_but_not_gated
                         ? "class=cannot_tell"
                         : "";
  const std::string facts =
      html_element(
          "p", "",
          html_element("b", "class=verdict", label_of(row, gated)) +
              html_element("span", "class=muted", " · " + name_of(row.type) + sample_counts(row))) +
      times_line(row, false) + times_line(row, true) + (row.note.empty() ? "" : remark(row.note));
  const bool draws_host =
      gated != GatedTime::device || row.host_verdict == DiffRow::Verdict::slower;
  const bool draws_device = gated != GatedTime::host || !row.host_verdict;
  const std::string charts =
      (draws_device ? chart_of(row, false) : "") + (draws_host ? chart_of(row, true) : "");
  return html_element(
             "article", tone,
             html_element("div", "", name_html(row, kernels) + facts) +
                 html_element("div", "class=charts",
                              charts.empty() ? remark("This row has no times.") : charts)) +
         "\n";
}

/// Such as "3 faster · 1 new · 44 same", of all rows whatever DiffOptions::top is.
std::string tally_of(const Diff& found) {
  std::vector<std::pair<std::string, int>> verdicts;
  for (const DiffRow* row : listing_of(found, 0).rows) {
    const std::string verdict = label_of(*row, found.options.time);
    if (verdict == "-") continue;
    const auto known = std::ranges::find(verdicts, verdict, &std::pair<std::string, int>::first);
    ++(known != verdicts.end() ? *known : verdicts.emplace_back(verdict, 0)).second;
  }
  std::string text;
  for (const auto& [verdict, rows] : verdicts)
    text += (text.empty() ? "" : " · ") + std::to_string(rows) + " " + verdict;
  return text;
}

std::string header_html(const Diff& found, const std::string& title) {
  std::string content = html_element("h1", "", "gpuprof diff") + " " +
                        html_element("span", "class=muted", as_html(title));
  for (const Diagnostic& diagnostic : found.diagnostics) {
    content += html_element("p", "class=diagnostic",
                            as_html(diagnostic.message) + " " +
                                html_element("span", "class=muted", as_html(diagnostic.fix)));
  }
  content += html_element("p", "id=verdict", as_html(conclusion_of(found))) +
             html_element("p", "id=tally", tally_of(found)) +
             remark(
                 "Bars are a histogram of the samples, dots are whole runs, and a line marks "
                 "the time that is compared. The true change lies in the interval in brackets.");
  return html_element("header", "class=" + name_of(found.gate), content);
}

}  // namespace
}  // namespace gpuprof::diffing

std::string gpuprof::Diff::html(const std::string& title) const {
  using namespace diffing;
  const Listing listing = listing_of(*this, options.top);
  ShortNames kernels;
  for (const DiffRow* row : listing.rows) {
    if (row->type == DiffRow::Type::kernel) kernels.add(name_parts_of(*row).middle);
  }
  struct Section {
    const char* id;
    const char* heading;
    std::size_t rows = 0;
    std::string content = {};
  };
  std::array<Section, 3> sections{
      {{"changed", "Changed"}, {"undecided", "Cannot tell"}, {"unchanged", "Unchanged"}}};
  for (const DiffRow* row : listing.rows) {
    const Group group = group_of(*row, options.time);
    Section& section = sections[group == Group::same ? 2 : group == Group::undecided ? 1 : 0];
    ++section.rows;
    section.content += row_html(*row, options.time, kernels);
  }

  std::string content;
  for (const Section& section : sections) {
    if (section.rows == 0) continue;
    const bool is_open = content.empty() && &section != &sections.back();
    const std::string heading = section.heading + (": " + counted(section.rows, "row"));
    content += html_element(
        "details", std::string("id=") + section.id + (is_open ? " open" : ""),
        html_element("summary", "", html_element("h2", "", heading)) + "\n" + section.content);
  }
  if (!listing.omission.empty()) content += remark(listing.omission);
  return std::string(page_head) + html_element("title", "", as_html("gpuprof diff " + title)) +
         header_html(*this, title) + html_element("main", "", content) + "\n</html>\n";
}
