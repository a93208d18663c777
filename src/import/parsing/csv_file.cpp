#include "import/parsing/csv_file.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <functional>
#include <limits>

#include "base/decimal.hpp"

namespace gpuprof::importing {
namespace {

constexpr std::size_t max_line_bytes = std::size_t{1} << 20;
constexpr std::uint64_t max_lead_bytes = std::uint64_t{16} << 20;
constexpr std::size_t max_comments = 64;
constexpr const char* cut_short = "the file is cut short inside this row. Copy or export it again";

template <class Visit>
bool any_line(std::string_view text, Visit visit) {
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\r\n"), text.size());
    if (visit(text.substr(0, end))) return true;
  }
  return false;
}

bool contains(std::string_view text, std::string_view word) {
  return text.find(word) != npos;
}

}  // namespace

bool CsvFile::has_header(std::string_view text) {
  return any_line(text, [](std::string_view line) { return header_in(line).has_value(); });
}

bool CsvFile::next_line() {
  if (std::exchange(line_is_unused_, false)) return true;
  for (std::size_t wanted = 256;; wanted *= 4) {
    const std::string_view bytes = input_.peek(wanted + 1);
    if (bytes.empty()) return false;
    const std::string_view ahead = bytes.substr(0, wanted);
    const auto end = static_cast<std::size_t>(
        std::ranges::find_if(ahead, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        ahead.begin());
    const bool is_whole = end < ahead.size() || end == bytes.size();
    if (!is_whole && wanted < max_line_bytes) continue;
    ++line_number_;
    line_ = bytes.substr(0, end);
    if (!kind_ && contains(line_, {"\0", 1})) refuse();
    if (!is_whole) fail("the line is longer than 1 MiB, which is the limit");
    if (contains(line_, {"\0", 1})) fail("the line holds a NUL byte, so the file is damaged");
    unterminated_ = end == bytes.size();
    input_.skip(end + (bytes.substr(end, 2) == "\r\n" ? 2 : unterminated_ ? 0 : 1));
    return true;
  }
}

bool CsvFile::take_banner_or_comment() {
  // A spreadsheet quotes these lines, and pads them with empty cells.
  std::string_view text = trimmed(line_);
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.starts_with("'=")) text.remove_prefix(1);
  text = text.substr(0, text.find_last_not_of(",;\t\" ") + 1);
  if (text.starts_with("==")) {
    const std::size_t end = text.find("==", 2);
    if (end != npos && contains(text, "rofiling"))
      process_ = parse_unsigned(text.substr(2, end - 2)).value_or(process_);
    const std::size_t warning = std::min(text.find("Warning: "), text.find("Error: "));
    if (warning != npos && warnings_.size() < max_comments)
      warnings_.emplace_back(text.substr(warning));
    return true;
  }
  // In a table, ###### and #VALUE! are a spreadsheet's broken cells.
  if (!text.starts_with(kind_ ? "# " : "#")) return false;
  text = trimmed(text.substr(1));
  const std::size_t blank = std::min(text.find(' '), text.size());
  if (text.starts_with("CUDA_PROFILE_LOG") || text.starts_with("OPENCL_PROFILE_LOG"))
    comments_.clear();
  if (comments_.size() < max_comments)
    comments_[std::string(text.substr(0, blank))] = trimmed(text.substr(blank));
  return true;
}

std::optional<TableKind> CsvFile::next_table() {
  std::uint64_t lead_bytes = 0;
  while (next_line()) {
    lead_bytes += line_.size() + 1;
    if (!kind_ && lead_bytes > max_lead_bytes) refuse();
    if (hint_ == nullptr && !kind_) hint_ = near_miss_in(line_);
    if (take_banner_or_comment()) continue;
    if (std::optional<Header> header = header_in(line_)) {
      separator_ = header->separator;
      titles_ = std::move(header->titles);
      keys_ = std::move(header->keys);
      kind_ = header->kind;
      if (unterminated_) fail("the file ends in or after its header, and has no rows");
      find_decimal_mark();
      return kind_;
    }
    stray_lines_ += kind_ && line_.find_first_not_of(",;\t ") != npos ? 1 : 0;
  }
  return std::nullopt;
}

