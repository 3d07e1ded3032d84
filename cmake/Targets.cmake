# Helpers that declare the project's kinds of target.

# Sets `variable` to the sources and headers below `folder`.
function(understudy_sources variable folder)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Lowers optimisation for code that is not hot, which shortens the build.
function(understudy_cold_code target level)
    if(NOT MSVC)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${level}>)
    endif()
endfunction()

# Precompiles the library headers that most of a target's files parse; further arguments add to them.
function(understudy_precompile target)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <cmath> <functional> <map> <memory> <mutex> <numeric> <optional> <set>
        <span> <unordered_map> <variant> <vector>
        <QCborArray> <QCborMap> <QDateTime> <QDir> <QJsonArray> <QJsonDocument> <QJsonObject>
        <QRegularExpression> <QSet> <QStringList> <QtEndian> <QtPlugin> ${ARGN})
endfunction()

set(understudy_widget_headers
    <QApplication> <QBoxLayout> <QCheckBox> <QComboBox> <QDialog> <QFileDialog> <QFormLayout>
    <QHeaderView> <QLabel> <QLineEdit> <QListWidget> <QPainter> <QPushButton> <QTableView>)

# Builds the current folder as a plugin; further arguments are libraries to link.
function(understudy_plugin name)
    understudy_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
    add_library(plugin_${name} MODULE ${sources})
    target_link_libraries(plugin_${name} PRIVATE understudy_core ${ARGN})
    set_target_properties(plugin_${name} PROPERTIES
        AUTOMOC ON PREFIX "" OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/understudy)
    add_dependencies(understudy_plugins plugin_${name})
    install(TARGETS plugin_${name} LIBRARY DESTINATION lib/understudy)
endfunction()
