// One line of a table as tools and spreadsheets write it: its cells, numbers and column titles.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof::importing {

inline constexpr auto npos = std::string_view::npos;

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// The key by which a column is looked up: its title in lower case, with underscores for spaces.
std::string column_key(std::string_view title);

/// False if a quote is never closed. nvprof does not escape the quotes in a name, so a quote ends
/// its cell only before a separator or the line's end.
bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells);

/// The separator of a table whose columns are lined up with two or more spaces between them.
inline constexpr char aligned_columns = ' ';
/// Splits such a line into at most `most` cells, of which the last takes the rest.
void split_aligned(std::string_view line, std::size_t most, std::vector<std::string>& cells);

/// Whether the cell is digits with any separators, and perhaps a sign and an exponent.
bool looks_numeric(std::string_view cell);

/// '.' or ',' if the cell shows which is its file's decimal mark, as 1,5 does and 1,500 does not.
std::optional<char> decimal_mark_in(std::string_view cell);

/// The number with a decimal point and no thousands separators. Empty if it is not a number.
std::optional<std::string> plain_number(std::string_view cell, char decimal_mark);

enum class TableKind {
  nvprof,
  compute_profile,
  rocprof_dispatches,
  rocprof_copies,
  rocprof_calls,
  rocprof_agents
};

struct Header {
  TableKind kind;
  char separator;
  std::vector<std::string> titles;
  std::vector<std::string> keys;
};

std::optional<Header> header_in(std::string_view line);

inline constexpr const char* from_old_rocprof =
    "is from rocprof 1 or 2, which gpuprof does not read: record with `rocprofv3 --runtime-trace`";
inline constexpr const char* from_nsight_compute =
    "is from Nsight Compute, which has metrics and no trace: record with `gpuprof run`, or with "
    "nsys";

/// If the line is from a related format, says what that is and what to pass instead. Else null.
const char* near_miss_in(std::string_view line);

}  // namespace gpuprof::importing
