// Reads the runs to compare from files and folders, telling their kinds apart by content.
#include <algorithm>
#include <filesystem>

#include "core/capture/capture_file.hpp"
#include "diff/compare.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::diffing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t head_bytes = 4096;
constexpr std::size_t max_benchmark_file_bytes = std::size_t{128} << 20;

enum class Content { capture, json, other };

Content content_of(std::string_view head) {
  if (core::starts_a_capture(head)) return Content::capture;
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && head[first] == '{' ? Content::json : Content::other;
}

[[noreturn]] void refuse(const std::string& path, std::string_view head) {
  if (head.empty()) throw Error(path + " is empty");
  if (head.starts_with("\x1f\x8b")) throw Error(path + " is compressed: run gunzip on it first");
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") ||
      head.starts_with({"{\0", 2}) || head.starts_with({"\0{", 2}))
    throw Error(path + " is in UTF-16: save it as UTF-8");
  if (head.find("\"context\"") != std::string_view::npos)
    throw Error(path +
                " has other text ahead of its JSON: write it with --benchmark_out, or with save()");
  throw Error(path + " is neither a gpuprof capture nor a benchmark's JSON");
}

/// A file may be a trace if it has a trace's keys, or lacks a benchmark file's.
bool may_be_a_trace(std::string_view head) {
  const auto has = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(
        keys, [&](std::string_view key) { return head.find(key) != std::string_view::npos; });
  };
  return has({"\"traceEvents\"", "\"schemaVersion\"", "\"ph\""}) ||
         !has({"\"context\"", "\"benchmarks\"", "\"nvbench\""});
}

Run run_in(core::Captures captures) {
  return run_of(detail::ProfileData::make_profile(std::move(captures)));
}

Run read_files(std::span<const std::string> group, const Importer* importer) {
  const std::string& path = group.front();
  File file = File::open_to_read(path);
  std::string bytes;
  file.read(bytes, head_bytes);
  const Content content = content_of(bytes);
  if (content == Content::capture)
    return run_in(core::read_capture_file(std::move(file), std::move(bytes)));
  if (importer != nullptr && (may_be_a_trace(bytes) || importer->is_table(path, bytes)))
    return run_in(importer->read(group, std::move(file), std::move(bytes)));
  if (content == Content::other || bytes.starts_with({"{\0", 2})) refuse(path, bytes);
  for (std::size_t before = 0; std::exchange(before, bytes.size()) != bytes.size();) {
    if (file.size().value_or(bytes.size()) > max_benchmark_file_bytes)
      throw Error(path + " is larger than a benchmark file may be, which is 128 MiB");
    file.read(bytes, std::size_t{1} << 20);
  }
  return parse_benchmarks(std::move(bytes), path);
}

/// Also goes by the file's name, so that a damaged run is an error and is not silently skipped.
bool holds_a_run(const fs::path& path, const Importer* importer) {
  if (path.extension() == ".gpuprof" || path.extension() == ".json" || path.extension() == ".gz")
    return true;
  std::string head;
  File::open_to_read(path).read(head, 16 * head_bytes);
  return content_of(head) != Content::other ||
         (importer != nullptr && importer->is_table(path.string(), head));
}

std::vector<Run> read_folder(const std::string& folder, const Importer* importer) {
  std::error_code error;
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.') && !is_special_file(entry->path()))
      files.push_back(entry->path());
  }
  if (error) throw Error("cannot list " + folder + ": " + error.message());
  std::ranges::sort(files);

  std::vector<std::string> chosen;
  std::vector<std::string> others;
  for (const fs::path& file : files)
    (holds_a_run(file, importer) ? chosen : others).push_back(file);
  std::vector<std::vector<std::string>> groups;
  for (const std::string& file : chosen) groups.push_back({file});
  std::vector<Run> runs;
  for (const std::vector<std::string>& group :
       importer != nullptr ? importer->group(chosen) : groups) {
    if (runs.emplace_back(read_files(group, importer)).is_benchmark != runs.front().is_benchmark) {
      throw Error(folder + " holds both captures and benchmark files: give each kind a folder");
    }
  }
  if (runs.empty()) throw Error(folder + " holds no capture and no benchmark file");
  if (!others.empty()) {
    runs.front().diagnostics.push_back(
        {"files_left_out", Severity::info, "core",
         "Files that hold no run were left out: " + others.front() +
             (others.size() > 1 ? " and " + std::to_string(others.size() - 1) + " more." : "."),
         "None is needed, unless they should hold one."});
  }
  return runs;
}

std::vector<Run> read_runs(const std::string& path, const Importer* importer) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return read_folder(path, importer);
  return {read_files({&path, 1}, importer)};
}

}  // namespace

Diff compare_files(const std::string& base, const std::string& current, const DiffOptions& options,
                   const Importer* importer) {
  check_options(options);  // before any large file is read
  const std::vector<Run> before = read_runs(base, importer);
  const std::vector<Run> after = read_runs(current, importer);
  if (const bool benchmarks = before.front().is_benchmark;
      benchmarks != after.front().is_benchmark) {
    throw Error((benchmarks ? base : current) + " holds benchmarks and " +
                (benchmarks ? current : base) + " a capture: compare two of one kind");
  }
  return compare(before, after, options);
}

}  // namespace gpuprof::diffing
