#include "analysis/formatting/short_names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <set>
#include <utility>

#include "base/escape.hpp"
#include "base/pattern.hpp"

namespace gpuprof::formatting {
namespace {

constexpr std::string_view ellipsis = "…";

std::size_t first_character_size(std::string_view text) {
  return std::max<std::size_t>(character_size(text), 1);
}

/// An identifier is cut into pieces at its underscores, so that a long one can lose some.
struct NamePiece {
  enum Place { qualifier, function, template_argument, parameter };
  std::string text;  // with the underscores in front of it
  Place place = function;
  bool starts_word = false;
  int value = 0;  // pieces of value 0 are hidden, and then the lowest, until the name fits
  bool is_namespace = false;
  bool required = false;
};
using NamePieces = std::vector<NamePiece>;

// Only the words with more than the first of these values are cut into pieces.
constexpr int outer_functor_value = 100;
constexpr int function_value = 200;
constexpr int functor_value = 300;
constexpr int first_piece_value = 400;

struct NameWord {
  std::string_view text;
  NamePiece::Place place;
  bool is_namespace = false;
  bool in_parentheses = false;
};

bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') ||
         std::string_view("_.$-").find(byte) != std::string_view::npos ||
         static_cast<unsigned char>(byte) >= 0x80;
}

std::vector<NameWord> words_in(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  constexpr std::size_t most_words = 256;
  std::vector<NameWord> words;
  int angles = 0;
  int parentheses = 0;
  for (std::size_t at = 0; at < name.size() && words.size() < most_words;) {
    if (name.substr(at).starts_with(anonymous)) {
      at += anonymous.size();
    } else if (is_word_byte(name[at])) {
      const std::size_t start = at;
      while (at < name.size() && is_word_byte(name[at])) ++at;
      const bool is_namespace = name.substr(at).starts_with("::");
      words.push_back(
          {name.substr(start, at - start), NamePiece::qualifier, is_namespace, parentheses > 0});
      if (angles > 0) words.back().place = NamePiece::template_argument;
      if (angles == 0 && parentheses > 0) words.back().place = NamePiece::parameter;
    } else {
      angles += name[at] == '<' ? 1 : name[at] == '>' ? -1 : 0;
      parentheses += name[at] == '(' ? 1 : name[at] == ')' ? -1 : 0;
      ++at;
    }
  }
  // What comes before the function's own name is its return type and its namespaces.
  const auto function =
      std::ranges::find(words.rbegin(), words.rend(), NamePiece::qualifier, &NameWord::place);
  if (function != words.rend()) function->place = NamePiece::function;
  std::erase_if(words, [](const NameWord& word) {
    return word.place == NamePiece::qualifier && !word.is_namespace;
  });
  return words;
}

/// Each identifier of a mangled name follows its length.
void add_mangled_words(std::string_view mangled, std::vector<NameWord>& words) {
  std::erase_if(words, [](const NameWord& word) { return word.place > NamePiece::function; });
  const std::vector<NameWord> outline = words;
  for (std::size_t at = 0;
       (at = mangled.find_first_of("123456789", at)) != std::string_view::npos;) {
    std::size_t size = 0;
    at = std::from_chars(&mangled[at], mangled.data() + mangled.size(), size).ptr - mangled.data();
    const std::string_view word = mangled.substr(at, size);
    // The digits of a literal or a substitution are followed by E or _.
    if (size < 2 || word.size() != size || word.starts_with('_') ||
        (word.starts_with('E') && (word[1] < 'a' || word[1] > 'z')))
      continue;
    if (std::ranges::count(outline, word, &NameWord::text) == 0)
      words.push_back({word, NamePiece::template_argument});
    at += size;
  }
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

/// Whether a template argument may say what the kernel computes. Types, numbers and the plumbing of
/// PyTorch, Thrust and CUTLASS do not.
bool may_be_functor(const NameWord& word) {
  return word.place == NamePiece::template_argument && !word.is_namespace && !word.in_parentheses &&
         word.text.size() > 2 && (word.text[0] < '0' || word.text[0] > '9') &&
         word.text[0] != '-' &&
         !is_any_of(word.text,
                    {"void",     "bool",     "true",     "false",  "char",    "short",  "int",
                     "long",     "unsigned", "signed",   "const",  "float",   "double", "lambda",
                     "operator", "Half",     "BFloat16", "__half", "complex", "std"}) &&
         !word.text.starts_with("float") && !word.text.starts_with("double") &&
         !word.text.ends_with("float16") && !word.text.ends_with("16_t") &&
         !has_any(word.text,
                  {"decomposer", "TileState",       "VSMem",       "InputValue", "array",
                   "Array",      "tuple",           "olicy",       "terator",    "_ptr",
                   "pointer",    "predicate",       "_tag",        "wrapper",    "Metadata",
                   "Calculator", "WithCast",        "WithoutCast", "OpaqueType", "Params",
                   "TensorInfo", "gpu_kernel_impl", "allocator",   "NullType",   "Strided",
                   "_default"});
}

void add_pieces(const NameWord& word, int value, NamePieces& pieces) {
  constexpr std::size_t most_pieces = 64;
  std::string_view rest = word.text;
  for (std::size_t index = 0; !rest.empty(); ++index) {
    const std::size_t size = value > outer_functor_value && index < most_pieces
                                 ? rest.find('_', rest.find_first_not_of('_'))
                                 : rest.size();
    const std::string_view text = rest.substr(0, size);
    // A word loses its filler first, and then its end.
    const bool is_filler = is_any_of(text, {"_kernel", "_cuda", "_impl", "_execute"});
    const int worth = value <= outer_functor_value ? value
                      : index == 0                 ? first_piece_value
                      : is_filler                  ? 1
                                                   : value - static_cast<int>(index);
    pieces.push_back({printable(text), word.place, index == 0, worth, word.is_namespace});
    rest.remove_prefix(text.size());
  }
}

NamePieces pieces_of(const std::string& name, const std::string& mangled) {
  std::vector<NameWord> words = words_in(name);
  const bool is_outline = name.find("(...) #") != std::string::npos;
  if (is_outline) add_mangled_words(mangled, words);
  if ((!is_outline && !name.ends_with(')') && !name.ends_with('>')) ||
      std::ranges::count(words, NamePiece::function, &NameWord::place) == 0)
    words = {{name, NamePiece::function}};

  std::vector<NameWord*> functors;
  std::size_t arguments_size = 0;
  for (NameWord& word : words) {
    if (word.place == NamePiece::template_argument && !word.is_namespace)
      arguments_size += word.text.size() + 2;
    const auto is_same = [&](const NameWord* other) { return other->text == word.text; };
    if (may_be_functor(word) && std::ranges::none_of(functors, is_same)) functors.push_back(&word);
  }
  // CUTLASS has one kernel template, whose argument is the real name.
  if (NameWord& function = *std::ranges::find(words, NamePiece::function, &NameWord::place);
      !functors.empty() && is_any_of(function.text, {"Kernel", "Kernel2", "device_kernel"})) {
    function.place = NamePiece::qualifier;
    functors.front()->place = NamePiece::function;
    functors.clear();
  }

  constexpr std::size_t few_arguments_size = 20;
  NamePieces pieces;
  for (const NameWord& word : words) {
    const auto later_functors = functors.end() - std::ranges::find(functors, &word) - 1;
    const bool is_one_of_few = word.place == NamePiece::template_argument && !word.is_namespace &&
                               arguments_size <= few_arguments_size;
    add_pieces(word,
               word.place == NamePiece::function      ? function_value
               : later_functors == 0                  ? functor_value
               : later_functors == 1 || is_one_of_few ? outer_functor_value
                                                      : 0,
               pieces);
  }
  return pieces;
}

/// With the pieces that are required, or have at least this value. Each keeps at most the front
/// that fits `piece_width`.
std::string name_text(const NamePieces& pieces, int least_value,
                      std::optional<std::size_t> piece_width = {}) {
  std::array<std::string, 4> places;
  bool word_is_shown = false;
  bool skipped = false;
  for (const NamePiece& piece : pieces) {
    if (piece.starts_word) word_is_shown = skipped = false;
    std::string& text = places[piece.place];
    if (!piece.required && piece.value < least_value) {
      if (!std::exchange(skipped, true) && word_is_shown) text += ellipsis;
      continue;
    }
    if (!word_is_shown && !text.empty()) text += piece.place == NamePiece::qualifier ? "::" : ", ";
    if (!word_is_shown && skipped) text += ellipsis;
    const std::string own = piece.text.substr(skipped && piece.text.starts_with('_') ? 1 : 0);
    const std::string shown = piece_width ? without_end(own, *piece_width) : own;
    text += shown;
    word_is_shown = true;
    skipped = shown != own;
  }
  const auto& [qualifiers, function, arguments, parameters] = places;
  return (qualifiers.empty() ? "" : qualifiers + "::") + function +
         (arguments.empty() ? "" : "<" + arguments + ">") +
         (parameters.empty() ? "" : "(" + parameters + ")");
}

/// Returns the text, and the least value of the pieces in it.
std::pair<std::string, int> fitted(const NamePieces& pieces, std::size_t width) {
  std::set<int> values{1};
  for (const NamePiece& piece : pieces) values.insert(std::max(piece.value, 1));
  for (const int least : values) {
    if (std::string text = name_text(pieces, least); display_width(text) <= width)
      return {std::move(text), least};
  }
  // Cutting the middle out of several words would leave none of them readable.
  constexpr std::size_t narrowest_piece = 4;
  const int most = *values.rbegin();
  const auto is_shown = [&](const NamePiece& piece) {
    return piece.required || piece.value >= most;
  };
  const bool has_several = std::ranges::count_if(pieces, is_shown) > 1;
  for (std::size_t each = std::min(width, usual_name_width); has_several && each >= narrowest_piece;
       --each) {
    if (std::string text = name_text(pieces, most, each); display_width(text) <= width)
      return {std::move(text), most};
  }
  return {without_middle(name_text(pieces, most), width), most};
}

/// Requires the first hidden piece that the other name lacks, preferably not a namespace. Failing
/// that, it takes one that the other has in another place.
bool require_difference(NamePieces& pieces, int least_value, const NamePieces& other) {
  enum class Difference { new_word, new_namespace, moved };
  for (const Difference wanted :
       {Difference::new_word, Difference::new_namespace, Difference::moved}) {
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      NamePiece& piece = pieces[index];
      const auto is_same = [&](const NamePiece& theirs) {
        return theirs.text == piece.text && theirs.place == piece.place;
      };
      const bool differs = wanted == Difference::moved
                               ? index >= other.size() || !is_same(other[index])
                               : piece.is_namespace == (wanted == Difference::new_namespace) &&
                                     std::ranges::none_of(other, is_same);
      if (differs && !piece.required && piece.value < least_value) return piece.required = true;
    }
  }
  return false;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (; !text.empty(); text.remove_prefix(first_character_size(text))) {
    // The East Asian scripts and the emoji start at U+3000, whose first byte this is.
    width += static_cast<unsigned char>(text[0]) >= 0xe3 ? 2 : 1;
  }
  return width;
}

std::string without_front(std::string_view text, std::size_t width) {
  std::size_t left = display_width(text);
  if (left <= width) return std::string(text);
  while (!text.empty() && left >= width) {
    left -= display_width(text.substr(0, first_character_size(text)));
    text.remove_prefix(first_character_size(text));
  }
  return std::string(text.starts_with(ellipsis) ? "" : ellipsis).append(text);
}

std::string without_end(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t size = 0;
  while (display_width(text.substr(0, size + first_character_size(text.substr(size)))) < width)
    size += first_character_size(text.substr(size));
  text = text.substr(0, size);
  return std::string(text).append(width == 0 || text.ends_with(ellipsis) ? "" : ellipsis);
}

std::string without_middle(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t size = 0;
  while (display_width(text.substr(0, size + first_character_size(text.substr(size)))) <= width / 2)
    size += first_character_size(text.substr(size));
  std::string_view front = text.substr(0, size);
  if (front.ends_with(ellipsis)) front.remove_suffix(ellipsis.size());
  return std::string(front) +
         without_front(text.substr(front.size()), width - display_width(front));
}

std::string short_name(const std::string& kernel) {
  return fitted(pieces_of(kernel, {}), usual_name_width).first;
}

void ShortNames::add(const std::string& kernel, const std::string& mangled) {
  if (mangled_.try_emplace(kernel, mangled).second) by_width_.clear();
}

const std::string& ShortNames::fit(const std::string& kernel, std::size_t width) {
  auto& made = by_width_[width];
  if (!made.empty()) return made.at(kernel);
  struct Entry {
    std::string_view full;
    NamePieces pieces;
    int least_value = 0;
  };
  std::vector<Entry> entries;
  for (const auto& [full, mangled] : mangled_) entries.push_back({full, pieces_of(full, mangled)});
  constexpr int most_rounds = 12;
  bool changed = true;
  for (int round = 0; changed && round < most_rounds; ++round) {
    std::map<std::string_view, std::vector<Entry*>> alike;
    for (Entry& entry : entries) {
      std::tie(made[entry.full], entry.least_value) = fitted(entry.pieces, width);
      alike[made[entry.full]].push_back(&entry);
    }
    changed = false;
    for (const auto& [text, group] : alike) {
      for (std::size_t index = 0; group.size() > 1 && index < group.size(); ++index) {
        changed |= require_difference(group[index]->pieces, group[index]->least_value,
                                      group[(index + 1) % group.size()]->pieces);
      }
    }
  }
  return made.at(kernel);
}

}  // namespace gpuprof::formatting
