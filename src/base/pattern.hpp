// Matching and splitting the names that users type.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof::inline base {

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

inline bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// Whether the whole text fits a pattern in which * stands for any text. Nothing else is special,
/// since kernels' names are full of brackets.
inline bool fits_whole(std::string_view pattern, std::string_view text) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (text.remove_prefix(star);;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return text.ends_with(pattern);
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
  }
}

/// The words between commas, without the spaces around them. A comma inside brackets, as in a
/// kernel's name, separates nothing.
inline std::vector<std::string> listed_in(std::string_view text) {
  std::vector<std::string> words;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      depth += text[at] == '<' || text[at] == '(' ? 1 : text[at] == '>' || text[at] == ')' ? -1 : 0;
      if (text[at] != ',' || depth > 0) continue;
    }
    std::string_view word = text.substr(start, at - start);
    while (word.starts_with(' ')) word.remove_prefix(1);
    while (word.ends_with(' ')) word.remove_suffix(1);
    if (!word.empty()) words.emplace_back(word);
    start = at + 1;
  }
  return words;
}

/// The name without its trailing bracketed part.
inline std::string_view without_last(char open, char close, std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.ends_with(close) ? name.size() : 0; at-- > 0;) {
    depth += name[at] == close ? 1 : name[at] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

/// Whether the pattern fits a kernel's name, in full or without "void ", anonymous namespaces, its
/// arguments or its template arguments.
inline bool matches_name(std::string_view pattern, std::string_view name) {
  if (fits_whole(pattern, name)) return true;
  if (name.starts_with("void ")) name.remove_prefix(5);
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string plain(name);
  for (std::size_t at = 0; (at = plain.find(anonymous, at)) != std::string::npos;)
    plain.erase(at, anonymous.size());
  const auto fits_form = [&](std::string_view form) {
    const std::string_view bare = without_last('(', ')', form);
    return fits_whole(pattern, form) || fits_whole(pattern, bare) ||
           fits_whole(pattern, without_last('<', '>', bare));
  };
  return fits_form(name) || fits_form(plain);
}

}  // namespace gpuprof::inline base
