# One layer of the library. It sees the headers of the layers that it USES and of no others,
# because its include path holds only links to their folders.
function(gpuprof_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;SOURCES")
  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  list(TRANSFORM arg_USES PREPEND gpuprof_)
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

  add_library(gpuprof_${name} STATIC ${arg_SOURCES})
  target_include_directories(gpuprof_${name} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(gpuprof_${name} PUBLIC ${arg_USES} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(gpuprof_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  gpuprof_compile_options(gpuprof_${name})
  set(objects ${objects} $<TARGET_OBJECTS:gpuprof_${name}> PARENT_SCOPE)
endfunction()

set(objects)
gpuprof_layer(core core SOURCES
  backend.cpp buffer.cpp capture.cpp capture_reader.cpp capture_stream.cpp capture_writer.cpp
  ceilings.cpp chunk_pool.cpp core_meter.cpp crc32.cpp definitions.cpp errands.cpp file.cpp
  foreign_ranges.cpp host_clock.cpp imports.cpp injection.cpp journal.cpp kernel_names.cpp kinds.cpp
  metric_names.cpp preamble.cpp rank.cpp scopes.cpp shared_library.cpp thread_names.cpp threads.cpp
  ticker.cpp window.cpp)
gpuprof_layer(analysis analysis USES core SOURCES
  activity_names.cpp call_roles.cpp catalog.cpp clock_map.cpp dependencies.cpp distribution.cpp
  event_values.cpp folder.cpp losses.cpp occupancy.cpp own_cost.cpp processes.cpp projection.cpp
  projector.cpp ranks.cpp sample_stats.cpp
  scope_nesting.cpp split.cpp stats.cpp tally.cpp timeline.cpp timeline_builder.cpp totals.cpp
  window_counters.cpp work.cpp)
gpuprof_layer(causes causes USES analysis SOURCES
  gaps.cpp graph.cpp graph_builder.cpp host_side.cpp inference.cpp lanes.cpp loads.cpp
  path_totals.cpp replay.cpp selection.cpp walk.cpp)
gpuprof_layer(counters counters USES causes SOURCES
  amounts.cpp counter_stats.cpp grouping.cpp roofline.cpp top_down.cpp)
gpuprof_layer(report report USES counters SOURCES
  advice_view.cpp api_trace_view.cpp cause_tables.cpp counters_view.cpp critical_path_view.cpp csv.cpp
  escape.cpp estimate_view.cpp gaps_view.cpp gpu_trace_view.cpp grid.cpp json.cpp json_object.cpp launch_tables.cpp
  notes.cpp ranks_view.cpp roofline_view.cpp scopes_view.cpp stats_tables.cpp summary_view.cpp text.cpp
  progress_line.cpp top_down_view.cpp units.cpp verdict.cpp)
gpuprof_layer(advice advice USES report SOURCES
  advice.cpp copies.cpp evidence.cpp host.cpp kernels.cpp roofs.cpp streams.cpp)
gpuprof_layer(exports exports USES advice SOURCES
  chrome.cpp explanation.cpp html.cpp narrowing.cpp output.cpp page_findings.cpp page_packing.cpp
  page_rows.cpp page_tables.cpp placing.cpp roofline_svg.cpp scene.cpp series.cpp slice_text.cpp
  tracks.cpp writers.cpp)
gpuprof_embed_page(gpuprof_exports ${CMAKE_CURRENT_SOURCE_DIR}/exports/page
  model dom units unpack events choice palette viewport lines paint_rows paint_overlays details
  timeline timeline_input timeline_tools table summary_tables event_table panels verdict hardware main)
gpuprof_layer(session session USES analysis SOURCES
  always_on.cpp background_windows.cpp choices.cpp file_names.cpp process_windows.cpp
  recent_store.cpp session.cpp slice_store.cpp stores.cpp stream_store.cpp)
gpuprof_layer(run run USES report session SOURCES
  claim.cpp exit_hooks.cpp news.cpp output.cpp printing.cpp settings.cpp)
gpuprof_layer(bench bench USES report session SOURCES
  caller.cpp ceiling_search.cpp json.cpp peak_share.cpp runner.cpp sample.cpp
  schedule.cpp text.cpp window_samples.cpp)
gpuprof_layer(expect expect USES report SOURCES facts.cpp logic.cpp predicates.cpp)
gpuprof_layer(diff diff USES report SOURCES
  benchmark_file.cpp capture_run.cpp compare.cpp files.cpp noise.cpp output.cpp run.cpp)
if(GPUPROF_WITH_JSON)
  target_include_directories(gpuprof_diff SYSTEM PRIVATE ${GPUPROF_JSON_INCLUDE_DIR})
  target_compile_definitions(gpuprof_diff PRIVATE GPUPROF_WITH_JSON)
endif()
gpuprof_layer(nvtx backends/nvtx USES core SOURCES ranges_in.cpp ranges_out.cpp)
gpuprof_layer(nvml backends/nvml USES core SOURCES throttle_watch.cpp)

# These two need no headers, so every build has them.
set(backends rocm external)
gpuprof_layer(external backends/external USES core SOURCES external_backend.cpp external_device.cpp)
gpuprof_layer(rocm backends/rocm USES core SOURCES
  arguments.cpp flush.cpp hip_library.cpp hook.cpp layout.cpp ledger.cpp measured_layout.cpp
  rocm_backend.cpp rocm_control.cpp rocm_workload.cpp roctx.cpp)
if(GPUPROF_WITH_HIP_HEADERS)
  set_source_files_properties(backends/rocm/measured_layout.cpp PROPERTIES
    COMPILE_DEFINITIONS "GPUPROF_WITH_HIP_HEADERS;__HIP_PLATFORM_AMD__")
  target_include_directories(gpuprof_rocm SYSTEM PRIVATE ${GPUPROF_HIP_INCLUDE_DIR})
endif()
if(GPUPROF_WITH_CUDA)
  gpuprof_layer(cuda backends/cuda USES nvml SOURCES
    activity_buffers.cpp activity_decoder.cpp attachment.cpp call_names.cpp cuda_backend.cpp
    cuda_control.cpp cuda_probes.cpp cuda_workload.cpp cupti_library.cpp detaching.cpp driver.cpp
    graph_nodes.cpp injection.cpp probe_ptx.cpp record_kinds.cpp right_of_way.cpp theoretical.cpp
    vendor_threads.cpp)
  if(EXISTS ${GPUPROF_CUPTI_INCLUDE_DIR}/cupti_range_profiler.h AND
     EXISTS ${GPUPROF_CUPTI_INCLUDE_DIR}/cupti_pmsampling.h)
    set(GPUPROF_WITH_COUNTERS ON PARENT_SCOPE)
    set(counter_sources counter_reader.cpp device_sampler.cpp kernel_counters.cpp metric_catalog.cpp
                        metric_sets.cpp profiler_api.cpp)
  else()
    message(STATUS "gpuprof: leaving out hardware counters: they need the headers of CUDA 12.6 Update 2")
    set(counter_sources no_counters.cpp)
  endif()
  list(APPEND counter_sources counter_slot.cpp)
  list(TRANSFORM counter_sources PREPEND backends/cuda/counters/)
  target_sources(gpuprof_cuda PRIVATE ${counter_sources})
  target_include_directories(gpuprof_cuda SYSTEM PRIVATE
                             ${GPUPROF_CUPTI_INCLUDE_DIR} ${GPUPROF_CUDA_INCLUDE_DIR})
  get_filename_component(cuda_root ${GPUPROF_CUDA_INCLUDE_DIR} DIRECTORY)
  set_source_files_properties(backends/cuda/cupti_library.cpp PROPERTIES
                              COMPILE_DEFINITIONS GPUPROF_CUDA_ROOT="${cuda_root}")
  list(APPEND backends cuda)
endif()
if(GPUPROF_WITH_OPENCL)
  gpuprof_layer(opencl backends/opencl USES nvml SOURCES
    collector.cpp enqueue_hooks.cpp extension_hooks.cpp installed_drivers.cpp installers.cpp
    kernel_facts.cpp layer.cpp memory_hooks.cpp opencl_backend.cpp opencl_control.cpp opencl_probes.cpp
    opencl_workload.cpp plain_hooks.cpp platforms.cpp queue_hooks.cpp queues.cpp track.cpp)
  target_include_directories(gpuprof_opencl SYSTEM PRIVATE ${GPUPROF_OPENCL_INCLUDE_DIR})
  list(APPEND backends opencl)
endif()

gpuprof_layer(api api USES exports run bench diff expect ${backends} SOURCES
  always_on.cpp backend_list.cpp benchmark.cpp c_api.cpp causes.cpp counters.cpp diff.cpp expect.cpp exports.cpp
  known_work.cpp peaks.cpp process_recording.cpp profile.cpp profile_data.cpp recording.cpp report.cpp
  self_test.cpp sweep.cpp)
target_compile_definitions(gpuprof_api PRIVATE GPUPROF_VERSION_TEXT="${PROJECT_VERSION}")
foreach(backend IN LISTS backends)
  string(TOUPPER ${backend} backend)
  target_compile_definitions(gpuprof_api PRIVATE GPUPROF_WITH_${backend})
endforeach()

# Always shared: a process has one recorder however many of its libraries link gpuprof, and only a
# shared object can be an OpenCL layer. Never unloaded: drivers and threads point into it.
add_library(gpuprof SHARED ${objects})
add_library(gpuprof::gpuprof ALIAS gpuprof)
target_include_directories(gpuprof INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gpuprof INTERFACE cxx_std_17)
target_link_libraries(gpuprof PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpuprof PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gpuprof PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
gpuprof_compile_options(gpuprof)

# Vendors' runtimes load these under `gpuprof run`. libgpuprof.so looks for them in its own folder.
function(gpuprof_module name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE gpuprof)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN")
  set(modules ${modules} ${name} PARENT_SCOPE)
  gpuprof_compile_options(${name})
endfunction()
set(modules "")
gpuprof_module(gpuprof_hsa backends/rocm/hsa_module.cpp)
if(GPUPROF_WITH_OPENCL)
  gpuprof_module(gpuprof_icd backends/opencl/icd_module.cpp)
  set_source_files_properties(run/settings.cpp PROPERTIES COMPILE_DEFINITIONS GPUPROF_WITH_OPENCL)
endif()

# Only the command links this one, so the library needs neither zlib nor SQLite.
gpuprof_layer(formats formats USES exports SOURCES
  chrome_export.cpp compute_profile.cpp csv_cells.cpp csv_file.cpp csv_headers.cpp ctf_writer.cpp
  decimal.cpp import.cpp imported_window.cpp input.cpp json_records.cpp json_text.cpp kind_names.cpp
  kineto.cpp log_methods.cpp nvprof_csv.cpp nvvp_writer.cpp perfetto_writer.cpp rocprof_csv.cpp
  rocprof_json.cpp rocprof_process.cpp sqlite_writer.cpp whole_folder.cpp)
set_target_properties(gpuprof_formats PROPERTIES EXCLUDE_FROM_ALL ON)
foreach(part JSON PROTOZERO ZLIB SQLITE)
  if(GPUPROF_WITH_${part})
    target_compile_definitions(gpuprof_formats PRIVATE GPUPROF_WITH_${part})
    target_include_directories(gpuprof_formats SYSTEM PRIVATE ${GPUPROF_${part}_INCLUDE_DIR})
    target_link_libraries(gpuprof_formats PRIVATE ${GPUPROF_${part}_LIBRARY})
  endif()
endforeach()
if(GPUPROF_WITH_SQLITE)
  target_sources(gpuprof_formats PRIVATE formats/database.cpp formats/nsight.cpp)
endif()

if(GPUPROF_WITH_COMMAND)
  gpuprof_layer(cli cli USES run diff formats SOURCES child.cpp diff.cpp doctor.cpp export.cpp
                hardware.cpp inputs.cpp rates.cpp report.cpp run.cpp run_flags.cpp signal_witness.cpp)
  target_include_directories(gpuprof_cli SYSTEM PRIVATE ${GPUPROF_CLI11_INCLUDE_DIR})
  add_executable(gpuprof_command cli/main.cpp)
  if(NOT GPUPROF_SANITIZE)
    target_sources(gpuprof_command PRIVATE cli/huge_pages.cpp)
  endif()
  target_include_directories(gpuprof_command SYSTEM PRIVATE ${GPUPROF_CLI11_INCLUDE_DIR})
  # The shared library comes first, so that only what it does not export comes from the layers.
  target_link_libraries(gpuprof_command PRIVATE gpuprof gpuprof_cli)
  target_link_libraries(gpuprof_cli PRIVATE gpuprof)
  add_dependencies(gpuprof_command ${modules})
  set_target_properties(gpuprof_command PROPERTIES OUTPUT_NAME gpuprof)
  gpuprof_compile_options(gpuprof_command)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT GPUPROF_INSTALL)
    set_target_properties(gpuprof_cli gpuprof_command PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