void CsvFile::find_decimal_mark() {
  constexpr std::size_t ahead = std::size_t{1} << 16;
  decimal_mark_.reset();
  saw_decimals_ = ended_full_ = false;
  std::string_view text = input_.peek(ahead);
  if (text.size() >= ahead) text = text.substr(0, text.substr(0, ahead).find_last_of("\r\n") + 1);
  any_line(text, [&](std::string_view line) {
    if (header_in(line)) return true;
    if (line.starts_with("==") || line.starts_with('#') || !split_cells(line, separator_, cells_) ||
        cells_.size() < 3)
      return false;
    for (const std::string& cell : cells_) {
      const std::optional<char> mark = decimal_mark_in(cell);
      if (!mark || saw_decimals_) continue;
      decimal_mark_ = mark;
      saw_decimals_ = cell.find(*mark) != npos;
    }
    return saw_decimals_;
  });
}

/// A log that is not CSV writes "method=[ add ] gridsize=[ 4, 1, 1 ]" under the same header.
bool CsvFile::take_keyed_row() {
  if (kind_ != TableKind::compute_profile || !contains(line_, "=[")) return false;
  cells_.assign(titles_.size(), "");
  std::vector<std::string> parts;
  for (std::string_view rest = trimmed(line_); !rest.empty();) {
    const std::size_t open = rest.find("=[");
    const std::size_t close = open != npos ? rest.find(" ]", open) : npos;
    if (close == npos) fail(unterminated_ ? cut_short : "a cell is not of the form name=[ value ]");
    const std::string key = column_key(rest.substr(0, open));
    const std::string_view value = trimmed(rest.substr(open + 2, close - open - 2));
    if (const Column at = column(key)) {
      cells_[*at] = value;
    } else {
      const std::array<Column, 3> each = columns_xyz({key});
      split_cells(value, ',', parts);
      for (std::size_t axis = 0; axis < std::min(parts.size(), each.size()); ++axis) {
        if (each[axis]) cells_[*each[axis]] = parts[axis];
      }
    }
    rest = trimmed(rest.substr(close + 2));
  }
  return true;
}

/// A row starts with a time. Other lines are nvprof's legend, or the program's output.
bool CsvFile::take_aligned_row() {
  split_aligned(line_, titles_.size(), cells_);
  if (cells_.empty() || cells_[0].find_first_of("0123456789") != 0) return false;
  const std::string_view start = cells_[0];
  const bool starts_with_time =
      cells_.size() > 1 && looks_numeric(start.substr(0, start.find_last_not_of("mnus") + 1));
  // A row that was cut inside its first cell has no space.
  if (!starts_with_time && (!unterminated_ || contains(start, " "))) {
    ++stray_lines_;
    return false;
  }
  check_width(true);
  return true;
}

/// rocprofv3 does not escape newlines in a range's name, so a row may span several lines.
bool CsvFile::split_row() {
  constexpr int most_lines = 16;
  bool closed = split_cells(line_, separator_, cells_);
  for (int lines = 1; !closed && kind_ == TableKind::rocprof_calls && lines < most_lines; ++lines) {
    const std::string begun = line_;
    if (!next_line()) break;
    line_ = begun + '\n' + line_;
    closed = split_cells(line_, separator_, cells_);
  }
  return closed;
}

/// Tells a row of the table from text that the program printed in between.
bool CsvFile::is_row(bool closed) const {
  const bool is_log = kind_ == TableKind::compute_profile;
  if (line_.starts_with('"') && (!closed || unterminated_)) return true;
  if (unterminated_ && !cells_[0].empty() &&
      (first_cell_.starts_with(cells_[0]) || (is_log && !contains(line_, " ")) ||
       (looks_numeric(cells_[0]) || looks_numeric(cells_[0] + '0'))))
    return true;
  // A row that has lost nearly all its cells still starts as the others do.
  if (!is_log && ((line_.starts_with('"') && cells_[0] == first_cell_) ||
                  (cells_.size() > 1 && looks_numeric(cells_[0]) && looks_numeric(cells_[1]))))
    return true;
  const auto filled =
      static_cast<std::size_t>(std::ranges::count_if(cells_, std::not_fn(&std::string::empty)));
  const bool is_narrow =
      filled <= 2 && cells_.size() < titles_.size() && (!is_log || titles_.size() != 2);
  return (!is_narrow || (unterminated_ && is_log)) && std::ranges::any_of(cells_, looks_numeric);
}

