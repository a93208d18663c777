if(NOT TARGET gpuprof_opencl_loader)
  skipped_test(opencl "the OpenCL backend or its loader is missing" LABELS gpu)
  return()
endif()

# The folder of a libOpenCL.so.1 by NVIDIA, which has no layers.
find_path(GPUPROF_NVIDIA_LOADER_DIR libOpenCL.so.1 NO_DEFAULT_PATH
          PATHS $ENV{GPUPROF_NVIDIA_LOADER_DIR} ${GPUPROF_CUDA_INCLUDE_DIR}/../lib64)
# The folder of the system's, which has.
find_path(GPUPROF_SYSTEM_LOADER_DIR libOpenCL.so.1 NO_DEFAULT_PATH
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib)

# A folder that holds only a link to the loader, to put first in the search.
function(loader_route route folder)
  set(own ${CMAKE_CURRENT_BINARY_DIR}/loaders/${route})
  file(MAKE_DIRECTORY ${own})
  file(CREATE_LINK ${folder}/libOpenCL.so.1 ${own}/libOpenCL.so.1 SYMBOLIC)
  set(${route} LD_LIBRARY_PATH=${own}:$ENV{LD_LIBRARY_PATH} ${ARGN} PARENT_SCOPE)
endfunction()
loader_route(layer ${GPUPROF_SYSTEM_LOADER_DIR})
loader_route(patch ${GPUPROF_SYSTEM_LOADER_DIR} GPUPROF_OPENCL_LAYER=off GPUPROF_TEST_PREPARE=1)
set(routes layer patch)
if(GPUPROF_NVIDIA_LOADER_DIR)
  loader_route(nvidia_loader ${GPUPROF_NVIDIA_LOADER_DIR} GPUPROF_TEST_PREPARE=1)
  list(APPEND routes nvidia_loader)
else()
  skipped_test(opencl/nvidia_loader "set GPUPROF_NVIDIA_LOADER_DIR to test under that loader")
endif()

add_library(fake_opencl_driver MODULE fakes/fake_opencl_driver.cpp)
target_include_directories(fake_opencl_driver SYSTEM PRIVATE ${GPUPROF_OPENCL_INCLUDE_DIR})
target_link_libraries(fake_opencl_driver PRIVATE ${CMAKE_DL_LIBS})
gpuprof_compile_options(fake_opencl_driver)
file(GENERATE OUTPUT fake_vendors/fake.icd CONTENT "$<TARGET_FILE:fake_opencl_driver>\n")
file(GENERATE OUTPUT nvidia_vendors/nvidia.icd CONTENT "libnvidia-opencl.so.1\n")
set(fake_vendors OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/fake_vendors/)
set(nvidia_vendors OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/nvidia_vendors/)

test_program(opencl_tests SOURCES backends/opencl/commands_test.cpp backends/opencl/invisibility_test.cpp
             backends/opencl/benchmark_test.cpp
             LIBRARIES test_main gpuprof gpuprof_opencl_loader)
test_program(opencl_fault_tests SOURCES backends/opencl/faults_test.cpp
             LIBRARIES test_main gpuprof gpuprof_opencl_loader)
add_dependencies(opencl_fault_tests fake_opencl_driver)
foreach(route IN LISTS routes)
  gpuprof_test(opencl/${route} COMMAND opencl_tests ENVIRONMENT ${${route}})
  gpuprof_test(opencl/${route}/faults COMMAND opencl_fault_tests ENVIRONMENT ${${route}} ${fake_vendors})
  gpuprof_test(opencl/${route}/gpu COMMAND opencl_tests "*" ENVIRONMENT ${${route}} ${nvidia_vendors} LABELS gpu)
endforeach()
gpuprof_test(opencl/patch/late COMMAND opencl_fault_tests [late] ENVIRONMENT ${patch} ${fake_vendors})

