understudy_sources(cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/cli)
add_executable(understudy-cli ${cli_sources})
target_link_libraries(understudy-cli PRIVATE understudy_widgets)
add_dependencies(understudy-cli understudy_plugins)
understudy_cold_code(understudy-cli 1)
understudy_unity(understudy-cli)

understudy_sources(gui_sources ${CMAKE_CURRENT_SOURCE_DIR}/gui)
# The window is a library, so that tests can drive it.
list(FILTER gui_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(understudy_gui STATIC ${gui_sources})
set_target_properties(understudy_gui PROPERTIES AUTOMOC ON)
target_link_libraries(understudy_gui PUBLIC understudy_widgets)
understudy_cold_code(understudy_gui 1)
understudy_unity(understudy_gui)
understudy_precompile(understudy_gui ${understudy_widget_headers})

add_executable(understudy gui/main.cpp)
qt_add_resources(understudy icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
    FILES ${PROJECT_SOURCE_DIR}/resources/icons/understudy.png)
target_link_libraries(understudy PRIVATE understudy_gui)
add_dependencies(understudy understudy_plugins)
