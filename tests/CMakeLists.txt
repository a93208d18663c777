enable_language(C)
find_package(Python3 COMPONENTS Interpreter)
set(GPUPROF_TEST_DATA ${CMAKE_CURRENT_SOURCE_DIR}/data CACHE STRING "Where the test programs find tests/data")

# Catch2 2.13 and nlohmann/json are headers alone, which also serves a cross-build.
find_package(Catch2 3 QUIET)
find_path(GPUPROF_CATCH2_INCLUDE_DIR catch2/catch.hpp)
find_path(GPUPROF_JSON_INCLUDE_DIR nlohmann/json.hpp)
if(NOT (Catch2_FOUND OR GPUPROF_CATCH2_INCLUDE_DIR) OR NOT GPUPROF_JSON_INCLUDE_DIR)
  message(STATUS "gpuprof: leaving out the tests: install catch2 and nlohmann-json3-dev")
  return()
endif()

# Native builds compile these, so that they stay in step with the code. Only clang's libFuzzer can
# run them.
foreach(name capture_fuzzer import_fuzzer)
  add_library(${name}_code OBJECT fuzz/${name}.cpp)
  set_target_properties(${name}_code PROPERTIES EXCLUDE_FROM_ALL ${CMAKE_CROSSCOMPILING})
  if(NOT GPUPROF_SANITIZE MATCHES "fuzzer")
    target_compile_options(${name}_code PRIVATE -O0)
  endif()
  target_include_directories(${name}_code SYSTEM PRIVATE ${GPUPROF_JSON_INCLUDE_DIR})
  target_link_libraries(${name}_code PUBLIC gpuprof_api gpuprof_formats)
  gpuprof_compile_options(${name}_code)
  if(GPUPROF_SANITIZE MATCHES "fuzzer")
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}_code)
    gpuprof_compile_options(${name})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
