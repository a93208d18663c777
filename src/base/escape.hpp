// Escaping, so that users' text is never interpreted as markup or control codes in any output.
#pragma once

#include <string>
#include <string_view>

namespace gpuprof::inline base {

/// Valid UTF-8 on one line that cannot steer a terminal: control characters, direction overrides
/// and bytes that are not UTF-8 are spelled out, as in \n, \x1b and \u202e.
std::string printable(std::string_view text);

/// printable(text) in quotes, with an apostrophe first if a spreadsheet would see a formula.
std::string csv_string(std::string_view text);

/// Quoted, with the same characters escaped. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
void append_json_string(std::string& out, std::string_view text);

/// printable(text), with each of the `special` ASCII characters as an XML character reference.
std::string with_references(std::string_view text, std::string_view special);

/// printable(text), escaped for Markdown and its tables, either as prose or as inline code.
std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);

/// The size in bytes of the text's first character, or 0 if that is not valid UTF-8.
std::size_t character_size(std::string_view text);

/// The number of code points in valid UTF-8.
std::size_t characters_in(std::string_view text);

}  // namespace gpuprof::inline base
