if(NOT GPUPROF_WITH_CUDA)
  skipped_test(cuda "the CUDA backend is not built" LABELS gpu)
  return()
endif()

set(fake_cuda_folder ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)
function(fake_library target name version)
  add_library(${target} SHARED fakes/${target}.cpp)
  target_include_directories(${target} PUBLIC .)
  target_include_directories(${target} SYSTEM PUBLIC ${GPUPROF_CUPTI_INCLUDE_DIR} ${GPUPROF_CUDA_INCLUDE_DIR})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${fake_cuda_folder} UNITY_BUILD OFF)
  gpuprof_compile_options(${target})
endfunction()
fake_library(fake_cupti cupti 13)
fake_library(fake_cuda_driver cuda 1)
fake_library(fake_nvml nvidia-ml 1)

test_program(cuda_tests SOURCES backends/cuda/cuda_backend_test.cpp backends/cuda/replay_test.cpp
             backends/cuda/attachment_test.cpp backends/cuda/cuda_control_test.cpp backends/cuda/call_recorder_test.cpp
             LIBRARIES test_main gpuprof_api fake_cupti fake_cuda_driver fake_nvml)
test_program(fake_cuda_program SOURCES backends/cuda/fake_program.cpp LIBRARIES fake_cupti fake_cuda_driver)
target_sources(cuda_tests PRIVATE backends/cuda/activity_buffers_test.cpp backends/cuda/budget_test.cpp
               backends/cuda/ceilings_test.cpp backends/cuda/nccl_calls_test.cpp backends/cuda/writer_priority_lock_test.cpp)
set(stems activity_buffers cuda_backend replay attachment call_recorder cuda_control budget ceilings
          nccl_calls writer_priority_lock)
if(GPUPROF_WITH_COUNTERS)
  target_sources(fake_cupti PRIVATE fakes/fake_profiler.cpp fakes/fake_pc_sampling.cpp)
  target_sources(cuda_tests PRIVATE backends/cuda/counters_test.cpp backends/cuda/pc_sampler_test.cpp)
  target_compile_definitions(fake_cuda_program PRIVATE WITH_COUNTERS)
  list(APPEND stems counters pc_sampler)
  # With the real CUPTI, which needs no GPU for this.
  test_program(pc_lines_test SOURCES backends/cuda/pc_lines_test.cpp LIBRARIES test_main gpuprof_cuda)
  target_include_directories(pc_lines_test SYSTEM PRIVATE ${GPUPROF_CUPTI_INCLUDE_DIR} ${GPUPROF_CUDA_INCLUDE_DIR})
  gpuprof_test(cuda/pc_lines COMMAND pc_lines_test)
  gpuprof_test(cuda/pc_lines_at_exit COMMAND pc_lines_test [at_exit])
  set(group Sets)
  if(GPUPROF_SANITIZE)
    set(group UnderASanitizer)
  endif()
  python_test(cuda/metric_sets backends/cuda/metric_sets_test.py ARGUMENTS ${group})
else()
  skipped_test(cuda/counters "the CUDA headers predate the range profiler")
endif()
python_test(cuda/run backends/cuda/run_test.py
            ENVIRONMENT LD_LIBRARY_PATH=${fake_cuda_folder} GPUPROF_CUPTI_LIBRARY= WITH_COUNTERS=${GPUPROF_WITH_COUNTERS})
find_program(GPUPROF_PTXAS ptxas HINTS ${GPUPROF_CUDA_INCLUDE_DIR}/../bin)
foreach(stem IN LISTS stems)
  gpuprof_test(cuda/${stem} COMMAND cuda_tests --filenames-as-tags "[#${stem}_test]"
               ENVIRONMENT LD_LIBRARY_PATH=${fake_cuda_folder} GPUPROF_CUPTI_LIBRARY=
                           $<$<BOOL:${GPUPROF_PTXAS}>:GPUPROF_TEST_PTXAS=${GPUPROF_PTXAS}>)
endforeach()

if(NOT GPUPROF_HAS_NVCC)
  skipped_test(cuda/gpu "the CUDA programs are not built" LABELS gpu)
  return()
endif()

test_program(cuda_gpu_tests SOURCES backends/cuda/gpu_test.cpp backends/cuda/gpu_depth_test.cpp
             backends/cuda/gpu_stop_test.cpp backends/cuda/gpu_benchmark_test.cpp backends/cuda/gpu_kernels.cu
             backends/cuda/gpu_always_on_test.cpp backends/cuda/gpu_counters_test.cpp backends/cuda/gpu_thrust.cu
             backends/cuda/gpu_calls_test.cpp
             LIBRARIES test_main gpuprof CUDA::cudart_static)
target_include_directories(cuda_gpu_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(TARGET CUDA::cublas)
  target_link_libraries(cuda_gpu_tests PRIVATE CUDA::cublas)
  target_compile_definitions(cuda_gpu_tests PRIVATE GPUPROF_TEST_CUBLAS)
endif()
gpuprof_test(cuda/gpu COMMAND cuda_gpu_tests --filenames-as-tags "[#gpu_test]" LABELS gpu)
set(cases old_graph captured capture per_thread memory managed fault live windows threads blocked alone stays
          benchmark counters sampling quiet_points timed preempted getters waits_across host_function)
if(CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 13)
  list(APPEND cases conditional)
endif()
foreach(case IN LISTS cases)
  gpuprof_test(cuda/gpu/${case} COMMAND cuda_gpu_tests [${case}] LABELS gpu)
endforeach()

# Programs that know nothing of gpuprof, and one that links it, for gpu_run_test.py.
test_program(plain_cuda_program SOURCES backends/cuda/plain_program.cu LIBRARIES CUDA::cudart_static ${CMAKE_DL_LIBS})
test_program(driver_program SOURCES backends/cuda/driver_program.cpp LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(driver_program SYSTEM PRIVATE ${GPUPROF_CUDA_INCLUDE_DIR})
target_compile_options(plain_cuda_program PRIVATE --default-stream=per-thread)
test_program(linked_cuda_program SOURCES backends/cuda/plain_program.cu LIBRARIES gpuprof CUDA::cudart_static)
target_compile_definitions(linked_cuda_program PRIVATE WITH_GPUPROF)
python_test(cuda/gpu/run backends/cuda/gpu_run_test.py LABELS gpu)
test_program(lines_program SOURCES backends/cuda/lines_program.cu LIBRARIES CUDA::cudart_static)
target_compile_options(lines_program PRIVATE -lineinfo)
# ccache would make the source's path relative, and the report could then not show its text.
set_target_properties(lines_program PROPERTIES CUDA_COMPILER_LAUNCHER "" UNITY_BUILD OFF)
python_test(cuda/gpu/source backends/cuda/gpu_source_test.py LABELS gpu)
python_test(cuda/gpu/ranks backends/cuda/gpu_ranks_test.py LABELS gpu ENVIRONMENT PACKAGE=${PROJECT_BINARY_DIR}/python)
if(TARGET limits_cuda)
  python_test(cuda/gpu/metrics backends/cuda/gpu_metrics_test.py LABELS gpu)
else()
  skipped_test(cuda/gpu/metrics "needs cuBLAS" LABELS gpu)
endif()
foreach(example vector_add five_windows bottlenecks)
  gpuprof_test(cuda/example/${example} COMMAND ${example}_cuda LABELS gpu)
endforeach()

if(TARGET CUDA::cupti)
  test_program(record_cupti SOURCES backends/cuda/record_cupti.cu LIBRARIES gpuprof CUDA::cupti)
  target_include_directories(record_cupti PRIVATE ${PROJECT_SOURCE_DIR}/examples)
endif()
