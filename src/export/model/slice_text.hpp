// What a slice is called in a viewer, and what is known of it.
#pragma once

#include "export/model/tracks.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {

/// A slice's arguments, under Kineto's names where it has them. Unknown values are left out.
using Facts = std::vector<std::pair<std::string_view, report::Cell>>;

/// The name of a queued span or a packet gets a prefix, which sets it apart from the kernel's runs.
std::string name_of(const Timeline& timeline, const Slice& slice, bool demangle);

/// Uses Kineto's category where there is one.
const char* category_of(const Timeline& timeline, const Slice& slice);

/// Empty for a join and for a queued span.
std::optional<Timing> timing_of(const Timeline& timeline, const Slice& slice);

Facts facts_of(const Timeline& timeline, const Slice& slice);

/// Adds the facts that all operations with one launch configuration share.
void add_facts_of_config(Facts& facts, const Timeline& timeline,
                         const analysis::LaunchConfig& config);

/// Valid UTF-8 without a NUL, for formats that have no escapes. U+FFFD stands for the rest.
std::string plain_text(std::string_view text);

/// Process and thread numbers that viewers take: positive, of 31 bits, and never used twice.
class ViewerIds {
 public:
  /// Returns `wanted` if it is valid and unused, and a spare id otherwise.
  std::uint32_t assign(std::uint64_t wanted);

 private:
  std::set<std::uint64_t> taken_;
  std::uint32_t spare_ = 5'000'000;  // above Linux's largest pid
};

}  // namespace gpuprof::exporting
