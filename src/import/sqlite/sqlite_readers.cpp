// Tells databases apart by their tables.
#include "import/sqlite/sqlite_readers.hpp"

#include "import/readers.hpp"

namespace gpuprof::importing {

core::Captures read_database(Input& input) {
  const Database database(input);
  if (database.has("StringIds")) return read_nsight(input, database);
  if (database.has("StringTable")) return read_nvprof_database(input, database);
  if (!database.tables_like("rocpd_info_process").empty()) return read_rocpd(input, database);
  if (database.has("KERN") || database.has("OPS")) input.refuse(from_old_rocprof);
  if (database.has("rocpd_op"))
    input.refuse(
        "is from the RPD tracer, which gpuprof does not read: record with `rocprofv3 "
        "--runtime-trace`");
  if (database.has("compute_workload"))
    input.refuse(
        "is from rocprof-compute, which has metrics and no trace: record with `rocprofv3 "
        "--runtime-trace`");
  input.refuse(
      "is an SQLite database, but not from Nsight Systems, rocprofv3 or nvprof: it has no table "
      "StringIds, rocpd_info_process or StringTable");
}

}  // namespace gpuprof::importing
