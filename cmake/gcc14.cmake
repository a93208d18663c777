# GCC 14 and Catch2 3 from conda-forge, which `scripts/test gcc14` installs.
set(cache $ENV{HOME}/.cache)
if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(cache $ENV{XDG_CACHE_HOME})
endif()
set(prefix ${cache}/gpuprof/gcc-14)
set(machine ${CMAKE_HOST_SYSTEM_PROCESSOR})
set(CMAKE_C_COMPILER ${prefix}/bin/${machine}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/${machine}-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(Catch2_DIR ${prefix}/lib/cmake/Catch2 CACHE PATH "")

# All other libraries are the system's, so its C library replaces the one that this compiler brings.
set(system --sysroot=/ -B/usr/lib/${machine}-linux-gnu)
list(JOIN system " " CMAKE_CXX_FLAGS_INIT)
list(JOIN system "," for_nvcc)
set(CMAKE_C_FLAGS_INIT ${CMAKE_CXX_FLAGS_INIT})
set(CMAKE_CUDA_FLAGS_INIT -Xcompiler=${for_nvcc})
set(CMAKE_LIBRARY_ARCHITECTURE ${machine}-linux-gnu)

# A CUDA program is linked by the host compiler, without the flags of either language. This linker
# also defaults to RPATH, which some tests could not override with LD_LIBRARY_PATH.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "${CMAKE_CXX_FLAGS_INIT} -Wl,--enable-new-dtags")
endforeach()
