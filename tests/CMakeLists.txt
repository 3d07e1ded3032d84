# Every tst_*.cpp is one Qt Test program. Its folder decides what it links.

understudy_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC understudy_core Qt6::Test)
target_compile_definitions(test_support PUBLIC
    UNDERSTUDY_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
understudy_cold_code(test_support 0)
set(common <QProcess> <QTest> support/support.h ../core/workflow/run/synthesize.h)
understudy_precompile(test_support ${common})
understudy_unity(test_support)

add_custom_target(understudy_tests)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tst_*.cpp)
foreach(source IN LISTS tests)
    cmake_path(GET source STEM name)
    # Without include paths moc reads the test alone, which is ten times as fast as AUTOMOC.
    add_custom_command(OUTPUT ${name}.moc DEPENDS ${source} VERBATIM
        COMMAND Qt6::moc -i ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.moc)
    list(APPEND mocs ${name}.moc)
    add_executable(${name} ${source})
    add_dependencies(${name} test_mocs)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE test_support)
    understudy_cold_code(${name} 0)
    add_dependencies(${name} understudy_plugins)
    if(source MATCHES "^widgets/")
        target_link_libraries(${name} PRIVATE understudy_widgets)
    elseif(source MATCHES "^app/gui/")
        target_link_libraries(${name} PRIVATE understudy_gui)
    elseif(source MATCHES "^app/cli/")
        add_dependencies(${name} understudy-cli)
    endif()
    # Qt Test's header has more in it for a program with widgets.
    if(NOT source MATCHES "^(widgets|app/gui)/")
        target_precompile_headers(${name} REUSE_FROM test_support)
    elseif(NOT first_with_widgets)
        set(first_with_widgets ${name})
        understudy_precompile(${name} ${common} ${understudy_widget_headers})
    else()
        target_precompile_headers(${name} REUSE_FROM ${first_with_widgets})
    endif()
    add_dependencies(understudy_tests ${name})
    if(name STREQUAL tst_databases)
        target_link_libraries(${name} PRIVATE Qt6::Sql)
        add_test(NAME ${name}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/postgresql.sh $<TARGET_FILE:${name}>)
    else()
        add_test(NAME ${name} COMMAND ${name})
    endif()
    # Tests run side by side, so idle threads should sleep at once.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "QT_QPA_PLATFORM=offscreen;OMP_WAIT_POLICY=passive;UNDERSTUDY_HOME=${CMAKE_CURRENT_BINARY_DIR}/home/${name}")
endforeach()

add_custom_target(test_mocs DEPENDS ${mocs})

# It fetches from a mock server of its own.
find_package(Qt6 REQUIRED COMPONENTS Network)
target_link_libraries(tst_pretrained PRIVATE Qt6::Network)
set_target_properties(tst_pretrained PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# It edits a ledger as someone else might.
target_link_libraries(tst_ledger PRIVATE Qt6::Sql)

# A plugin that only tst_base loads, from a folder of its own.
add_library(example_plugin MODULE plugins/example/example.cpp)
target_link_libraries(example_plugin PRIVATE understudy_core)
set_target_properties(example_plugin PROPERTIES
    AUTOMOC ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
understudy_cold_code(example_plugin 0)
add_dependencies(tst_base example_plugin)
target_compile_definitions(tst_base PRIVATE EXAMPLE_PLUGIN="$<TARGET_FILE:example_plugin>")

add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})

# Every bench_*.cpp is one benchmark program. CTest runs none of them.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/bench_*.cpp)
foreach(source IN LISTS benchmarks)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    target_link_libraries(${name} PRIVATE understudy_core)
    if(name MATCHES "^bench_(plot|lessons)")
        target_link_libraries(${name} PRIVATE understudy_widgets)
    elseif(first_benchmark)
        target_precompile_headers(${name} REUSE_FROM ${first_benchmark})
    else()
        set(first_benchmark ${name})
        understudy_precompile(${name} ../core/workflow/run/synthesize.h)
    endif()
    understudy_cold_code(${name} 1)
endforeach()

# The fuzz target only compiles here, which keeps it checked. fuzz/run.sh links and runs it.
add_library(fuzz_readers OBJECT fuzz/fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE understudy_core)
understudy_cold_code(fuzz_readers 0)
