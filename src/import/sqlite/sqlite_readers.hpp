// The reader of each tool's database. Each gives one window for each process.
#pragma once

#include "core/capture/capture.hpp"
#include "import/sqlite/database.hpp"

namespace gpuprof::importing {

core::Captures read_nsight(const Input& input, const Database& database);
core::Captures read_nvprof_database(const Input& input, const Database& database);
core::Captures read_rocpd(const Input& input, const Database& database);

}  // namespace gpuprof::importing
