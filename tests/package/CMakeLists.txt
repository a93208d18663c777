# Another project that uses gpuprof: installed, or fetched from GPUPROF_GIT.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(GPUPROF_GIT)
  include(FetchContent)
  FetchContent_Declare(gpuprof GIT_REPOSITORY ${GPUPROF_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(gpuprof)
else()
  find_package(gpuprof 0.1 CONFIG REQUIRED)
endif()

find_package(OpenCL REQUIRED)
add_executable(vector_add examples/vector_add_opencl.cpp)
target_link_libraries(vector_add PRIVATE OpenCL::OpenCL gpuprof::gpuprof)

if(NOT GPUPROF_GIT)
  add_executable(convert convert.cpp)
  target_link_libraries(convert PRIVATE gpuprof::io)
endif()
