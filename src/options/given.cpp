// From the table of options to names, values and messages.
#include <gpuprof/error.hpp>

#include <algorithm>
#include <cstdlib>

#include "base/pattern.hpp"
#include "options/parsing.hpp"
#include "options/table.hpp"

namespace gpuprof::options {

ExportOptions Values::export_options() const {
  ExportOptions merged = exporting;
  merged.scope = report.scope;
  merged.scope_call = report.scope_call;
  merged.demangle = report.demangle;
  merged.ceilings = report.ceilings;
  merged.start_ns = report.start_ns;
  merged.end_ns = report.end_ns;
  merged.attribution = report.attribution;
  return merged;
}

std::string Option::name(Spelling spelling) const {
  if (spelling == Spelling::field) return field;
  if (spelling == Spelling::key) return key;
  if (spelling == Spelling::flag) return flags[0].names.substr(flags[0].names.find("--"));
  std::string variable = "GPUPROF_";
  for (const char letter : key)
    variable += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return variable;
}

const Option& find(std::string_view key) {
  std::vector<std::string_view> keys;
  for (const Option& option : all()) keys.emplace_back(option.key);
  return all()[parse_choice("option", key, keys)];
}

void Given::add(const Option& option, std::string text) {
  if (option.repeat == Repeat::replaces)
    std::erase_if(items, [&](const auto& item) { return item.first == &option; });
  items.emplace_back(&option, std::move(text));
}

bool Given::has(std::string_view key) const {
  return std::ranges::any_of(items, [&](const auto& item) { return item.first->key == key; });
}

Values Given::values(Values defaults) const {
  for (const auto& [option, text] : items) {
    try {
      option->set(defaults, text);
      if (option->key == "backends") std::ranges::for_each(listed_in(text), check_backend_name);
    } catch (const Error& error) {
      throw Error(option->name(spelling) + ": " + error.what());
    }
  }
  if (has("top")) defaults.report.top_is_explicit = true;
  return defaults;
}

Variables variables_in_environment(const std::function<bool(const Option&)>& wanted) {
  Variables variables;
  for (const Option& option : all()) {
    const std::string name = option.name(Spelling::variable);
    const char* text = wanted(option) ? secure_getenv(name.c_str()) : nullptr;
    if (text != nullptr && *text != 0) variables[name] = text;
  }
  return variables;
}

Given Given::in(const Variables& variables) {
  Given given{Spelling::variable};
  for (const Option& option : all()) {
    const auto found = variables.find(option.name(Spelling::variable));
    if (found == variables.end()) continue;
    const std::string& text = found->second;
    for (std::string& item :
         option.repeat == Repeat::adds_item ? listed_in(text) : std::vector{text})
      given.add(option, std::move(item));
  }
  return given;
}

std::string respell(std::string text, Spelling spelling) {
  if (spelling == Spelling::field || text.find("Options::") == std::string::npos) return text;
  const auto is_in_a_name = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '_');
  };
  for (const Option& option : all()) {
    if (option.field.empty() || (option.places & in_run) == 0) continue;
    for (std::size_t at = 0; (at = text.find(option.field, at)) != std::string::npos; ++at) {
      if (!is_in_a_name(at - 1) && !is_in_a_name(at + option.field.size()))
        text.replace(at, option.field.size(), option.name(spelling));
    }
  }
  return text;
}

}  // namespace gpuprof::options
