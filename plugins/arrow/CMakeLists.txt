# Arrow's headers and libraries come from its makers' wheel, which installer/setup.sh unpacks.
set(UNDERSTUDY_ARROW ${PROJECT_BINARY_DIR}/arrow CACHE PATH "A folder in which pyarrow is unpacked")
file(GLOB libraries CONFIGURE_DEPENDS
    ${UNDERSTUDY_ARROW}/pyarrow/libarrow.so.* ${UNDERSTUDY_ARROW}/pyarrow/libparquet.so.*)
if(NOT libraries)
    message(STATUS "Arrow was not found, so the arrow plugin is left out")
    return()
endif()

file(GLOB licences ${UNDERSTUDY_ARROW}/pyarrow-*.dist-info/licenses/*)
set(folder ${PROJECT_BINARY_DIR}/lib/understudy/arrow)
file(COPY ${libraries} ${licences} DESTINATION ${folder})
list(TRANSFORM libraries REPLACE "^.*/" "${folder}/")
understudy_plugin(arrow ${libraries})
target_include_directories(plugin_arrow SYSTEM PRIVATE ${UNDERSTUDY_ARROW}/pyarrow/include)
# Arrow has functions that are named like Qt's keywords.
target_compile_definitions(plugin_arrow PRIVATE QT_NO_KEYWORDS)
set_property(TARGET plugin_arrow APPEND PROPERTY INSTALL_RPATH $ORIGIN/arrow)
install(DIRECTORY ${folder} DESTINATION lib/understudy)
