// pprof's protobuf, uncompressed. The numbers are those of proto/profile.proto in its source.
#include <gpuprof/error.hpp>

#include "export/writers.hpp"

#ifdef GPUPROF_WITH_PROTOZERO
#include <protozero/pbf_writer.hpp>

#include "analysis/stacks/frames.hpp"
#include "base/escape.hpp"
#include "export/flame_graphs.hpp"

namespace gpuprof::exporting {
namespace {

class PprofWriter {
 public:
  std::string write(const std::vector<StackTotals>& stacks) && {
    strings_.intern("");
    for (const auto& [type, unit] : {std::pair("gpu", "nanoseconds"),
                                     {"kernels", "count"},
                                     {"copied", "bytes"},
                                     {"waited", "nanoseconds"},
                                     {"allocated", "bytes"}}) {
      protozero::pbf_writer value_type(profile_, sample_type);
      value_type.add_int64(1, strings_.intern(type));
      value_type.add_int64(2, strings_.intern(unit));
    }
    profile_.add_int64(default_sample_type, strings_.intern("gpu"));
    for (const StackTotals& stack : stacks) add_sample(stack);
    for (Index index = 0; index < strings_.size(); ++index)
      profile_.add_string(string_table, printable(strings_[index]));
    return std::move(bytes_);
  }

 private:
  enum Field : std::uint32_t {
    sample_type = 1,
    sample = 2,
    location = 4,
    function = 5,
    string_table = 6,
    default_sample_type = 14
  };

  void add_sample(const StackTotals& stack) {
    std::vector<std::uint64_t> locations;
    locations.reserve(stack.frames.size() + 1);
    for (const StackFrame& frame : stack.frames) locations.push_back(location_of(frame));
    locations.push_back(location_of({leaf_name_of(stack)}));
    const std::array<std::uint64_t, 5> values{
        static_cast<std::uint64_t>(stack.gpu_ns), stack.kernels, stack.copied_bytes,
        static_cast<std::uint64_t>(stack.wait_ns), stack.allocated_bytes};
    protozero::pbf_writer message(profile_, sample);
    message.add_packed_uint64(1, locations.rbegin(), locations.rend());  // the innermost first
    message.add_packed_uint64(2, values.begin(), values.end());
  }

  std::uint64_t location_of(const StackFrame& frame) {
    const Index name = strings_.intern(frame.function.empty() ? analysis::place_of(frame)
                                                              : analysis::function_of(frame));
    const Index file = strings_.intern(frame.file);
    const auto [known, is_new_function] =
        functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new_function) {
      protozero::pbf_writer message(profile_, function);
      message.add_uint64(1, known->second);
      message.add_int64(2, name);
      message.add_int64(4, file);
    }
    const auto [entry, is_new] =
        locations_.try_emplace({known->second, frame.line}, locations_.size() + 1);
    if (is_new) {
      protozero::pbf_writer message(profile_, location);
      message.add_uint64(1, entry->second);
      protozero::pbf_writer line(message, 4);
      line.add_uint64(1, known->second);
      line.add_uint64(2, frame.line);
    }
    return entry->second;
  }

  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  analysis::Names strings_;
  std::map<std::pair<Index, Index>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>
      locations_;  // by function and line
};

}  // namespace

void write_pprof(const ExportModel& model, Output& out) {
  out << PprofWriter().write(stacks_of(model));
}

}  // namespace gpuprof::exporting
#else
void gpuprof::exporting::write_pprof(const ExportModel&, Output&) {
  throw Error(
      "this gpuprof was built without protozero, which the format pprof needs: install "
      "libprotozero-dev and build again, or use --to folded");
}
#endif
