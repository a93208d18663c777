// What a slice is called in a viewer, and what is known of it.
#pragma once

#include "export/model/tracks.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {

/// With Kineto's names where it has them. What is not known is left out.
using Facts = std::vector<std::pair<std::string_view, report::Cell>>;

/// Only an operation has its plain name, so that a search for that counts operations.
std::string name_of(const Timeline& timeline, const Slice& slice, bool demangle);

/// Kineto's, where it has one.
const char* category_of(const Timeline& timeline, const Slice& slice);

/// Empty for a slice that is no event.
std::optional<Timing> timing_of(const Timeline& timeline, const Slice& slice);

Facts facts_of(const Timeline& timeline, const Slice& slice);

/// The part of an operation's facts that all of its shape share.
void add_facts_of_config(Facts& facts, const Timeline& timeline,
                         const analysis::LaunchConfig& config);

/// Valid UTF-8 without a NUL, for formats that have no escapes. U+FFFD stands for the rest.
std::string plain_text(std::string_view text);

/// Process and thread numbers that viewers take: positive, of 31 bits, and never used twice.
class ViewerIds {
 public:
  /// `wanted` itself if it will do.
  std::uint32_t claim(std::uint64_t wanted);

 private:
  std::set<std::uint64_t> taken_;
  std::uint32_t spare_ = 5'000'000;  // past the largest of Linux
};

}  // namespace gpuprof::exporting
