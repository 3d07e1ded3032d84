cmake_minimum_required(VERSION 3.25)
project(Understudy VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A workbench for differentially private synthetic data")

option(UNDERSTUDY_WERROR "Treat compiler warnings as errors" OFF)
option(UNDERSTUDY_UNITY "Compile the sources of each folder as one unit" ON)
option(UNDERSTUDY_TESTS "Build the tests and benchmarks" ON)
option(UNDERSTUDY_PYTHON "Also build the Python package, in build/python" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(plugins)
if(SKBUILD OR UNDERSTUDY_PYTHON)
    add_subdirectory(app/python)
endif()
# pip builds the package alone, with no window.
if(SKBUILD)
    return()
endif()
add_subdirectory(widgets)
add_subdirectory(app)
include(cmake/Install.cmake)
if(UNDERSTUDY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