if(GPUPROF_SANITIZE MATCHES "fuzzer")
  set(GPUPROF_FUZZ_SCALE 1 CACHE STRING "A factor on the number of inputs that each fuzzer tries")
  math(EXPR imports "500 * ${GPUPROF_FUZZ_SCALE}")
  math(EXPR captures "15 * ${GPUPROF_FUZZ_SCALE}")
  math(EXPR benchmarks "200 * ${GPUPROF_FUZZ_SCALE}")
  set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
  set(seeds ${CMAKE_CURRENT_BINARY_DIR}/import_seeds)
  add_test(NAME fuzz/import COMMAND sh -c "rm -rf $1 && cp -r $2 $1 && cd $1 && gzip -nk kineto.json &&
    ls *.sql | xargs -I{} sqlite3 {}ite '.read {}' && $0 -seed=1 -runs=${imports} -timeout=60 ." $<TARGET_FILE:import_fuzzer> ${seeds} ${data}/import)
  add_test(NAME fuzz/capture COMMAND capture_fuzzer -seed=1 -runs=${captures} -timeout=60
           -seed_inputs=${data}/format-1.gpuprof,${data}/format-1-run.gpuprof,${data}/core-use.gpuprof,${data}/counters.gpuprof,${data}/always-on.gpuprof,${data}/programs/records-0.5.gpuprof)
  add_test(NAME fuzz/benchmark_file COMMAND capture_fuzzer -seed=1 -runs=${benchmarks} -timeout=60
           -seed_inputs=${data}/benchmark-1.json,${data}/import/nvbench.json)
  return()
endif()

add_library(test_main STATIC support/main.cpp)
target_include_directories(test_main PUBLIC . ${PROJECT_SOURCE_DIR}/examples)
# Without a handler around each assertion, the tests compile faster. An exception still fails its case.
target_compile_definitions(test_main PUBLIC GPUPROF_TEST_DATA="${GPUPROF_TEST_DATA}" CATCH_CONFIG_FAST_COMPILE)
target_compile_options(test_main PRIVATE -O0)
# Under a sanitizer or an emulator, the exhaustive tests try only a sample of their inputs.
set(sampled 0)
if(GPUPROF_SANITIZE OR CMAKE_CROSSCOMPILING)
  set(sampled 1)
endif()
target_compile_definitions(test_main PUBLIC GPUPROF_TEST_SAMPLED=${sampled})
target_include_directories(test_main SYSTEM PUBLIC ${GPUPROF_JSON_INCLUDE_DIR})
if(Catch2_FOUND)
  target_link_libraries(test_main PUBLIC Catch2::Catch2)
else()
  target_include_directories(test_main SYSTEM PUBLIC ${GPUPROF_CATCH2_INCLUDE_DIR})
endif()
gpuprof_compile_options(test_main)

# Optimising the tests themselves would only double their build time.
function(test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} Threads::Threads)
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  gpuprof_compile_options(${name})
  # The unit tests are too many for one file, which would keep a single core busy for minutes.
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
  list(FILTER arg_SOURCES INCLUDE REGEX "\\.cu$")
  set_property(SOURCE ${arg_SOURCES} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# A test that exits with 77 is skipped.
function(gpuprof_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set(support ${CMAKE_CURRENT_SOURCE_DIR}/support)
  # So that the ceilings which a developer has measured change no result.
  list(PREPEND arg_ENVIRONMENT GPUPROF_PEAKS_DIR=${CMAKE_CURRENT_BINARY_DIR}/no_peaks)
  list(APPEND arg_ENVIRONMENT LSAN_OPTIONS=suppressions=${support}/lsan.supp
       "TSAN_OPTIONS=suppressions=${support}/tsan.supp:halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${arg_ENVIRONMENT}"
                       LABELS "${arg_LABELS}" FAIL_REGULAR_EXPRESSION "No test cases matched")
endfunction()

function(skipped_test name reason)
  gpuprof_test(${name} COMMAND sh -c "echo \"skipped: ${reason}\" && exit 77" ${ARGN})
endfunction()

# A script that drives the command and the programs beside it.
function(python_test name script)
  if(NOT TARGET gpuprof_command OR NOT Python3_FOUND)
    skipped_test(${name} "needs CLI11 and Python 3")
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ARGUMENTS;ENVIRONMENT;LABELS")
  gpuprof_test(${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${arg_ARGUMENTS}
    ENVIRONMENT GPUPROF=$<TARGET_FILE:gpuprof_command> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support
                PYTHONDONTWRITEBYTECODE=1 GPUPROF_TEST_SAMPLED=${sampled} ${arg_ENVIRONMENT} LABELS ${arg_LABELS})
endfunction()

# The layers below the shared library, one test for each file.
set(unit_files
  core/record/buffer core/capture/capture_file core/capture/codec core/record/scopes
  core/record/session/file_names core/record/session/session core/record/session/stores
  core/capture/clock_map analysis/aggregate/distribution analysis/aggregate/streaming_aggregator analysis/timeline/occupancy analysis/aggregate/ranks
  analysis/aggregate/own_cost analysis/aggregate/projector analysis/aggregate/sample_stats analysis/aggregate/tally analysis/timeline/timeline_builder
  analysis/critical_path/gaps analysis/critical_path/simulated analysis/critical_path/stored_runs analysis/critical_path/walk analysis/advice/advice analysis/advice/roofs
  analysis/counters/counter_stats analysis/counters/roofline analysis/counters/stored_counters analysis/counters/top_down
  core/device/ceilings bench/ceiling_search
  bench/runner bench/schedule diff/compare diff/files diff/noise diff/regrouping diff/wording expect/predicates export/tracks
  base/escape base/json_writer options/table report/render/units report/views api/always_on api/benchmark api/known_work api/recording
  backends/external/external backends/opencl/in_flight backends/rocm/hook backends/rocm/layout backends/rocm/measured_layout)
list(APPEND unit_files core/capture/split analysis/timeline/facts analysis/timeline/scope_inference
  analysis/critical_path/steps analysis/formatting/short_names analysis/stacks/stack_resolver
  analysis/collectives/collectives)
if(GPUPROF_WITH_CUDA)
  list(APPEND unit_files analysis/timeline/occupancy_calculator)
else()
  skipped_test(analysis/timeline/occupancy_calculator "needs CUDA's headers")
endif()
gpuprof_test(core/capture/bad_records COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/core/capture/bad_records_test.sh
             ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR})
if(NOT GPUPROF_WITH_JSON)
  list(REMOVE_ITEM unit_files diff/files)
  skipped_test(diff/files "GPUPROF_JSON is off")
endif()
if(NOT GPUPROF_WITH_OPENCL)
  list(REMOVE_ITEM unit_files backends/opencl/in_flight)
  skipped_test(backends/opencl/in_flight "GPUPROF_OPENCL is off")
endif()
list(TRANSFORM unit_files APPEND _test.cpp OUTPUT_VARIABLE unit_sources)
test_program(unit_tests SOURCES ${unit_sources} core/record/other_unit.cpp
             LIBRARIES test_main gpuprof_api)
# These two must count their scopes from the same number.
set_source_files_properties(core/record/scopes_test.cpp core/record/other_unit.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(GPUPROF_WITH_CUDA)
  set_source_files_properties(analysis/timeline/occupancy_calculator_test.cpp PROPERTIES
                              COMPILE_OPTIONS "-idirafter;${GPUPROF_CUDA_INCLUDE_DIR}")
endif()

set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/de_DE.UTF-8/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8 OUTPUT_QUIET ERROR_QUIET)
endif()
foreach(file IN LISTS unit_files)
  get_filename_component(stem ${file} NAME)
  gpuprof_test(${file} COMMAND unit_tests --filenames-as-tags --warn NoAssertions "[#${stem}_test]"
               ENVIRONMENT LOCPATH=${locales})
endforeach()
gpuprof_test(core/record/scopes/monotonic_clock COMMAND unit_tests --filenames-as-tags "[#scopes_test]"
             ENVIRONMENT GPUPROF_CLOCK=monotonic)
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT GPUPROF_SANITIZE)
  python_test(core/record/scopes/fast_path core/record/fast_path_test.py
              ENVIRONMENT OBJDUMP=${CMAKE_OBJDUMP} LIBRARY=$<TARGET_FILE:gpuprof>)
endif()

# The shared library, as its users get it.
test_program(c_api_test SOURCES api/c_api_test.c LIBRARIES gpuprof)
gpuprof_test(api/c COMMAND c_api_test)

test_program(process_test SOURCES api/process_test.cpp LIBRARIES gpuprof)
target_compile_definitions(process_test PRIVATE GPUPROF_TEST_DATA="")
if(NOT CMAKE_CROSSCOMPILING)  # qemu-user has threads of its own, and fails in a threaded fork
  foreach(case idle exit always_on)
    gpuprof_test(api/process/${case} COMMAND process_test ${case})
  endforeach()
  if(GPUPROF_SANITIZE MATCHES "address")
    skipped_test(api/process/fork "a child can inherit the sanitizer's allocator locked by another thread")
  else()
    gpuprof_test(api/process/fork COMMAND process_test fork)
  endif()
  if(GPUPROF_SANITIZE MATCHES "thread")
    skipped_test(api/process/last_thread "the sanitizer's own thread keeps the process alive")
  else()
    gpuprof_test(api/process/last_thread COMMAND process_test last_thread)
  endif()
endif()

test_program(disabled_test SOURCES api/disabled_test.cpp)
target_include_directories(disabled_test PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(disabled_test PRIVATE GPUPROF_DISABLE)
gpuprof_test(api/disabled COMMAND disabled_test)

# Each public header compiles alone, as C++17.
if(NOT GPUPROF_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/gpuprof/*)
  list(FILTER headers EXCLUDE REGEX "catch2|gtest|google_benchmark")  # they need their frameworks
  add_library(headers_alone OBJECT)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
  target_link_libraries(headers_alone PRIVATE gpuprof)
  gpuprof_compile_options(headers_alone)
  set_target_properties(headers_alone PROPERTIES CXX_STANDARD 17 UNITY_BUILD OFF)
endif()

include(julia/tests.cmake)

if(CMAKE_CROSSCOMPILING)
  return()
endif()
test_program(c_results_test SOURCES api/c_results_test.c LIBRARIES gpuprof::io)
gpuprof_test(api/c_results COMMAND c_results_test)
include(api/tests.cmake)
include(core/inject/tests.cmake)
include(backends/cuda/tests.cmake)
include(backends/nvtx/tests.cmake)
include(backends/opencl/tests.cmake)
include(stacks/tests.cmake)
include(expect/tests.cmake)
include(export/tests.cmake)
include(python/tests.cmake)

# It is linked with the layers, for their workloads. So it is no OpenCL layer, and patches instead.
test_program(conformance_test SOURCES backends/conformance_test.cpp LIBRARIES test_main gpuprof_api)
gpuprof_test(opencl/conformance COMMAND conformance_test
             ENVIRONMENT GPUPROF_TEST_BACKEND=opencl GPUPROF_OPENCL_LAYER=off)
gpuprof_test(cuda/conformance COMMAND conformance_test ENVIRONMENT GPUPROF_TEST_BACKEND=cuda LABELS gpu)
include(backends/rocm/tests.cmake)

if(TARGET timestamps_vulkan AND NOT GPUPROF_SANITIZE)
  gpuprof_test(external/vulkan COMMAND timestamps_vulkan)
else()
  skipped_test(external/vulkan "needs libvulkan-dev and glslang-tools, and no sanitizer")
endif()
if(GPUPROF_WITH_JSON AND GPUPROF_WITH_SQLITE AND GPUPROF_WITH_PROTOZERO)
  test_program(io_test SOURCES io/io_test.cpp LIBRARIES test_main gpuprof::io)
  gpuprof_test(io/library COMMAND io_test)
else()
  skipped_test(io/library "needs nlohmann/json, SQLite and protozero")
endif()
test_program(simulate_job SOURCES analysis/collectives/simulate_job.cpp LIBRARIES gpuprof_api)
python_test(cli/diff cli/diff_test.py)
include(diff/tests.cmake)
include(vscode/tests.cmake)
python_test(cli/counters cli/counters_test.py)
test_program(long_program SOURCES cli/long_program.cpp LIBRARIES gpuprof)
python_test(cli/safe_files cli/safe_files_test.py ENVIRONMENT SANITIZE=${GPUPROF_SANITIZE})
if(GPUPROF_WITH_JSON AND GPUPROF_WITH_SQLITE AND GPUPROF_WITH_PROTOZERO AND NOT GPUPROF_SANITIZE MATCHES "thread")
  python_test(cli/long_captures cli/long_captures_test.py ENVIRONMENT SANITIZE=${GPUPROF_SANITIZE})
  set_tests_properties(cli/long_captures PROPERTIES TIMEOUT 1800)  # for a sanitizer
else()
  skipped_test(cli/long_captures "needs nlohmann/json, SQLite and protozero, and is too slow under ThreadSanitizer")
endif()
foreach(name real_programs shaping)
  if(GPUPROF_WITH_ZLIB AND NOT GPUPROF_SANITIZE MATCHES "thread")
    python_test(cli/${name} cli/${name}_test.py)
  else()
    skipped_test(cli/${name} "needs zlib, and has one thread")
  endif()
endforeach()
foreach(name collectives/real_jobs counters/real_samples)
  if(GPUPROF_WITH_ZLIB)
    python_test(analysis/${name} analysis/${name}_test.py)
  else()
    skipped_test(analysis/${name} "needs zlib")
  endif()
endforeach()
set(GPUPROF_TEST_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces CACHE PATH "Other projects' published traces")
foreach(name formats saved_files json_batches public_traces kineto_answers collectives rocpd nvprof nvbench)
  if(GPUPROF_SANITIZE MATCHES "thread" AND NOT name STREQUAL "json_batches")
    skipped_test(import/${name} "its files are too small for a second thread")
  elseif(GPUPROF_WITH_JSON AND GPUPROF_WITH_ZLIB AND GPUPROF_WITH_SQLITE)
    python_test(import/${name} import/${name}_test.py ENVIRONMENT GPUPROF_TEST_TRACES=${GPUPROF_TEST_TRACES})
  else()
    skipped_test(import/${name} "needs nlohmann/json, zlib and SQLite")
  endif()
endforeach()

if(NOT GPUPROF_SANITIZE)
  set(loadable_library $<TARGET_FILE:gpuprof>)
endif()
if(TARGET gpuprof_command AND Python3_FOUND)
  gpuprof_test(cli/command COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/cli/command_test.py
    ENVIRONMENT GPUPROF=$<TARGET_FILE:gpuprof_command> FAKE_CUDA=${fake_cuda_folder}
                GPUPROF_LIBRARY=${loadable_library})
else()
  skipped_test(cli/command "needs CLI11 and Python 3")
endif()

if(NOT GPUPROF_SANITIZE)
  foreach(route cpack fetch)
    if(TARGET gpuprof_opencl_loader AND TARGET gpuprof_command)
      gpuprof_test(package/${route}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/package_test.sh ${route} ${PROJECT_BINARY_DIR}
        ENVIRONMENT OPENCL_INCLUDE_DIR=${GPUPROF_OPENCL_INCLUDE_DIR})
      set_tests_properties(package/${route} PROPERTIES TIMEOUT 1800)  # one builds all of the library
    else()
      skipped_test(package/${route} "needs OpenCL and CLI11")
    endif()
  endforeach()
endif()
include(compatibility/tests.cmake)
include(tutorials/tests.cmake)

# ctest starts the costliest tests first, so that no core is left with one at the end.
function(expected_seconds seconds pattern)
  get_directory_property(tests TESTS)
  list(FILTER tests INCLUDE REGEX "^(${pattern})")
  if(tests)
    set_tests_properties(${tests} PROPERTIES COST ${seconds})
  endif()
endfunction()
expected_seconds(10 "export/|import/|run/|rocm/|package/|expect/frameworks|opencl/(layer|patch|nvidia_loader|peaks)$")
expected_seconds(20 "core/capture/capture_file|analysis/aggregate/streaming_aggregator")
expected_seconds(60 "cli/long_captures|package/fetch|export/page|export/perfetto")
