find_program(GPUPROF_NODE node)
if(GPUPROF_NODE AND TARGET gpuprof_command AND GPUPROF_WITH_JSON AND NOT GPUPROF_SANITIZE)
  gpuprof_test(diff/page COMMAND ${GPUPROF_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/diff/page_test.js
               ENVIRONMENT GPUPROF=$<TARGET_FILE:gpuprof_command>)
else()
  skipped_test(diff/page "needs Node, CLI11, nlohmann/json and no sanitizer")
endif()
