// Small tables whose cells are already text.
#pragma once

#include "report/render/table.hpp"

namespace gpuprof::report {

/// The first row holds the titles.
using Grid = std::vector<std::vector<std::string>>;

/// Makes each cell printable, and each column as wide as its widest. `sides` has an l or an r for
/// each column. A column that is empty under its title is left out.
std::string aligned(const Grid& grid, std::string_view sides, std::size_t indent = 0);

/// The same in GitHub's Markdown. The cells must be Markdown already.
std::string markdown_table(const Grid& grid, std::string_view sides);

}  // namespace gpuprof::report
