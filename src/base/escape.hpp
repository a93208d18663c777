// Users' text stays text in every output.
#pragma once

#include <string>
#include <string_view>

namespace gpuprof::inline base {

/// Valid UTF-8 on one line that cannot steer a terminal: control characters, direction overrides
/// and bytes that are not UTF-8 are spelled out, as in \n, \x1b and \u202e.
std::string printable(std::string_view text);

/// printable and quoted. A start that a spreadsheet would take for a formula gets an apostrophe.
std::string csv_string(std::string_view text);

/// Quoted, with the same characters escaped. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
void append_json_string(std::string& out, std::string_view text);

/// printable, and without meaning in Markdown, also inside a table: as prose, or set as code.
std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);

/// In bytes, of the character that the text starts with; 0 if that is not UTF-8.
std::size_t character_size(std::string_view text);

/// Of valid UTF-8.
std::size_t characters_in(std::string_view text);

}  // namespace gpuprof::inline base
