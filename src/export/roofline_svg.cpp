// The roofline as a picture: a log-log panel for each device that has points.
#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/formatting/short_names.hpp"
#include "base/escape.hpp"
#include "export/model/tracks.hpp"
#include "export/writers.hpp"
#include "report/render/table.hpp"
#include "report/views/launch_tables.hpp"

namespace gpuprof::exporting {
namespace {

constexpr double tall_width = 760;
constexpr double wide_width = 1280;
constexpr double left = 84;
constexpr double top = 44;
constexpr double line_height = 19;
constexpr std::size_t most_listed = 12;
constexpr std::size_t most_drawn = 200;
constexpr std::array memories{Resource::dram, Resource::l2, Resource::l1};

// In the HTML page, the page defines these CSS variables. The colours are Okabe and Ito's palette,
// and each point is also numbered.
constexpr const char* style = R"(<style>
svg:root{--paper:#fff;--ink:#1b1f24;--muted:#59636e;--line:#dfe3e8;background:var(--paper)}
@media (prefers-color-scheme:dark){svg:root{--paper:#14181d;--ink:#e6e9ed;--muted:#9aa4af;--line:#2d343c}}
.roofline{font:13px system-ui,sans-serif;fill:var(--ink)}
.roofline .quiet{fill:var(--muted);font-size:12px}
.roofline .grid{stroke:var(--line)}
.roofline .roof{stroke:var(--ink);stroke-width:1.6}
.roofline .l2{stroke-dasharray:7 3}.roofline .l1{stroke-dasharray:2 3}
.roofline .mark{fill:currentColor;stroke:currentColor;stroke-width:2}
.roofline .declared .mark{fill:var(--paper)}
.roofline .link{stroke:currentColor;opacity:.7}
.roofline .halo{paint-order:stroke;stroke:var(--paper);stroke-width:3}
</style>
)";
constexpr std::array hues{"#1f86c9", "#d55e00", "#009e73", "#cc79a7", "#c98a00", "#56b4e9"};

std::string xml_text(std::string_view text) {
  std::string safe = with_references(text, "<>&\"");
  // XML has no way to write U+FFFE and U+FFFF.
  for (std::size_t at = 0; (at = safe.find("\xef\xbf", at)) != std::string::npos; at += 2) {
    if (safe[at + 2] == '\xbe' || safe[at + 2] == '\xbf') safe[at + 2] = '\xbd';
  }
  return safe;
}

std::string cut_to(const std::string& text, std::size_t characters) {
  std::size_t end = 0;
  for (; characters > 0 && end < text.size(); --characters)
    end += std::max<std::size_t>(character_size(std::string_view(text).substr(end)), 1);
  return end < text.size() ? text.substr(0, end) + "…" : text;
}

std::string attribute(const char* name, double value) {
  return std::string(" ").append(name).append("=\"").append(report::with_decimals(value, 1)) + '"';
}

std::string text_at(double x, double y, std::string_view more, std::string_view text) {
  return std::string("<text")
             .append(attribute("x", x))
             .append(attribute("y", y))
             .append(" ")
             .append(more)
             .append(">")
             .append(xml_text(text)) +
         "</text>\n";
}

std::string line(const std::string& style_class, double x1, double y1, double x2, double y2) {
  return "<line class=\"" + style_class + '"' + attribute("x1", x1) + attribute("y1", y1) +
         attribute("x2", x2) + attribute("y2", y2) + "/>\n";
}

std::string mark(Resource memory, double x, double y) {
  const char* outline = memory == Resource::dram ? "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"
                        : memory == Resource::l2 ? "m-4.5-4.5h9v9h-9z"
                                                 : "m0-6l5.5 10h-11z";
  return std::string(R"(<path class="mark" d="M)").append(report::with_decimals(x, 1)) + ' ' +
         report::with_decimals(y, 1) + outline + "\"/>";
}

std::string document(const std::string& body, double width, double height) {
  return R"(<svg xmlns="http://www.w3.org/2000/svg" class="roofline" role="img" aria-label="Roofline")" +
         attribute("width", width) + attribute("height", height) + " viewBox=\"0 0 " +
         report::with_decimals(width, 0) + ' ' + report::with_decimals(height, 0) + "\">\n" +
         style + body + "</svg>\n";
}

const char* roof_name(Resource resource) {
  return resource == Resource::dram ? "DRAM"
         : resource == Resource::l2 ? "L2"
         : resource == Resource::l1 ? "L1"
                                    : to_string(resource);
}

bool fits_logarithm(std::optional<double> value) {
  return value > 1e-24 && value < 1e24;
}

std::optional<double> intensity_at(const RooflinePoint& point, Resource memory) {
  const Demand* demand = point.demand(memory);
  const bool known = demand != nullptr && fits_logarithm(demand->intensity) &&
                     fits_logarithm(point.flops_per_second);
  return known ? demand->intensity : std::nullopt;
}

/// A logarithmic axis, whose ends are exponents of ten.
struct Axis {
  double low = 99;
  double high = -99;

  void include(double value) {
    low = std::min(low, std::floor(std::log10(value / 1.5)));
    high = std::max(high, std::ceil(std::log10(value * 1.5)));
  }
  double share(double value) const { return (std::log10(value) - low) / (high - low); }
};

class Panel {
 public:
  Panel(const Device& device, std::vector<const RooflinePoint*> points, RooflineShape shape)
      : device_(device), points_(std::move(points)), is_wide_(shape == RooflineShape::wide) {
    for (const RooflinePoint* point : points_) {
      for (const Resource memory : memories) {
        if (const auto intensity = intensity_at(*point, memory)) {
          across_.include(*intensity);
          up_.include(point->flops_per_second.value_or(1));
        }
      }
    }
    choose_roofs();
  }

  /// Returns its height.
  double draw(std::string& svg) const {
    svg += text_at(0, 20, R"(font-weight="600")", title_of(device_));
    draw_axes(svg);
    std::vector<Spot> taken;
    draw_roofs(svg, taken);
    for (std::size_t index = std::min(points_.size(), most_drawn); index-- > 0;)
      draw_point(svg, index);
    draw_numbers(svg, taken);
    if (!is_wide_) return draw_legend(svg, bottom_ + 64);
    svg += "<g transform=\"translate(" + report::with_decimals(right_ + 24 - left, 0) + " 0)\">\n";
    const double height = draw_legend(svg, 20);
    svg += "</g>\n";
    return std::max(height, bottom_ + 46);
  }

 private:
  struct Spot {
    double x;
    double y;
  };

  double x(double intensity) const { return left + (right_ - left) * across_.share(intensity); }
  double y(double rate) const { return bottom_ - (bottom_ - top) * up_.share(rate); }

  /// Picks only the compute roofs that are in use, since a device has several of similar height.
  void choose_roofs() {
    for (const Ceiling& ceiling : device_.ceilings) {
      const bool used = std::ranges::any_of(points_, [&](const RooflinePoint* point) {
        const Demand* demand = point->demand(ceiling.resource);
        return demand != nullptr && demand->amount > 0;
      });
      if (!fits_logarithm(ceiling.per_second())) continue;
      if (is_memory(ceiling.resource) || used) {
        (is_memory(ceiling.resource) ? slopes_ : flats_)
            .emplace_back(ceiling.per_second().value_or(1), ceiling.resource);
      }
    }
    std::ranges::sort(flats_, std::greater());
    std::ranges::sort(slopes_, std::greater());
    for (const auto& flat : flats_) {
      up_.include(flat.first);
      for (const auto& slope : slopes_) {
        across_.include(flat.first / slope.first);
        across_.include(flat.first / slope.first / 5);  // room for its label
      }
    }

    if (!slopes_.empty()) up_.include(slopes_.back().first * std::pow(10, across_.low) * 1.5);
  }

  void draw_axes(std::string& svg) const {
    const auto ten_to = [](int power) {
      constexpr std::array prefixes{"", " k", " M", " G", " T", " P", " E"};
      const int step = std::clamp(power / 3, 0, 6);
      return report::value_text(std::pow(10, power - 3 * step)) + prefixes[step];
    };
    for (auto power = static_cast<int>(across_.low); power <= across_.high; ++power) {
      const double at = x(std::pow(10, power));
      svg += line("grid", at, top, at, bottom_);
      svg += text_at(at, bottom_ + 17, R"(class="quiet" text-anchor="middle")", ten_to(power));
    }
    for (auto power = static_cast<int>(up_.low); power <= up_.high; ++power) {
      const double at = y(std::pow(10, power));
      svg += line("grid", left, at, right_, at);
      svg += text_at(left - 8, at + 4, R"(class="quiet" text-anchor="end")", ten_to(power));
    }
    svg += text_at((left + right_) / 2, bottom_ + 37, R"(text-anchor="middle")", "FLOPs per byte");
    svg += text_at(-(top + bottom_) / 2, 18, R"x(text-anchor="middle" transform="rotate(-90)")x",
                   "FLOP/s");
  }

  /// Adds the places of its labels to `taken`.
  void draw_roofs(std::string& svg, std::vector<Spot>& taken) const {
    const auto reserve_label = [&](Spot from, double radians) {
      for (int along = 0; along <= 150; along += 10)
        taken.push_back({from.x + along * std::cos(radians), from.y + along * std::sin(radians)});
    };
    const auto label = [](const std::pair<double, Resource>& roof) {
      return roof_name(roof.second) + (' ' + report::rate_text(roof.first, roof.second));
    };
    const double first = std::pow(10, across_.low);
    const double last = std::pow(10, across_.high);
    double label_y = 0;
    for (const auto& flat : flats_) {
      const double from = slopes_.empty() ? first : std::max(first, flat.first / slopes_[0].first);
      svg += line("roof", x(from), y(flat.first), right_, y(flat.first));
      label_y = std::max(y(flat.first) - 6, label_y + 15);
      svg += text_at(right_ - 4, label_y, R"(class="halo" text-anchor="end")", label(flat));
      reserve_label({right_ - 4, label_y - 4}, M_PI);
    }
    const double highest = flats_.empty() ? std::pow(10, up_.high) : flats_[0].first;
    double above = 0;  // the previous roof's height at the left edge
    for (const auto& slope : slopes_) {
      const double from = std::max(first, std::pow(10, up_.low) / slope.first);
      const double to = std::min(last, highest / slope.first);
      if (from >= to) continue;
      const double x1 = x(from);
      const double y1 = y(from * slope.first);
      const double y2 = y(to * slope.first);
      svg += line(std::string("roof ") + to_string(slope.second), x1, y1, x(to), y2);
      const double degrees = std::atan2(y2 - y1, x(to) - x1) * 180 / M_PI;
      // A label goes under its roof if another lies close above it.
      const double own = y(first * slope.first);
      const bool is_crowded = own - std::exchange(above, own) < 24;
      svg +=
          text_at(x1 + 20, y1 + (is_crowded ? 15 : -6),
                  R"(class="halo" transform="rotate()" + report::with_decimals(degrees, 1) + ' ' +
                      report::with_decimals(x1, 1) + ' ' + report::with_decimals(y1, 1) + ")\"",
                  label(slope));
      reserve_label({x1, y1 + (is_crowded ? 11 : -11)}, degrees * M_PI / 180);
    }
  }

  static std::string standing_of(const RooflinePoint& point) {
    if (!point.roof) return report::rate_text(point.flops_per_second, "FLOP/s");
    return (point.missing.empty() ? "" : "≥ ") + report::share_text(point.share) + " of " +
           roof_name(*point.roof);
  }

  std::string open_group(std::size_t index) const {
    const RooflinePoint& point = *points_[index];
    return std::string("<g class=\"point") + (point.declared ? " declared" : "") + "\" color=\"" +
           (index < most_listed ? hues[index % hues.size()] : "#8a939d66") + "\" data-kernel=\"" +
           xml_text(point.name) + "\"><title>" +
           xml_text(point.name.empty() ? report::label_of(point) : point.name) + '\n' +
           xml_text(standing_of(point) + ", " +
                    report::rate_text(point.flops_per_second, "FLOP/s") + ", from " +
                    (point.declared ? "declared work" : "counters")) +
           "</title>";
  }

  void draw_point(std::string& svg, std::size_t index) const {
    const RooflinePoint& point = *points_[index];
    std::string marks;
    double lowest = right_;
    double highest = 0;
    const double at = y(point.flops_per_second.value_or(1));
    for (const Resource memory : memories) {
      if (const auto intensity = intensity_at(point, memory)) {
        marks += mark(memory, x(*intensity), at);
        lowest = std::min(lowest, x(*intensity));
        highest = std::max(highest, x(*intensity));
      }
    }
    if (marks.empty()) return;
    svg += open_group(index) + line("link", lowest, at, highest, at) + marks;
    svg += "</g>\n";
  }

  std::vector<Spot> marks_of(const RooflinePoint& point) const {
    std::vector<Spot> marks;
    for (const Resource memory : memories) {
      if (const auto intensity = intensity_at(point, memory))
        marks.push_back({x(*intensity), y(point.flops_per_second.value_or(1))});
    }
    return marks;
  }

  /// The nearest place inside the axes where a number covers nothing that is `taken`.
  Spot free_spot_near(Spot mark, const std::vector<Spot>& taken) const {
    constexpr int directions = 12;
    for (int distance = 18; distance < 200; distance += 10) {
      for (int turn = 0; turn < directions; ++turn) {
        const double angle = 2 * M_PI * turn / directions;
        const Spot spot{mark.x + distance * std::cos(angle), mark.y + distance * std::sin(angle)};
        const auto is_covered = [&](Spot other) {
          return std::abs(other.x - spot.x) < 18 && std::abs(other.y - spot.y) < 16;
        };
        if (spot.x > left + 8 && spot.x < right_ - 8 && spot.y > top && spot.y < bottom_ - 8 &&
            std::ranges::none_of(taken, is_covered))
          return spot;
      }
    }
    return mark;
  }

  /// Similar kernels lie in a heap, so each number stands apart, with a line to its point.
  void draw_numbers(std::string& svg, std::vector<Spot>& taken) const {
    const std::size_t listed = std::min(points_.size(), most_listed);
    for (std::size_t index = 0; index < std::min(points_.size(), most_drawn); ++index)
      std::ranges::copy(marks_of(*points_[index]), std::back_inserter(taken));
    std::string numbers;
    for (std::size_t index = 0; index < listed; ++index) {
      const std::vector<Spot> marks = marks_of(*points_[index]);
      if (marks.empty()) continue;
      const Spot from = std::ranges::max(marks, {}, &Spot::x);
      const Spot spot = taken.emplace_back(free_spot_near(from, taken));
      svg += open_group(index) + line("link", from.x, from.y, spot.x, spot.y) + "</g>\n";
      numbers += open_group(index) +
                 text_at(spot.x, spot.y + 4.5, R"(class="halo number" text-anchor="middle")",
                         std::to_string(index + 1)) +
                 "</g>\n";
    }
    svg += numbers;
  }

  double draw_legend(std::string& svg, double at) const {
    svg += R"(<g color="#8a939d">)";
    double column = left;
    for (const Resource memory : memories) {
      svg += mark(memory, column + 5, at - 4) +
             text_at(column + 16, at, R"(class="quiet")", std::string("at ") + roof_name(memory));
      column += 90;
    }
    svg += text_at(column, at, R"(class="quiet")",
                   "Filled: from counters. Hollow: from declared work.") +
           "</g>\n";
    at += 6;
    for (std::size_t index = 0; index < std::min(points_.size(), most_listed); ++index) {
      const RooflinePoint& point = *points_[index];
      const bool is_drawn = std::ranges::any_of(
          memories, [&](Resource memory) { return intensity_at(point, memory).has_value(); });
      at += line_height;
      svg += open_group(index) + (is_drawn ? mark(Resource::dram, left + 5, at - 4) : "") +
             text_at(left + 32, at, R"(text-anchor="end")", std::to_string(index + 1)) +
             text_at(left + 44, at, "", standing_of(point)) +
             text_at(left + 204, at, "",
                     (is_drawn ? "" : "(no intensity) ") +
                         cut_to(point.name.empty() ? report::label_of(point)
                                                   : report::short_name(point.name),
                                is_drawn ? 60 : 45)) +
             "</g>\n";
    }
    std::string footnote = flats_.empty() || slopes_.empty()
                               ? "Roofs are missing: run gpuprof peaks, or pass --ceiling. "
                               : "";
    if (points_.size() > most_listed) {
      footnote += std::to_string(points_.size() - most_listed) + " shorter kernels are not listed";
      footnote += points_.size() > most_drawn ? ", and only 200 are drawn." : ".";
    }
    if (!footnote.empty()) svg += text_at(left, at += line_height, R"(class="quiet")", footnote);
    return at + 24;
  }

  const Device& device_;
  std::vector<const RooflinePoint*> points_;
  bool is_wide_;
  double right_ = is_wide_ ? 590 : tall_width - 28;
  double bottom_ = is_wide_ ? 290 : 424;
  std::vector<std::pair<double, Resource>> flats_;  // the highest first
  std::vector<std::pair<double, Resource>> slopes_;
  Axis across_;
  Axis up_;
};

}  // namespace

std::optional<std::string> roofline_svg(const counters::RooflineAnalysis& found,
                                        RooflineShape shape) {
  std::string body;
  double height = 0;
  for (const Device& device : found.devices) {
    std::vector<const RooflinePoint*> points;
    bool has_marks = false;
    for (const auto* rows : {&found.kernels, &found.mixed}) {
      for (const RooflinePoint& point : *rows) {
        if (point.backend != device.backend || point.device != device.index ||
            point.demands.empty())
          continue;
        points.push_back(&point);
        for (const Resource memory : memories) has_marks = has_marks || intensity_at(point, memory);
      }
    }
    if (!has_marks) continue;
    body += "<g transform=\"translate(0 " + report::with_decimals(height, 0) + ")\">\n";
    height += Panel(device, std::move(points), shape).draw(body);
    body += "</g>\n";
  }
  if (body.empty()) return std::nullopt;
  return document(body, shape == RooflineShape::wide ? wide_width : tall_width, height);
}

std::string empty_roofline_svg() {
  return document(
      text_at(16, 28, "", "There is no roofline: no kernel has known FLOPs, bytes and times.") +
          text_at(16, 50, R"(class="quiet")",
                  "Put GPUPROF_WORK(flops, bytes) in a scope or, on NVIDIA, pass --metrics "
                  "roofline to gpuprof run."),
      tall_width, 68);
}

}  // namespace gpuprof::exporting
