# Each page of docs/tutorials is a test. run_tutorial.py explains how a page marks its blocks.
if(GPUPROF_SANITIZE OR NOT TARGET gpuprof_command)
  skipped_test(tutorials "needs CLI11, and a library without sanitizers for the pages' programs")
  return()
endif()

python_test(tutorials/driver tutorials/run_tutorial_test.py)

# These variables stand in for the installation with which each page begins.
set(as_if_installed
  PATH=path_list_prepend:$<TARGET_FILE_DIR:gpuprof_command>
  PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
  CPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/include
  LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpuprof>
  LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpuprof>)

file(GLOB tutorials CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/tutorials/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tutorials})
foreach(page IN LISTS tutorials)
  get_filename_component(name ${page} NAME_WE)
  file(STRINGS ${page} needs_gpu REGEX "<!-- test: needs backend cuda -->")
  set(labels)
  set(python /usr/bin/python3)  # which has Debian's PyOpenCL
  if(needs_gpu)
    set(labels gpu)
    set(python ${Python3_EXECUTABLE})
  endif()
  python_test(tutorials/${name} tutorials/run_tutorial.py ARGUMENTS ${page} LABELS ${labels}
              ENVIRONMENT GPUPROF_TEST_PYTHON=${python})
  set_tests_properties(tutorials/${name} PROPERTIES ENVIRONMENT_MODIFICATION "${as_if_installed}" TIMEOUT 600)
endforeach()
