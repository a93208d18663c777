if(GPUPROF_SANITIZE OR CMAKE_CROSSCOMPILING)
  skipped_test(julia/package "Julia cannot load a sanitized or cross-built library")
elseif(NOT (TARGET gpuprof_opencl_loader AND TARGET gpuprof_command AND GPUPROF_WITH_JSON))
  skipped_test(julia/package "needs OpenCL, CLI11 and nlohmann/json")
else()
  gpuprof_test(julia/package
    COMMAND ${CMAKE_CURRENT_LIST_DIR}/package_test.sh ${PROJECT_SOURCE_DIR}/bindings/julia
    ENVIRONMENT GPUPROF_LIBRARY=$<TARGET_FILE:gpuprof_io> JULIA_DEPOT_PATH=${CMAKE_CURRENT_BINARY_DIR}/julia_depot:)
  set_tests_properties(julia/package PROPERTIES COST 30)
endif()
