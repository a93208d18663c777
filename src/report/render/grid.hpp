// Small tables whose cells are already text.
#pragma once

#include <gpuprof/events.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof::report {

/// The first row holds the titles.
using Grid = std::vector<std::vector<std::string>>;

/// Makes each cell printable, and each column as wide as its widest. `sides` has an l or an r for
/// each column. A column that is empty under its title is left out.
std::string aligned(const Grid& grid, std::string_view sides, std::size_t indent = 0);

/// The same in GitHub's Markdown. The cells must be Markdown already.
std::string markdown_table(const Grid& grid, std::string_view sides);

// Cells. What is not known is "-".
std::string time_text(std::optional<double> ns);
std::string bytes_text(std::optional<double> bytes);
/// With up to three decimals, and none for a whole number.
std::string count_text(std::optional<double> count);
/// "1 kernel", "2 kernels".
std::string counted(std::optional<double> count, std::string_view one, std::string_view many = {});
/// In powers of 1000, as data sheets give peaks: "1.250 TFLOP/s".
std::string rate_text(std::optional<double> rate, std::string_view unit);
std::string rate_text(std::optional<double> rate, Resource resource);
/// Of a fraction: "12.5%".
std::string share_text(std::optional<double> share);
/// Its name and its driver.
std::string device_text(const Device& device);

}  // namespace gpuprof::report
