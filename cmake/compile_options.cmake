# The settings of gpuprof's own targets. None of them reaches a project that uses gpuprof.
function(gpuprof_compile_options target)
  # In a unity build, one file's local names would shadow another's constants.
  set(warnings -Wall -Wextra -Wpedantic $<$<NOT:$<BOOL:${CMAKE_UNITY_BUILD}>>:-Wshadow>
               -Wconversion -Wno-sign-conversion
               -Wno-missing-field-initializers $<$<BOOL:${GPUPROF_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
  if(GPUPROF_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
  if(GPUPROF_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${GPUPROF_SANITIZE}
                           -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${GPUPROF_SANITIZE})
  endif()
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
                        CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
endfunction()
