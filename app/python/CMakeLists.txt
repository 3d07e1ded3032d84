# The package runs the commands of the command line in its own process, with a console of its own.
set(commands aligned analyses budget command evaluate inspect links shared_flags synth)
list(TRANSFORM commands REPLACE ".+" "../cli/\\0.cpp")
Python_add_library(_engine MODULE WITH_SOABI call.cpp engine.cpp ${commands})
target_link_libraries(_engine PRIVATE understudy_core pybind11::headers)
target_compile_definitions(_engine PRIVATE QT_NO_KEYWORDS)
add_dependencies(_engine understudy_plugins)
set(package ${PROJECT_BINARY_DIR}/python/understudy)
set_target_properties(_engine PROPERTIES
    UNITY_BUILD ${UNDERSTUDY_UNITY} UNITY_BUILD_BATCH_SIZE 0
    LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
understudy_cold_code(_engine 1)

if(SKBUILD)
    install(TARGETS _engine LIBRARY DESTINATION .)
    install(TARGETS understudy_core LIBRARY DESTINATION lib)
else()
    file(MAKE_DIRECTORY ${package})
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} understudy/*.py)
    foreach(module IN LISTS modules)
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${package}/../${module} SYMBOLIC)
    endforeach()
endif()
