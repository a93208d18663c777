// nvprof's database names an API call only by CUPTI's callback id.
#pragma once

#include <cstdint>
#include <string>

namespace gpuprof::importing {

/// The common calls have their names. Any other is named as in "(CUDA runtime call 123)".
std::string cupti_call_name(bool is_driver, std::uint64_t id);

}  // namespace gpuprof::importing
