#pragma once

namespace gpuprof::rocm {

/// Makes the program's roctx ranges scopes, if it has loaded libroctx64.
void hook_roctx();

}  // namespace gpuprof::rocm
