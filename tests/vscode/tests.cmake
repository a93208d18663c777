# scripts/check-slow runs editor_test.js, which needs code-server.
find_program(GPUPROF_NODE node)
if(GPUPROF_NODE AND TARGET gpuprof_command AND GPUPROF_WITH_ZLIB AND NOT GPUPROF_SANITIZE)
  gpuprof_test(vscode/parts COMMAND ${GPUPROF_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/vscode/parts_test.js
               ENVIRONMENT GPUPROF=$<TARGET_FILE:gpuprof_command>)
else()
  skipped_test(vscode/parts "needs Node, CLI11, zlib and no sanitizer")
endif()
