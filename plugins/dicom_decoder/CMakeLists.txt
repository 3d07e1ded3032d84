# The dicom plugin's helper program, which lies beside the plugins.
# GDCM's CMake package asks for its tools and bindings too, so look for the libraries in use.
find_path(GDCM_INCLUDE_DIR gdcmBitmap.h PATH_SUFFIXES gdcm-3.0 gdcm-3.2)
find_library(GDCM_MSFF_LIBRARY gdcmMSFF)
find_library(GDCM_DSED_LIBRARY gdcmDSED)
find_library(GDCM_COMMON_LIBRARY gdcmCommon)
if(NOT GDCM_INCLUDE_DIR OR NOT GDCM_MSFF_LIBRARY)
    message(STATUS "GDCM was not found, so DICOM files with JPEG compression cannot be read")
    return()
endif()
add_executable(dicom-decoder main.cpp)
target_include_directories(dicom-decoder SYSTEM PRIVATE ${GDCM_INCLUDE_DIR})
target_link_libraries(dicom-decoder PRIVATE
    ${GDCM_MSFF_LIBRARY} ${GDCM_DSED_LIBRARY} ${GDCM_COMMON_LIBRARY})
set_target_properties(dicom-decoder PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/understudy)
add_dependencies(understudy_plugins dicom-decoder)
install(TARGETS dicom-decoder RUNTIME DESTINATION lib/understudy)
