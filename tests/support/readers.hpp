// Strict readers for the reports.
#pragma once

#include <gpuprof/report.hpp>

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "report/view_table.hpp"

namespace test {

using Json = nlohmann::json;
using CsvRows = std::vector<std::vector<std::string>>;

inline std::vector<gpuprof::View> all_views() {
  std::vector<gpuprof::View> views;
  for (const auto& info : gpuprof::report::all_views()) views.push_back(info.view);
  return views;
}

/// RFC 4180 with LF line ends. Throws at a stray quote or a ragged row.
inline CsvRows parse_csv(const std::string& text) {
  CsvRows rows(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string field;
    if (text[at] == '"') {
      for (++at; text.at(at) != '"' || text.at(++at) == '"'; ++at) field += text[at];
    } else {
      for (; text.at(at) != ',' && text[at] != '\n' && text[at] != '"'; ++at) field += text[at];
    }
    rows.back().push_back(field);
    if (text[at] == ',') continue;
    if (text[at] != '\n') throw std::runtime_error("stray quote in CSV");
    if (rows.back().size() != rows.front().size()) throw std::runtime_error("ragged CSV row");
    rows.emplace_back();
  }
  rows.pop_back();
  return rows;
}

}  // namespace test
