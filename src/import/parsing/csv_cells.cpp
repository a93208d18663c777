#include "import/parsing/csv_cells.hpp"

#include <algorithm>

namespace gpuprof::importing {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

std::string_view digits_and_marks(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.substr(0, cell.find_first_of("eE"));
}

/// The size of a thousands separator at the start of the text, or 0. Two are no-break spaces.
std::size_t group_mark_size(std::string_view text) {
  for (const std::string_view mark :
       {".", ",", "'", " ", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == npos ? std::string_view()
                       : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

std::string column_key(std::string_view title) {
  std::string key = lower_case(trimmed(title));
  std::ranges::replace(key, ' ', '_');
  return key;
}

bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  std::size_t count = 0;
  const auto after_blanks = [&](std::size_t at) {
    return std::min(line.find_first_not_of(separator == '\t' ? " " : " \t", at), line.size());
  };
  const auto ends_cell = [&](std::size_t at) { return at == line.size() || line[at] == separator; };
  bool closed = true;
  for (std::size_t at = 0; at <= line.size() && closed; ++at) {
    if (count == cells.size()) cells.emplace_back();
    std::string& cell = cells[count++];
    cell.clear();
    at = after_blanks(at);
    if (at == line.size() || line[at] != '"') {
      const std::size_t end = std::min(line.find(separator, at), line.size());
      cell = trimmed(line.substr(at, end - at));
      at = end;
      continue;
    }
    for (closed = false, ++at; at < line.size() && !closed; ++at) {
      const bool doubled = line.substr(at, 2) == "\"\"";
      closed = line[at] == '"' && !doubled && ends_cell(after_blanks(at + 1));
      if (!closed) cell.push_back(line[at]);
      at += doubled ? 1 : 0;
    }
    cell = std::string(trimmed(cell));
    at = after_blanks(at);
  }
  cells.resize(count);
  return closed;
}

void split_aligned(std::string_view line, std::size_t most, std::vector<std::string>& cells) {
  cells.clear();
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(cells.back().size())))
    cells.emplace_back(line.substr(0, cells.size() + 1 < most ? line.find("  ") : npos));
}

bool looks_numeric(std::string_view cell) {
  std::string_view body = digits_and_marks(cell);
  const std::size_t exponent = cell.find_first_of("eE");
  if (body.empty() || !is_digit(body.back()) ||
      (exponent != npos && cell.find_first_not_of("+-0123456789", exponent + 1) != npos))
    return false;
  while (!body.empty()) {
    const std::size_t size = is_digit(body[0]) ? 1 : group_mark_size(body);
    if (size == 0) return false;
    body.remove_prefix(size);
  }
  return true;
}

std::optional<char> decimal_mark_in(std::string_view cell) {
  if (!looks_numeric(cell)) return std::nullopt;
  const std::string_view body = digits_and_marks(cell);
  const std::size_t last = body.find_last_of(".,");
  if (last == npos) return std::nullopt;
  const char mark = body[last];
  const char other = mark == '.' ? ',' : '.';
  const bool could_group = body.size() - last == 4 && last >= 1 && last <= 3 && body[0] != '0' &&
                           cell.find_first_of("eE") == npos;
  const char shown = body.find(mark) != last ? other : mark;
  if ((could_group && body.find_first_of(".,") == last) || !plain_number(cell, shown))
    return std::nullopt;
  return shown;
}

std::optional<std::string> plain_number(std::string_view cell, char decimal_mark) {
  if (!looks_numeric(cell)) return std::nullopt;
  std::string plain(cell.starts_with('-') ? "-" : "");
  const std::string_view body = digits_and_marks(cell);
  const std::size_t point = std::min(body.find(decimal_mark), body.size());
  std::size_t run = 0;
  bool grouped = false;
  for (std::size_t at = 0; at < point;) {
    if (is_digit(body[at])) {
      plain.push_back(body[at++]);
      ++run;
      continue;
    }
    if (run == 0 || run > 3 || (grouped && run != 3) || body[0] == '0') return std::nullopt;
    grouped = true;
    run = 0;
    at += std::max<std::size_t>(group_mark_size(body.substr(at)), 1);
  }
  const std::string_view fraction = body.substr(std::min(point + 1, body.size()));
  if ((grouped && run != 3) || !std::ranges::all_of(fraction, is_digit)) return std::nullopt;
  if (!fraction.empty()) plain.append(".").append(fraction);
  return plain.append(cell.substr(std::min(cell.find_first_of("eE"), cell.size())));
}

}  // namespace gpuprof::importing
