// A comparison as a table, as Markdown and as JSON.
#pragma once

#include <gpuprof/diff.hpp>

namespace gpuprof::diffing {

std::string text_of(const Diff& found);
std::string markdown_of(const Diff& found);
std::string json_of(const Diff& found);

}  // namespace gpuprof::diffing
