// rocprofv3's JSON.
#pragma once

#include "import/parsing/json_records.hpp"
#include "import/rocprof/rocprof_process.hpp"

namespace gpuprof::importing {

/// Records refer to name tables that may come later, so they are held until their process ends.
class RocprofJsonReader : public JsonVisitor {
 public:
  static constexpr std::string_view root = "rocprofiler-sdk-tool";

  explicit RocprofJsonReader(const Input& input);
  ~RocprofJsonReader() override;

  bool wants(std::string_view path) override;
  void take(const JsonRecord& record) override;

  bool saw_process() const { return held_ != nullptr; }
  core::Captures finish();

 private:
  class Held;
  using Take = void (Held::*)(const JsonRecord&);

  void end_process();

  const Input& input_;
  std::unique_ptr<Held> held_;
  Take take_ = nullptr;
  core::Captures captures_;
};

}  // namespace gpuprof::importing
