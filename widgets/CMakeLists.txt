understudy_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(understudy_widgets STATIC ${sources})
set_target_properties(understudy_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(understudy_widgets
    PUBLIC understudy_core Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(understudy_widgets PRIVATE QCUSTOMPLOT_USE_LIBRARY)
understudy_cold_code(understudy_widgets 1)
understudy_unity(understudy_widgets)
