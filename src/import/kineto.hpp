// PyTorch's traces: Chrome's JSON as Kineto writes it, on NVIDIA and AMD.
#pragma once

#include <deque>
#include <unordered_set>

#include "import/imported_window.hpp"
#include "import/parsing/json_records.hpp"

namespace gpuprof::importing {

class KinetoReader : public JsonVisitor {
 public:
  explicit KinetoReader(const Input& input);

  bool wants(std::string_view path) override;
  void take(const JsonRecord& record) override;
  void see(std::string_view path, std::string_view value) override;

  bool saw_events() const { return saw_events_; }
  core::Captures finish();

 private:
  enum class Part { event, device, ranks };

  void take_event(const JsonRecord& event);
  void take_call(const JsonRecord& event, Times times);
  void take_operation(const JsonRecord& event, std::string_view category, Times times);
  void take_wait(const JsonRecord& event);
  void take_counters(const JsonRecord& event);
  void take_device(const JsonRecord& record);
  void add_held_kernels();
  void add_counter_ranges();

  struct CounterRange {
    std::int64_t start;
    std::string name;
    ImportedOperation operation;
  };

  const Input& input_;
  ImportedWindow window_;
  Part part_ = Part::event;
  bool saw_events_ = false;
  bool saw_kernels_ = false;
  std::optional<std::string> calling_process_;
  bool several_processes_ = false;
  std::vector<std::pair<std::int64_t, std::uint64_t>> launches_;  // times and correlations
  std::vector<CounterRange> ranges_;
  // AMD's kernels are held back, since only the launch tells if a grid is in blocks or work-items.
  analysis::Names held_names_;
  std::deque<ImportedOperation> held_kernels_;
  std::unordered_set<std::uint64_t> launches_in_items_;
};

}  // namespace gpuprof::importing
