# The Python package: an importable copy in the build folder's python/, and the install component
# `python`, which is the content of a wheel.
if(GPUPROF_PYTHON AND NOT GPUPROF_PYTHON_INCLUDE_DIR)
  # The headers of any of these versions give a module for all of them.
  find_package(Python3 3.10 QUIET COMPONENTS Interpreter Development.Module)
  find_path(GPUPROF_PYTHON_INCLUDE_DIR Python.h HINTS ${Python3_INCLUDE_DIRS} NO_DEFAULT_PATH)
endif()
gpuprof_decide(PYTHON "Python package" "${GPUPROF_PYTHON_INCLUDE_DIR}"
  "found no Python.h of Python 3.10 or later (install python3-dev)")
if(NOT GPUPROF_WITH_PYTHON)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/gpuprof)

add_library(gpuprof_python MODULE scopes.cpp)
target_include_directories(gpuprof_python SYSTEM PRIVATE ${GPUPROF_PYTHON_INCLUDE_DIR})
# The package finds the C functions of both libraries through this module.
target_link_libraries(gpuprof_python PRIVATE gpuprof_io)
set_target_properties(gpuprof_python PROPERTIES PREFIX "" OUTPUT_NAME _scopes SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/native/lib"
                      CXX_VISIBILITY_PRESET hidden)
gpuprof_compile_options(gpuprof_python)
# With DT_RUNPATH, the loader would ignore the interpreter's own DT_RPATH. Under conda, the system's
# older libstdc++ and SQLite would then be loaded first, and break the modules that are imported next.
foreach(target gpuprof_python gpuprof_io)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

set(loaded_by_name gpuprof_hsa)
if(TARGET gpuprof_icd)
  list(APPEND loaded_by_name gpuprof_icd)
endif()
add_dependencies(gpuprof_python ${loaded_by_name})
if(TARGET gpuprof_command)
  add_dependencies(gpuprof_python gpuprof_command)
endif()

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gpuprof CONFIGURE_DEPENDS
     gpuprof/*.py gpuprof/*.pyi gpuprof/py.typed)
file(MAKE_DIRECTORY ${package}/native)
foreach(file IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gpuprof/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/native/bin SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/native/lib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/native/include SYMBOLIC)

set(component COMPONENT python EXCLUDE_FROM_ALL)
list(TRANSFORM sources PREPEND gpuprof/)
install(FILES ${sources} DESTINATION gpuprof ${component})
install(TARGETS gpuprof_python LIBRARY DESTINATION gpuprof ${component})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gpuprof DESTINATION gpuprof/native/include ${component})
install(TARGETS gpuprof gpuprof_io ${loaded_by_name}
        LIBRARY DESTINATION gpuprof/native/lib ${component} NAMELINK_SKIP)
# A wheel holds no symbolic links, so each library takes the place of the link to it.
foreach(library gpuprof gpuprof_io)
  set(folder "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/gpuprof/native/lib")
  install(CODE "file(RENAME \"${folder}/$<TARGET_FILE_NAME:${library}>\"
                            \"${folder}/$<TARGET_SONAME_FILE_NAME:${library}>\")" ${component})
endforeach()
if(TARGET gpuprof_command)
  get_property(paths TARGET gpuprof_command PROPERTY INSTALL_RPATH)
  list(APPEND paths "$ORIGIN/../lib")
  list(REMOVE_DUPLICATES paths)
  set_target_properties(gpuprof_command PROPERTIES INSTALL_RPATH "${paths}")
  install(TARGETS gpuprof_command RUNTIME DESTINATION gpuprof/native/bin ${component})
endif()
