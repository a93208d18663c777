// The words and the order of rows that all of a comparison's formats for people share.
#pragma once

#include <gpuprof/diff.hpp>

#include "base/escape.hpp"

namespace gpuprof::diffing {

/// "+9.6%", or "12x".
std::string change_text(double change);
std::string interval_text(const std::optional<std::pair<double, double>>& interval);

/// The row's verdict on what the gate judges, or "-".
std::string verdict_text(const DiffRow& row, GatedTime gated);

/// A row's name, split around the part that can be shortened.
struct NameParts {
  std::string before;
  std::string middle;
  std::string after;
};

NameParts name_parts_of(const DiffRow& row);

/// In the order in which rows are listed. A framework has many rows that cannot be judged, and they
/// must not bury those that changed.
enum class Group {
  worse,
  worse_but_not_gated,
  better,
  one_sided,
  changed_otherwise,
  undecided,
  same
};

Group group_of(const DiffRow& row, GatedTime gated);

struct Listing {
  std::vector<const DiffRow*> rows;
  std::string omission;  // a sentence on the rows beyond `top`, if there are any
};

/// A `top` of 0 lists all rows.
Listing listing_of(const Diff& found, std::size_t top);

/// The verdict on the whole comparison. `escape` is applied to a row's name.
std::string conclusion_of(const Diff& found, std::string (*escape)(std::string_view) = printable);

}  // namespace gpuprof::diffing
