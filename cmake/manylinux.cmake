# The toolchain of scripts/package: its files run wherever glibc is 2.28 or later.
set(tools $ENV{GPUPROF_TOOLS})
set(prefix ${tools}/packaging)
set(CMAKE_CXX_COMPILER ${prefix}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)

# The system's libraries need its own glibc, so only conda-forge's may be found.
set(CMAKE_PREFIX_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
# Such a system has the libstdc++ of GCC 7 or 8. We link against that, so that a process has one C++
# runtime, and take only the functions that it lacks from the new compiler's static library.
set(CMAKE_CXX_STANDARD_LIBRARIES ${tools}/old-libstdcxx/lib/libstdc++.so.6)
# The compiler's own specs would add the folder of its libraries to each RPATH.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-specs=${prefix}/plain.specs -static-libstdc++ -Wl,--exclude-libs,libstdc++.a -Wl,-rpath-link,${prefix}/lib")
endforeach()
