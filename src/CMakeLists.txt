# One layer of the library: all the sources in its FOLDERS, less those that EXCLUDE matches. It
# sees the headers of the layers that it USES and of no others, because its include path holds only
# links to those.
#
# libgpuprof_io.so and the command can call any function of a layer, unless the layer is HIDDEN. The
# layers that record are hidden, so that they reach their own data without the GOT.
function(gpuprof_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HIDDEN" "EXCLUDE" "FOLDERS;USES")
  list(TRANSFORM arg_USES PREPEND gpuprof_)
  set(links ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  set(sources "")
  foreach(folder IN LISTS arg_FOLDERS)
    file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.*)
    file(MAKE_DIRECTORY ${links}/${folder})
    foreach(file IN LISTS files)
      if(file MATCHES "\\.(hpp|inc)$")
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${links}/${file} SYMBOLIC)
      elseif(file MATCHES "\\.cpp$" AND NOT (arg_EXCLUDE AND file MATCHES "${arg_EXCLUDE}"))
        list(APPEND sources ${file})
      endif()
    endforeach()
  endforeach()

  add_library(gpuprof_${name} STATIC ${sources})
  target_include_directories(gpuprof_${name} PUBLIC ${links} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(gpuprof_${name} PUBLIC ${arg_USES} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(gpuprof_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        VISIBILITY_INLINES_HIDDEN ON)
  if(arg_HIDDEN)
    set_target_properties(gpuprof_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  else()
    set_target_properties(gpuprof_${name} PROPERTIES CXX_VISIBILITY_PRESET default)
    target_compile_options(gpuprof_${name} PRIVATE -fno-semantic-interposition)
  endif()
  gpuprof_compile_options(gpuprof_${name})
  set(objects ${objects} $<TARGET_OBJECTS:gpuprof_${name}> PARENT_SCOPE)
endfunction()

set(objects)
gpuprof_layer(base FOLDERS base)
if(GPUPROF_SANITIZE)
  target_compile_definitions(gpuprof_base PRIVATE GPUPROF_SANITIZED)
endif()
gpuprof_layer(capture FOLDERS core/capture core/device USES base)
gpuprof_layer(record HIDDEN FOLDERS core/record core/record/stacks core/inject backends USES capture)
gpuprof_layer(options FOLDERS options USES capture)
gpuprof_layer(analysis FOLDERS analysis/timeline analysis/aggregate analysis/formatting USES options)
gpuprof_layer(critical_path FOLDERS analysis/critical_path analysis/stacks USES analysis)
gpuprof_layer(counters FOLDERS analysis/counters USES critical_path)
gpuprof_layer(collectives FOLDERS analysis/collectives USES critical_path)
gpuprof_layer(advice FOLDERS analysis/advice USES counters collectives)
gpuprof_layer(report FOLDERS report report/render report/views USES advice)
gpuprof_layer(session HIDDEN FOLDERS core/record/session USES record analysis)
gpuprof_layer(run FOLDERS core/inject/run USES report session)
gpuprof_layer(bench HIDDEN FOLDERS bench USES report session)
gpuprof_layer(expect HIDDEN FOLDERS expect USES report)

set(heavy_exporters export/ctf.cpp export/nvvp.cpp export/perfetto.cpp export/pprof.cpp export/sqlite.cpp)
list(JOIN heavy_exporters "|" heavy_pattern)
gpuprof_layer(export FOLDERS export export/model export/html EXCLUDE ${heavy_pattern} USES report)
gpuprof_embed_page(gpuprof_export ${CMAKE_CURRENT_SOURCE_DIR}/export/html/page
  model dom units focus outside names unpack palette events choice viewport lines paint_rows paint_overlays
  details timeline timeline_input timeline_tools splitter keys csv table columns summary_tables scope_table
  event_table steps flame_graph ranks hardware source_lines row_details verdict notes panels address main)

gpuprof_layer(diff FOLDERS diff USES report)
if(GPUPROF_WITH_JSON)
  target_include_directories(gpuprof_diff SYSTEM PRIVATE ${GPUPROF_JSON_INCLUDE_DIR})
  target_compile_definitions(gpuprof_diff PRIVATE GPUPROF_WITH_JSON)
endif()

# These need no vendor's headers, so every build has them.
gpuprof_layer(tools HIDDEN FOLDERS backends/nvtx backends/nvml USES record)
gpuprof_layer(external HIDDEN FOLDERS backends/external USES record)
gpuprof_layer(rocm HIDDEN FOLDERS backends/rocm backends/rocm/hsa EXCLUDE hsa_module USES record)
set(backends rocm external)
if(GPUPROF_WITH_HIP_HEADERS)
  set_source_files_properties(backends/rocm/measured_layout.cpp PROPERTIES
    COMPILE_DEFINITIONS "GPUPROF_WITH_HIP_HEADERS;__HIP_PLATFORM_AMD__")
  target_include_directories(gpuprof_rocm SYSTEM PRIVATE ${GPUPROF_HIP_INCLUDE_DIR})
endif()
if(GPUPROF_WITH_CUDA)
  if(EXISTS ${GPUPROF_CUPTI_INCLUDE_DIR}/cupti_range_profiler.h AND
     EXISTS ${GPUPROF_CUPTI_INCLUDE_DIR}/cupti_pmsampling.h)
    set(GPUPROF_WITH_COUNTERS ON PARENT_SCOPE)
    set(left_out no_counters)
  else()
    message(STATUS "gpuprof: leaving out hardware counters: they need the headers of CUDA 12.6 Update 2")
    set(left_out "counter_reader|device_sampler|kernel_counters|metric_catalog|metric_sets|pc_|profiler_api")
  endif()
  gpuprof_layer(cuda HIDDEN FOLDERS backends/cuda backends/cuda/counters EXCLUDE ${left_out} USES tools)
  target_include_directories(gpuprof_cuda SYSTEM PRIVATE
                             ${GPUPROF_CUPTI_INCLUDE_DIR} ${GPUPROF_CUDA_INCLUDE_DIR})
  get_filename_component(cuda_root ${GPUPROF_CUDA_INCLUDE_DIR} DIRECTORY)
  target_compile_definitions(gpuprof_cuda PRIVATE GPUPROF_CUDA_ROOT="${cuda_root}")
  list(APPEND backends cuda)
endif()
if(GPUPROF_WITH_OPENCL)
  gpuprof_layer(opencl HIDDEN FOLDERS backends/opencl EXCLUDE icd_module USES tools)
  target_include_directories(gpuprof_opencl SYSTEM PRIVATE ${GPUPROF_OPENCL_INCLUDE_DIR})
  target_compile_definitions(gpuprof_run PRIVATE GPUPROF_WITH_OPENCL)
  list(APPEND backends opencl)
endif()

gpuprof_layer(api HIDDEN FOLDERS api USES export run bench diff expect ${backends})
target_compile_definitions(gpuprof_api PRIVATE GPUPROF_VERSION_TEXT="${PROJECT_VERSION}")
foreach(backend IN LISTS backends)
  string(TOUPPER ${backend} backend)
  target_compile_definitions(gpuprof_api PRIVATE GPUPROF_WITH_${backend})
endforeach()

# Symbols in these namespaces and classes of gpuprof:: get the private version.
set(private_patterns "")
foreach(name advice analysis api base collectives core counters critical_path detail::ProfileData diffing
             exporting formatting options report run session)
  string(REPLACE "::" ";" parts ${name})
  set(mangled 7gpuprof)
  foreach(part IN LISTS parts)
    string(LENGTH ${part} length)
    string(APPEND mangled ${length}${part})
  endforeach()
  string(APPEND private_patterns "\n    _ZN${mangled}*; _ZNK${mangled}*; _ZT[ISV]N${mangled}*;")
endforeach()
configure_file(exports.map.in exports.map @ONLY)

# The SONAME has the first release with today's ABI. Change it only when a program that was built
# against that release could no longer run: tests/compatibility/abi.txt says when.
set(abi_version 0.5)

function(gpuprof_library name)
  set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  add_library(${name} SHARED ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions
                      LINKER:--version-script=${version_script})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                        SOVERSION ${abi_version}
                        LINK_DEPENDS ${version_script})
  gpuprof_compile_options(${name})
endfunction()

# Always shared: a process has one recorder however many of its libraries link gpuprof, and only a
# shared object can be an OpenCL layer. Never unloaded: drivers and threads point into it.
gpuprof_library(gpuprof ${objects})
add_library(gpuprof::gpuprof ALIAS gpuprof)
target_include_directories(gpuprof INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gpuprof INTERFACE cxx_std_17)
target_link_libraries(gpuprof PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpuprof PRIVATE LINKER:-z,nodelete)

# Vendors' runtimes load these under `gpuprof run`. libgpuprof.so looks for them in its own folder.
function(gpuprof_module name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE gpuprof)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN")
  set(modules ${modules} ${name} PARENT_SCOPE)
  gpuprof_compile_options(${name})
endfunction()
set(modules "")
gpuprof_module(gpuprof_hsa backends/rocm/hsa/hsa_module.cpp)
if(GPUPROF_WITH_OPENCL)
  gpuprof_module(gpuprof_icd backends/opencl/icd_module.cpp)
endif()

# The second library, so that the first needs neither zlib nor SQLite. It and the command take only
# their own layer's objects, and call libgpuprof.so for the layers below.
set(io_folders io symbols import import/parsing import/compute_profile import/rocprof)
if(GPUPROF_WITH_SQLITE)
  list(APPEND io_folders import/sqlite)
endif()
gpuprof_layer(formats HIDDEN FOLDERS ${io_folders} USES api)
target_sources(gpuprof_formats PRIVATE ${heavy_exporters})
# The headers of simdjson and libdw define many macros, which the other sources should not see.
set_source_files_properties(import/parsing/json_batches.cpp symbols/dwarf_symbols.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
gpuprof_library(gpuprof_io $<TARGET_OBJECTS:gpuprof_formats>)
add_library(gpuprof::io ALIAS gpuprof_io)
target_link_libraries(gpuprof_io PUBLIC gpuprof)
# Merely loading it gives the first library symbols for stacks, so the linker must not drop it.
target_link_options(gpuprof_io INTERFACE LINKER:--no-as-needed)
set_target_properties(gpuprof_io PROPERTIES EXPORT_NAME io INSTALL_RPATH "$ORIGIN")
foreach(part JSON SIMDJSON PROTOZERO ZLIB SQLITE LIBDW)
  if(GPUPROF_WITH_${part})
    target_compile_definitions(gpuprof_formats PRIVATE GPUPROF_WITH_${part})
    target_include_directories(gpuprof_formats SYSTEM PRIVATE ${GPUPROF_${part}_INCLUDE_DIR})
    target_link_libraries(gpuprof_formats PRIVATE ${GPUPROF_${part}_LIBRARY})
    target_link_libraries(gpuprof_io PRIVATE ${GPUPROF_${part}_LIBRARY})
  endif()
endforeach()
set(built_on_demand gpuprof_formats gpuprof_io)

if(GPUPROF_WITH_COMMAND)
  gpuprof_layer(cli HIDDEN FOLDERS cli EXCLUDE huge_pages USES run)
  # Optimising CLI11 would take longer than compiling the rest of the command.
  set_source_files_properties(cli/flags.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_include_directories(gpuprof_cli SYSTEM PRIVATE ${GPUPROF_CLI11_INCLUDE_DIR})
  add_executable(gpuprof_command $<TARGET_OBJECTS:gpuprof_cli>)
  if(NOT GPUPROF_SANITIZE)
    target_sources(gpuprof_command PRIVATE cli/huge_pages.cpp)
  endif()
  target_link_libraries(gpuprof_command PRIVATE gpuprof_io Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(gpuprof_command ${modules})
  set_target_properties(gpuprof_command PROPERTIES OUTPUT_NAME gpuprof LINKER_LANGUAGE CXX)
  gpuprof_compile_options(gpuprof_command)
  list(APPEND built_on_demand gpuprof_cli gpuprof_command)
endif()
if(NOT PROJECT_IS_TOP_LEVEL AND NOT GPUPROF_INSTALL)
  set_target_properties(${built_on_demand} PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
