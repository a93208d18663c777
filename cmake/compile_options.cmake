# The settings of gpuprof's own targets. None of them reaches a project that uses gpuprof.

# Most of a file's compile time goes to the standard library's headers and templates, which a unity
# build compiles once for each target. A target that has set UNITY_BUILD to OFF keeps that.
function(gpuprof_unity_build target)
  get_property(chosen TARGET ${target} PROPERTY UNITY_BUILD SET)
  if(NOT chosen OR NOT GPUPROF_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUPROF_UNITY_BUILD})
  endif()
  if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

function(gpuprof_warnings target)
  # Where files are joined, one file's local names would shadow another's constants. Only GCC can
  # leave that case out.
  set(joined $<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>)
  set(warnings -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion
               -Wno-missing-field-initializers $<$<NOT:${joined}>:-Wshadow>
               $<$<AND:${joined},$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wshadow=local>
               $<$<BOOL:${GPUPROF_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
  if(GPUPROF_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
endfunction()

function(gpuprof_compile_options target)
  gpuprof_unity_build(${target})
  gpuprof_warnings(${target})
  # A project with no build type compiles without optimisation, which would multiply the cost of a
  # recorded scope. A level that the project chooses itself still wins.
  if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${target} BEFORE PRIVATE $<$<CONFIG:>:-O2>)
  endif()
  if(GPUPROF_SANITIZE)
    set(options -fsanitize=${GPUPROF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${GPUPROF_SANITIZE})
  endif()
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
                        CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
endfunction()
