# What users of release 0.4 rely on. README.md explains the files.

# Real devices would only slow these down, so none is shown to them.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/no_vendors)
set(no_devices OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no_vendors/ CUDA_VISIBLE_DEVICES=-1
               HIP_VISIBLE_DEVICES=-1)

function(frozen_client name)
  test_program(compatibility_${name} ${ARGN})
  set_target_properties(compatibility_${name} PROPERTIES CXX_STANDARD 17 C_STANDARD 11)
endfunction()

frozen_client(c SOURCES compatibility/c_client.c LIBRARIES gpuprof)
gpuprof_test(compatibility/c COMMAND compatibility_c)

frozen_client(cpp SOURCES compatibility/cpp_client.cpp compatibility/cpp_declarations.cpp LIBRARIES gpuprof)
gpuprof_test(compatibility/cpp COMMAND compatibility_cpp ${CMAKE_CURRENT_SOURCE_DIR}/data
             ENVIRONMENT ${no_devices})

frozen_client(differences SOURCES compatibility/differences_client.cpp LIBRARIES gpuprof)
if(GPUPROF_WITH_CUDA)
  target_link_libraries(compatibility_differences PRIVATE fake_cupti fake_cuda_driver)
  target_compile_definitions(compatibility_differences PRIVATE WITH_FAKE_CUDA)
endif()
gpuprof_test(compatibility/differences COMMAND compatibility_differences)
if(GPUPROF_SANITIZE MATCHES thread)
  skipped_test(compatibility/differences/detach "the sanitizer's own thread rules out an automatic detach")
else()
  gpuprof_test(compatibility/differences/detach COMMAND compatibility_differences detach
               ENVIRONMENT LD_LIBRARY_PATH=${fake_cuda_folder} GPUPROF_CUPTI_LIBRARY=)
endif()

if(TARGET GTest::gmock AND TARGET benchmark::benchmark)
  frozen_client(adapters SOURCES compatibility/adapters_client.cpp
                LIBRARIES test_main gpuprof GTest::gmock benchmark::benchmark)
  gpuprof_test(compatibility/adapters COMMAND compatibility_adapters)
else()
  skipped_test(compatibility/adapters "needs libgmock-dev and libbenchmark-dev")
endif()

if(GPUPROF_SANITIZE)
  skipped_test(compatibility/lists "its program replaces getenv, which a sanitizer calls before it is ready")
  return()
endif()
python_test(compatibility/abi compatibility/abi_test.py
            ENVIRONMENT SONAME=$<TARGET_SONAME_FILE_NAME:gpuprof> CXX=${CMAKE_CXX_COMPILER})
test_program(compatibility_program SOURCES compatibility/linked_program.cpp LIBRARIES gpuprof)
set(parts "")
foreach(part cuda counters opencl json protozero sqlite)
  string(TOUPPER ${part} switch)
  if(GPUPROF_WITH_${switch})
    string(APPEND parts ${part},)
  endif()
endforeach()
python_test(compatibility/lists compatibility/lists_test.py
            ENVIRONMENT ${no_devices} PARTS=${parts} FAKE_CUDA=${fake_cuda_folder} LIBRARY=$<TARGET_FILE:gpuprof>)
