# The libraries of the engine and the window. A plugin finds its own.

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Sql)
if(SKBUILD OR UNDERSTUDY_PYTHON)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
    find_package(pybind11 REQUIRED CONFIG)
endif()
if(SKBUILD)
    # pip has put pyarrow among the build's requirements.
    execute_process(COMMAND ${Python_EXECUTABLE} -c
        "import importlib.metadata as m; print(m.distribution('pyarrow').locate_file(''), end='')"
        OUTPUT_VARIABLE arrow_folder COMMAND_ERROR_IS_FATAL ANY)
    set(UNDERSTUDY_ARROW ${arrow_folder} CACHE PATH "" FORCE)
else()
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport Test)
    find_package(QCustomPlotQt6 REQUIRED)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

# OpenCV's CMake package comes only with all of OpenCV, so look for the few modules in use.
find_path(OpenCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
foreach(module core imgproc imgcodecs)
    find_library(OpenCV_${module}_LIBRARY opencv_${module} REQUIRED)
    add_library(OpenCV::${module} UNKNOWN IMPORTED)
    set_target_properties(OpenCV::${module} PROPERTIES
        IMPORTED_LOCATION ${OpenCV_${module}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${OpenCV_INCLUDE_DIR})
endforeach()
