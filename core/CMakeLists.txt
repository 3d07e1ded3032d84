understudy_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(understudy_core SHARED ${sources})
target_include_directories(understudy_core PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/understudy>)
target_compile_features(understudy_core INTERFACE cxx_std_20)
target_link_libraries(understudy_core
    PUBLIC Qt6::Core
    PRIVATE Qt6::Sql Eigen3::Eigen Boost::headers OpenMP::OpenMP_CXX PkgConfig::OpenBLAS PkgConfig::Sodium
        PkgConfig::Crypto
            PkgConfig::FFTW PkgConfig::Zip ZLIB::ZLIB OpenCV::core OpenCV::imgproc)
understudy_precompile(understudy_core)
understudy_unity(understudy_core)
file(GLOB lessons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/lessons/*.uslesson)
qt_add_resources(understudy_core lessons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
    FILES ${lessons})
set_source_files_properties(base/version.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS UNDERSTUDY_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
    target_compile_options(understudy_core PRIVATE
        -fno-math-errno -fno-trapping-math -ffp-contract=fast -fno-semantic-interposition)
endif()

add_custom_target(check_layers ALL
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
    COMMENT "Checking that includes point one way")