void CsvFile::check_width(bool closed) const {
  if (unterminated_) {
    // A log's rows may be short, but none ends ahead of its times.
    const bool is_log = kind_ == TableKind::compute_profile;
    const std::size_t needed =
        is_log ? column({"cputime", "gputime"}).value_or(0) + 1 : titles_.size();
    const std::string& last = cells_.back();
    const auto count = [&](char letter) { return std::ranges::count(last, letter); };
    const bool ends_open =
        !line_.ends_with('"') && count('[') + count('(') > count(']') + count(')');
    if (!closed || cells_.size() < needed || ends_open || (last.empty() && ended_full_ && !is_log))
      fail(cut_short);
  }
  if (!closed) fail("a quote is never closed");
  if (cells_.size() > titles_.size() &&
      !std::all_of(cells_.begin() + static_cast<std::ptrdiff_t>(titles_.size()), cells_.end(),
                   std::mem_fn(&std::string::empty))) {
    fail("the row has " + std::to_string(cells_.size()) + " cells, and the header " +
         std::to_string(titles_.size()) +
         ". A name or a number that holds the separator needs quotes");
  }
  // A log leaves out the cells that do not apply to a row. A spreadsheet may pad the header.
  const auto titled =
      static_cast<std::size_t>(titles_.rend() - std::find_if_not(titles_.rbegin(), titles_.rend(),
                                                                 std::mem_fn(&std::string::empty)));
  if (kind_ != TableKind::compute_profile && cells_.size() < titled) {
    fail("the row has " + std::to_string(cells_.size()) + " cells, and the header " +
         std::to_string(titled) + ". Restore the missing cells, or remove the row");
  }
}

bool CsvFile::next_row(bool or_words) {
  while (next_line()) {
    if (take_banner_or_comment()) {
      if (contains(line_, "result:")) return false;  // another of nvprof's sections
      continue;
    }
    if (take_keyed_row()) return true;
    if (is_aligned()) {
      line_is_unused_ = header_in(line_).has_value();
      if (line_is_unused_ || contains(line_, "Time(%)")) return false;
      if (take_aligned_row()) return true;
      continue;
    }
    const bool closed = split_row();
    if (closed && std::ranges::all_of(cells_, &std::string::empty)) continue;
    const bool has_number = std::ranges::any_of(cells_, looks_numeric);
    line_is_unused_ = !has_number && header_in(line_);
    if (line_is_unused_ || (!has_number && contains(line_, "Time(%)"))) return false;
    if (or_words || is_row(closed)) {
      check_width(closed);
      first_cell_ = cells_[0];
      ended_full_ = !cells_.back().empty();
      return true;
    }
    const auto note = std::ranges::find_if(
        cells_, [](const std::string& cell) { return cell.starts_with("[gpuprof] "); });
    if (note != cells_.end() && warnings_.size() < max_comments) warnings_.push_back(*note);
    stray_lines_ += note == cells_.end() ? 1 : 0;
  }
  return false;
}

CsvFile::Column CsvFile::column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(keys_, name);
    if (found == keys_.end()) continue;
    const auto position = static_cast<std::size_t>(found - keys_.begin());
    if (std::find(found + 1, keys_.end(), name) != keys_.end())
      fail("the header has two columns named " + excerpt(titles_[position]) + ": remove one");
    return position;
  }
  return std::nullopt;
}

std::array<CsvFile::Column, 3> CsvFile::columns_xyz(
    std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const std::string stem(name);
    if (const Column x = column(stem + "x")) return {x, column(stem + "y"), column(stem + "z")};
  }
  return {};
}

std::string_view CsvFile::text(Column at) const {
  return at && *at < cells_.size() && cells_[*at] != "-" ? cells_[*at] : std::string_view();
}

