// Functions, files, lines and inlined calls, from a module's ELF and DWARF through libdw.
#ifdef GPUPROF_WITH_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>

#include "analysis/stacks/symbolizer.hpp"
#include "base/library_call.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::symbols {
namespace {

using analysis::SourceLine;

// The standard search finds a separate debug file by build id under /usr/lib/debug, or by the
// module's .gnu_debuglink, and checks that it matches.
const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                               dwfl_offline_section_address, nullptr};

std::string readable(const char* name) {
  constexpr std::size_t longest = 4096;
  return name != nullptr ? core::demangle(name).substr(0, longest) : "";
}

std::string name_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* mangled =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return readable(mangled != nullptr ? mangled : dwarf_diename(&function));
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string path_in(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

/// Appends the functions under `parent` that hold the address, the outermost first. The code of a
/// lambda or a local class lies outside the function that declares it, so all entries are searched.
bool find_functions(Dwarf_Die& parent, Dwarf_Addr address, int depth,
                    std::vector<Dwarf_Die>& found) {
  constexpr int deepest = 256;
  Dwarf_Die entry;
  if (depth == deepest || dwarf_child(&parent, &entry) != 0) return false;
  do {
    const int tag = dwarf_tag(&entry);
    const bool holds_it = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                          dwarf_haspc(&entry, address) > 0;
    if (holds_it) found.push_back(entry);
    if (find_functions(entry, address, depth + 1, found) || holds_it) return true;
  } while (dwarf_siblingof(&entry, &entry) == 0);
  return false;
}

class ModuleFile {
 public:
  explicit ModuleFile(const analysis::Module& wanted) : session_(dwfl_begin(&callbacks), dwfl_end) {
    // The path comes from a capture, and opening a pipe could block for ever.
    std::error_code absent;
    if (!session_ || !std::filesystem::is_regular_file(wanted.path, absent)) return;
    // With this base, the module's addresses are those of its file.
    Dwfl_Module* module =
        dwfl_report_elf(session_.get(), "module", wanted.path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module == nullptr) return;
    GElf_Addr address = 0;
    const unsigned char* id = nullptr;
    dwfl_module_getelf(module, &address);
    const int size = dwfl_module_build_id(module, &id, &address);
    if (wanted.build_id != (size > 0 ? std::string(id, id + size) : "")) return;
    module_ = module;
    index_symbols();
    index_units();
  }

  std::vector<SourceLine> lines_at(std::uint64_t address) {
    const auto* symbol = holder_of(symbols_, address);
    SourceLine outermost{readable(symbol != nullptr ? symbol->value : nullptr)};
    const auto* range = holder_of(units_, address - bias_);
    if (range == nullptr)
      return outermost.function.empty() ? std::vector<SourceLine>() : std::vector{outermost};

    Dwarf_Die unit = range->value;
    std::vector<Dwarf_Die> functions;
    find_functions(unit, address - bias_, 0, functions);
    functions.resize(std::min(functions.size(), core::max_inlining_depth));
    if (outermost.function.empty() && !functions.empty())
      outermost.function = name_of(functions.front());
    std::vector lines{std::move(outermost)};
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    // An inlined function's entry says where its caller called it.
    for (std::size_t index = 1; index < functions.size(); ++index) {
      Dwarf_Die& inlined = functions[index];
      lines.back().file = path_in(
          unit, dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr));
      lines.back().line = number_in(inlined, DW_AT_call_line);
      lines.push_back({name_of(inlined)});
    }
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address - bias_);
    if (int number = 0; dwarf_lineno(row, &number) == 0 && number > 0) {
      lines.back().file = path_in(unit, dwarf_linesrc(row, nullptr, nullptr));
      lines.back().line = static_cast<std::uint64_t>(number);
    }
    return lines;
  }

 private:
  template <class Value>
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    Value value;
  };

  template <class Value>
  static const Range<Value>* holder_of(const std::vector<Range<Value>>& ranges,
                                       std::uint64_t address) {
    const auto next = std::ranges::upper_bound(ranges, address, {}, &Range<Value>::start);
    return next != ranges.begin() && address < (next - 1)->end ? &*(next - 1) : nullptr;
  }

  // libdw's own search goes through all symbols for each address, and PyTorch has a million.
  void index_symbols() {
    for (int index = dwfl_module_getsymtab(module_); index-- > 0;) {
      GElf_Sym symbol;
      GElf_Addr address = 0;
      const char* name =
          dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0)
        symbols_.push_back({address, address + symbol.st_size, name});
    }
    std::ranges::stable_sort(symbols_, {}, &Range<const char*>::start);
  }

  // libdw's own search needs .debug_aranges, which clang does not write.
  void index_units() {
    for (Dwarf_Die* unit = nullptr;
         (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;) {
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
        // The linker moves code that it has discarded to address 0.
        if (start != 0) units_.push_back({start, end, *unit});
      }
    }
    std::ranges::stable_sort(units_, {}, &Range<Dwarf_Die>::start);
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;
  Dwarf_Addr bias_ = 0;  // of the debug information
  std::vector<Range<const char*>> symbols_;
  std::vector<Range<Dwarf_Die>> units_;
};

/// Keeps the latest modules open, since each holds a descriptor and its index.
class OpenModules {
 public:
  std::vector<SourceLine> lines_at(const analysis::Module& module, std::uint64_t address) {
    constexpr std::size_t most_open = 24;
    const std::lock_guard lock(mutex_);
    const auto [known, added] = answers_[module].try_emplace(address);
    if (!added) return known->second;
    auto open = std::ranges::find(open_, module, &Entry::first);
    if (open == open_.end()) {
      if (open_.size() == most_open) open_.pop_back();
      open = open_.emplace(open_.begin(), module, module);
    }
    open_.splice(open_.begin(), open_, open);
    return known->second = open->second.lines_at(address);
  }

 private:
  using Entry = std::pair<analysis::Module, ModuleFile>;
  std::mutex mutex_;
  std::list<Entry> open_;  // the latest first
  std::map<analysis::Module, std::map<std::uint64_t, std::vector<SourceLine>>> answers_;
};

[[gnu::constructor]] void offer_symbolizer() {
  analysis::set_symbolizer([](const analysis::Module& module, std::uint64_t address) {
    const LibraryCall library_call;
    static auto* const modules = new OpenModules;  // reports are also made in exit handlers
    return modules->lines_at(module, address);
  });
}

}  // namespace
}  // namespace gpuprof::symbols
#endif
