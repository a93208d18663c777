// gpuprof's own Chrome exports. They have Kineto's layout, with extra arguments.
#pragma once

#include "import/imported_window.hpp"
#include "import/parsing/json_records.hpp"

namespace gpuprof::importing {

class ChromeExportReader : public JsonVisitor {
 public:
  /// The key that identifies such a file. It comes before the events.
  static constexpr std::string_view signature = "gpuprofExport";

  explicit ChromeExportReader(const Input& input) : input_(input) {}

  bool wants(std::string_view path) override;
  void take(const JsonRecord& record) override;
  core::Captures finish();

 private:
  /// What a pid of the file stands for: a process, or a device of one.
  struct Owner {
    ImportedWindow* window = nullptr;
    std::string backend;
    std::map<std::uint64_t, ThreadId> threads;  // by the file's tid
  };

  void take_process(const JsonRecord& event);
  Owner& owner_of(const JsonRecord& event, std::string_view key);
  static void take_on_thread(const JsonRecord& event, Owner& owner, std::optional<Times> times);
  static void take_operation(const JsonRecord& event, Owner& owner, std::optional<Times> times);

  const Input& input_;
  bool at_signature_ = false;
  std::deque<ImportedWindow> windows_;
  std::map<std::uint64_t, Owner> owners_;
};

}  // namespace gpuprof::importing
