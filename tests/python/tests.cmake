if(NOT TARGET gpuprof_python OR NOT TARGET gpuprof_command OR NOT GPUPROF_WITH_OPENCL)
  skipped_test(python/package "needs Python's headers, CLI11, OpenCL and no sanitizer")
  return()
endif()

# scripts/get-pythons installs these interpreters. They may come after the build is configured.
set(pythons $ENV{HOME}/.cache/gpuprof)
if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(pythons $ENV{XDG_CACHE_HOME}/gpuprof)
endif()
set(with_package PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1)

function(conda_python_test name environment)
  gpuprof_test(python/${name}
    COMMAND sh -c "test -x \"$0\" && exec \"$0\" \"$@\" || echo 'skipped: run scripts/get-pythons' && exit 77"
            ${pythons}/${environment}/bin/python ${ARGN}
    ENVIRONMENT ${with_package} OCL_ICD_VENDORS=/etc/OpenCL/vendors/ FAKE_CUDA=${fake_cuda_folder}
                GPUPROF_BUILD=${PROJECT_BINARY_DIR} CMAKE_COMMAND=${CMAKE_COMMAND})
endfunction()

foreach(name recording tables measuring process torch parquet)
  conda_python_test(${name} python-tables -m pytest -q ${CMAKE_CURRENT_LIST_DIR}/${name}_test.py)
endforeach()
foreach(version 3.10 3.11 3.12 3.13 3.14)
  conda_python_test(scopes/${version} python-${version} ${CMAKE_CURRENT_LIST_DIR}/scopes_test.py)
endforeach()

if(Python3_FOUND)
  gpuprof_test(python/gpu COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/gpu_test.py
               ENVIRONMENT ${with_package} LABELS gpu)
endif()
