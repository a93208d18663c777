# Decides which optional parts are built. Backends need only headers: their libraries are loaded
# at run time.

# Sets GPUPROF_WITH_<part> from the switch GPUPROF_<part>, and says what is left out and why.
function(gpuprof_decide part title found remedy)
  set(switch GPUPROF_${part})
  set(GPUPROF_WITH_${part} OFF PARENT_SCOPE)
  if(NOT ${switch})
    message(STATUS "gpuprof: leaving out the ${title}: ${switch} is OFF")
  elseif(found)
    message(STATUS "gpuprof: building the ${title}")
    set(GPUPROF_WITH_${part} ON PARENT_SCOPE)
  elseif("${${switch}}" STREQUAL "AUTO")
    message(STATUS "gpuprof: leaving out the ${title}: ${remedy}")
  else()
    message(FATAL_ERROR "gpuprof: cannot build the ${title}: ${remedy}")
  endif()
endfunction()

find_package(Threads REQUIRED)

set(cuda_found OFF)
if(GPUPROF_CUDA)
  # Not FindCUDAToolkit, which fails without nvcc and a runtime; neither is needed here.
  find_program(GPUPROF_NVCC nvcc)
  set(cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
  if(GPUPROF_NVCC)
    get_filename_component(nvcc_root "${GPUPROF_NVCC}/../.." ABSOLUTE)
    list(APPEND cuda_roots ${nvcc_root})
  endif()
  list(APPEND cuda_roots /usr/local/cuda)
  set(cuda_suffixes include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
                    targets/sbsa-linux/include)
  find_path(GPUPROF_CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_roots} PATH_SUFFIXES ${cuda_suffixes})
  find_path(GPUPROF_CUPTI_INCLUDE_DIR cupti_version.h
            HINTS ${GPUPROF_CUDA_INCLUDE_DIR} ${cuda_roots} PATH_SUFFIXES ${cuda_suffixes})
  if(GPUPROF_CUDA_INCLUDE_DIR AND GPUPROF_CUPTI_INCLUDE_DIR)
    file(STRINGS ${GPUPROF_CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
    if(cuda_version GREATER_EQUAL 12020)
      set(cuda_found ON)
    endif()
  endif()
endif()
gpuprof_decide(CUDA "CUDA backend" ${cuda_found}
  "found no toolkit of CUDA 12.2 or later with CUPTI (install one, or set CUDAToolkit_ROOT)")

if(GPUPROF_OPENCL)
  find_path(GPUPROF_OPENCL_INCLUDE_DIR CL/cl_icd.h PATHS ${GPUPROF_CUDA_INCLUDE_DIR})
endif()
gpuprof_decide(OPENCL "OpenCL backend" "${GPUPROF_OPENCL_INCLUDE_DIR}"
  "found no CL/cl_icd.h (install opencl-c-headers)")

# The ROCm backend knows HIP 5.6 to 6.4 without them.

if(GPUPROF_HIP_HEADERS AND NOT CMAKE_CROSSCOMPILING)
  find_path(GPUPROF_HIP_INCLUDE_DIR hip/amd_detail/hip_prof_str.h
            HINTS ${ROCM_PATH} $ENV{ROCM_PATH} $ENV{HIP_PATH} /opt/rocm PATH_SUFFIXES include)
  if(GPUPROF_HIP_INCLUDE_DIR)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    try_compile(GPUPROF_HIP_MEASURABLE ${PROJECT_BINARY_DIR}/hip_trial
      SOURCES ${PROJECT_SOURCE_DIR}/src/backends/rocm/measured_layout.cpp CXX_STANDARD 20
      COMPILE_DEFINITIONS -DGPUPROF_WITH_HIP_HEADERS -D__HIP_PLATFORM_AMD__
      CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src;${GPUPROF_HIP_INCLUDE_DIR}")
    unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  endif()
endif()
gpuprof_decide(HIP_HEADERS "layout of the installed HIP" "${GPUPROF_HIP_MEASURABLE}"
  "found no HIP headers that compile (for full tracing of HIP 7, install hip-dev or set ROCM_PATH)")

if(GPUPROF_COMMAND)
  find_path(GPUPROF_CLI11_INCLUDE_DIR CLI/CLI.hpp)
endif()
gpuprof_decide(COMMAND "gpuprof command" "${GPUPROF_CLI11_INCLUDE_DIR}"
  "found no CLI11 (install libcli11-dev)")

if(GPUPROF_JSON)
  find_path(GPUPROF_JSON_INCLUDE_DIR nlohmann/json.hpp)
endif()
gpuprof_decide(JSON "readers of JSON" "${GPUPROF_JSON_INCLUDE_DIR}"
  "found no nlohmann/json (install nlohmann-json3-dev)")

# The rest serve only gpuprof::io.
if(GPUPROF_PROTOZERO)
  find_path(GPUPROF_PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp)
endif()
gpuprof_decide(PROTOZERO "writer of Perfetto traces" "${GPUPROF_PROTOZERO_INCLUDE_DIR}"
  "found no protozero (install libprotozero-dev)")

function(gpuprof_find part title header library package)
  set(found OFF)
  if(GPUPROF_${part})
    find_path(GPUPROF_${part}_INCLUDE_DIR ${header})
    find_library(GPUPROF_${part}_LIBRARY ${library})
    if(GPUPROF_${part}_INCLUDE_DIR AND GPUPROF_${part}_LIBRARY)
      set(found ON)
    endif()
  endif()
  gpuprof_decide(${part} "${title}" ${found} "found no ${header} with its library (install ${package})")
  set(GPUPROF_WITH_${part} ${GPUPROF_WITH_${part}} PARENT_SCOPE)
endfunction()
gpuprof_find(ZLIB "reader of gzipped traces" zlib.h z zlib1g-dev)
gpuprof_find(SIMDJSON "fast reader of JSON traces" simdjson.h simdjson libsimdjson-dev)
gpuprof_find(SQLITE "reader and writer of SQLite" sqlite3.h sqlite3 libsqlite3-dev)
gpuprof_find(LIBDW "look-up of symbols and lines" elfutils/libdwfl.h dw libdw-dev)