std::optional<std::string> CsvFile::number(Column at, bool is_whole) const {
  const std::string_view cell = trimmed(text(at));
  if (cell.empty()) return std::nullopt;
  std::optional<char> mark = decimal_mark_ ? decimal_mark_ : decimal_mark_in(cell);
  const std::size_t last = cell.find_last_of(".,");
  // A spreadsheet that expects commas reads 215.481427 as a whole number, and writes 215.481.427.
  if (!is_whole && !saw_decimals_ && mark == ',' && !contains(cell, ",")) mark.reset();
  if (!mark && last != npos && looks_numeric(cell)) {
    if (is_whole && !cell.ends_with("000")) {
      mark = cell[last] == '.' ? ',' : '.';
    } else if (separator_ != ',' || cell[last] != '.') {
      fail_at(at,
              "and nothing shows whether its mark is for decimals or thousands. Save the file "
              "without thousands marks, with commas between cells and points for decimals");
    }
  }
  std::optional<std::string> plain = plain_number(cell, mark.value_or('.'));
  if (!plain)
    fail_at(at, looks_numeric(cell)
                    ? "which does not fit the decimal mark of the file's other numbers"
                    : "which is not a number");
  return plain;
}

std::optional<std::int64_t> CsvFile::scaled(Column at, int power) const {
  const std::optional<std::string> plain = number(at, false);
  const std::optional<std::int64_t> value = plain ? parse_scaled(*plain, power) : std::nullopt;
  if (plain && !value) fail_at(at, "which is out of range");
  return value;
}

std::optional<double> CsvFile::real(Column at) const {
  const std::optional<std::string> plain = number(at, false);
  const std::optional<double> value = plain ? parse_real(*plain) : std::nullopt;
  if (plain && !value) fail_at(at, "which is out of range");
  return value;
}

std::optional<std::uint64_t> CsvFile::count(Column at) const {
  if (const std::optional<std::uint64_t> value = parse_unsigned(text(at))) return value;
  const std::optional<std::string> plain = number(at, true);
  if (!plain) return std::nullopt;
  const std::optional<std::int64_t> value = parse_scaled(*plain, 0);
  if (!value || *value < 0 || parse_real(*plain) != static_cast<double>(*value))
    fail_at(at, "which is not a count");
  return *value;
}

std::optional<Dim3> CsvFile::dimensions(const std::array<Column, 3>& at) const {
  const std::optional<std::uint64_t> x = count(at[0]);
  return x ? std::optional(Dim3{*x, count(at[1]).value_or(1), count(at[2]).value_or(1)})
           : std::nullopt;
}

std::int64_t CsvFile::timestamp(Column at) const {
  const std::optional<std::uint64_t> value = count(at);
  const std::size_t exponent = text(at).find_first_of("eE");
  if (value && exponent != npos && exponent <= std::to_string(*value).size())
    fail_at(at,
            "which has lost its last digits, as in a spreadsheet. Pass the file that the profiler "
            "wrote");
  if (!value || *value > std::uint64_t{std::numeric_limits<std::int64_t>::max()})
    fail_at(at, "which is not a timestamp");
  return static_cast<std::int64_t>(*value);
}

void CsvFile::fail(const std::string& cause) const {
  throw Error(input_.name() + ", line " + std::to_string(line_number_) + ": " + cause);
}

void CsvFile::fail_at(Column at, const std::string& cause) const {
  if (unterminated_ && at.value_or(0) + 1 >= cells_.size() && text(at).empty()) fail(cut_short);
  const std::string title = at ? titles_[*at] : "a cell";
  fail(text(at).empty() ? title + " is empty" : title + " is " + excerpt(text(at)) + ", " + cause);
}

void CsvFile::refuse() const {
  input_.refuse(
      hint_ != nullptr
          ? hint_
          : "is not a gpuprof capture, nor a trace of Nsight Systems (SQLite), PyTorch, rocprofv3, "
            "nvprof or COMPUTE_PROFILE: its first 16 MiB have no header of theirs");
}

std::optional<std::string> CsvFile::comment(const std::string& key) const {
  const auto found = comments_.find(key);
  return found != comments_.end() ? std::optional(found->second) : std::nullopt;
}

void CsvFile::pass_warnings_to(ImportedWindow& window) {
  if (stray_lines_ != 0)
    window.leave_out("lines that are not rows of the trace", std::exchange(stray_lines_, 0));
  for (const std::string& warning : std::exchange(warnings_, {})) {
    const bool lost = contains(warning, "invalid timestamps") || contains(warning, "incomplete") ||
                      contains(warning, "dropped") || contains(warning, "not recorded");
    window.add_diagnostic("source_said", lost ? Severity::warning : Severity::info,
                          "The profiler reported: " + warning, "See that profiler's manual.");
  }
}

}  // namespace gpuprof::importing
