// The fast path of the JSON reader: runs of plain objects in an array, parsed with simdjson.
#pragma once

#include <memory>

#include "import/parsing/json_records.hpp"
#include "import/parsing/json_text.hpp"

namespace gpuprof::importing {

/// It takes only what is certainly valid and needs no repair, and stops before anything else. So
/// the general parser alone makes repairs and reports errors, and both read a file alike.
class JsonBatchReader {
 public:
  explicit JsonBatchReader(JsonText& text);
  ~JsonBatchReader();

  /// Call this just after the closing brace of an array's element. It passes the objects that
  /// follow to `take`, and leaves the text just after the closing brace of the last of them.
  /// A build without simdjson takes none.
  void read_following(const std::function<void(const JsonRecord&)>& take);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace gpuprof::importing