# gpuprof knows a loader by the start of its name.
add_library(OpenCL_fake SHARED fakes/fake_opencl_loader.cpp)
target_include_directories(OpenCL_fake SYSTEM PUBLIC ${GPUPROF_OPENCL_INCLUDE_DIR})
target_include_directories(OpenCL_fake PRIVATE .)
target_compile_definitions(OpenCL_fake PRIVATE FAKE_DRIVER="$<TARGET_FILE:fake_opencl_driver>")
target_link_libraries(OpenCL_fake PRIVATE ${CMAKE_DL_LIBS})
gpuprof_compile_options(OpenCL_fake)
add_dependencies(OpenCL_fake fake_opencl_driver)
# gpuprof searches a loader's constants, between which AddressSanitizer would put poisoned gaps.
target_compile_options(OpenCL_fake PRIVATE -fno-sanitize=address)
test_program(opencl_loader_tests SOURCES backends/opencl/loader_test.cpp LIBRARIES test_main gpuprof OpenCL_fake)
# A process is hooked once, so each case has its own.
foreach(case only/patch also/patch only/early also/early also/old_loader only/unknown_layout only/deinit)
  string(REGEX MATCH "(.*)/(.*)" _ ${case})
  gpuprof_test(opencl/icd2/tags_${case} COMMAND opencl_loader_tests [${CMAKE_MATCH_2}]
               ENVIRONMENT FAKE_OPENCL_TAGS=${CMAKE_MATCH_1} ${fake_vendors})
endforeach()

foreach(example vector_add five_windows bottlenecks convolution convolution_sweep)
  gpuprof_test(opencl/example/${example}/gpu COMMAND ${example}_opencl ENVIRONMENT ${nvidia_vendors} LABELS gpu)
endforeach()

python_test(opencl/peaks backends/opencl/peaks_test.py ENVIRONMENT ${layer})
python_test(opencl/peaks/gpu backends/opencl/peaks_test.py ENVIRONMENT ${nvidia_vendors} LABELS gpu)

if(GPUPROF_SANITIZE)
  skipped_test(opencl/example/bottlenecks "a sanitizer slows the host, which moves the bottleneck")
else()
  gpuprof_test(opencl/example/bottlenecks COMMAND bottlenecks_opencl ENVIRONMENT ${layer})
  set_tests_properties(opencl/example/bottlenecks PROPERTIES RUN_SERIAL ON)
endif()

function(compare_with_pocl_log name program inside)
  if(TARGET gpuprof_command AND Python3_FOUND AND TARGET ${program})
    gpuprof_test(opencl/pocl_log/${name} ENVIRONMENT ${layer}
      COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/pocl_log_test.py
              $<TARGET_FILE:gpuprof_command> $<TARGET_FILE:${program}> ${inside})
  else()
    skipped_test(opencl/pocl_log/${name} "needs CLI11, Python 3 and, for its own test, CLBlast")
  endif()
endfunction()

find_library(GPUPROF_CLBLAST_LIBRARY clblast)
if(GPUPROF_CLBLAST_LIBRARY)
  test_program(clblast_program SOURCES backends/opencl/clblast_program.cpp
               LIBRARIES gpuprof gpuprof_opencl_loader ${GPUPROF_CLBLAST_LIBRARY})
  target_include_directories(clblast_program PRIVATE ${PROJECT_SOURCE_DIR}/examples)
endif()
compare_with_pocl_log(vector_add vector_add_opencl second-half)
compare_with_pocl_log(five_windows five_windows_opencl odd-kernels)
compare_with_pocl_log(convolution convolution_opencl second-half)
compare_with_pocl_log(clblast clblast_program second-half)

# Programs for gpuprof run: one that knows nothing of gpuprof, and the same one linked with it.
foreach(kind plain linked)
  test_program(${kind}_opencl_program SOURCES core/inject/run/steps_program.cpp LIBRARIES gpuprof_opencl_loader ${CMAKE_DL_LIBS})
  target_include_directories(${kind}_opencl_program PRIVATE ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/include)
endforeach()
target_link_libraries(linked_opencl_program PRIVATE gpuprof)
target_compile_definitions(linked_opencl_program PRIVATE WITH_GPUPROF)
foreach(group Flags Transparency Processes Variables)
  string(TOLOWER ${group} name)
  python_test(run/${name} core/inject/run/run_test.py ARGUMENTS ${group} ENVIRONMENT ${layer} SANITIZE=${GPUPROF_SANITIZE})
endforeach()
if(GPUPROF_SANITIZE)
  skipped_test(run/real_programs "they cannot load a sanitized library")
else()
  python_test(run/real_programs core/inject/run/real_programs_test.py
              ENVIRONMENT ${layer} NVIDIA_LOADER=$<$<BOOL:${GPUPROF_NVIDIA_LOADER_DIR}>:${GPUPROF_NVIDIA_LOADER_DIR}>)
endif()
