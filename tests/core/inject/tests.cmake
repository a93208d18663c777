# One library binds lazily through its PLT. The other has no PLT, and a read-only table.
foreach(kind lazy relro)
  add_library(importer_${kind} MODULE fakes/fake_importer.cpp)
  gpuprof_compile_options(importer_${kind})
endforeach()
target_link_options(importer_lazy PRIVATE LINKER:-z,lazy)
target_compile_options(importer_relro PRIVATE -fno-plt)
target_link_options(importer_relro PRIVATE LINKER:-z,now,-z,relro)

# Apart from the unit tests, whose recorder would have registered handlers of its own.
test_program(inject_tests SOURCES core/inject/got_hooks_test.cpp core/record/life_cycle_test.cpp
             LIBRARIES test_main gpuprof_record)
add_dependencies(inject_tests importer_lazy importer_relro)
target_compile_definitions(inject_tests PRIVATE LAZY_IMPORTER="$<TARGET_FILE:importer_lazy>"
                           RELRO_IMPORTER="$<TARGET_FILE:importer_relro>")
gpuprof_test(core/inject/got_hooks COMMAND inject_tests --filenames-as-tags "[#got_hooks_test]")
gpuprof_test(core/record/life_cycle COMMAND inject_tests --filenames-as-tags "[#life_cycle_test]")
