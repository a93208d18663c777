# What the shared library does to its host.
test_program(host_safety_test SOURCES api/host_safety_test.cpp LIBRARIES test_main gpuprof)
gpuprof_test(api/host/bounds COMMAND host_safety_test "[bounds]")
if(GPUPROF_SANITIZE)
  skipped_test(api/host/cancel "the sanitizers lose track of a cancelled thread's stack")
  skipped_test(api/host/threads "the sanitizers need too much memory for each thread")
  skipped_test(api/host/close "closing a descriptor in use is a race by definition")
  skipped_test(api/host/adding_up "it replaces the sanitizer's operator new")
  skipped_test(api/host/loading "a plain program cannot load a sanitized library")
  skipped_test(api/host/sanitized "needs a library without a sanitizer")
  return()
endif()
foreach(group cancel threads close)
  gpuprof_test(api/host/${group} COMMAND host_safety_test "[${group}]")
endforeach()

test_program(adding_up_test SOURCES api/adding_up_test.cpp LIBRARIES gpuprof)
gpuprof_test(api/host/adding_up COMMAND adding_up_test)

test_program(loading_test SOURCES api/loading_test.cpp LIBRARIES ${CMAKE_DL_LIBS})
gpuprof_test(api/host/loading COMMAND loading_test $<TARGET_FILE:gpuprof> 200)

include(CheckLinkerFlag)
check_linker_flag(CXX -fsanitize=thread GPUPROF_HAS_THREAD_SANITIZER)
# Older sanitizers crash on kernels that randomise addresses widely.
execute_process(COMMAND setarch --addr-no-randomize true RESULT_VARIABLE setarch_failed ERROR_QUIET)
if(GPUPROF_HAS_THREAD_SANITIZER AND NOT setarch_failed)
  test_program(sanitized_host_test SOURCES api/sanitized_host_test.cpp LIBRARIES gpuprof)
  target_compile_options(sanitized_host_test PRIVATE -fsanitize=thread)
  target_link_options(sanitized_host_test PRIVATE -fsanitize=thread)
  # Without the suppressions of the other tests.
  gpuprof_test(api/host/sanitized COMMAND env TSAN_OPTIONS=halt_on_error=1
               setarch --addr-no-randomize $<TARGET_FILE:sanitized_host_test>)
else()
  skipped_test(api/host/sanitized "needs ThreadSanitizer, and permission to fix addresses with setarch")
endif()
