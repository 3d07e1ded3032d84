# Helpers that declare the project's kinds of target.

# Sets `variable` to the sources and headers below `folder`. The sources of each folder compile as
# one unit, so the names in their unnamed namespaces must differ.
function(understudy_sources variable folder)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    foreach(file IN LISTS found)
        cmake_path(GET file PARENT_PATH parent)
        cmake_path(RELATIVE_PATH parent BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${parent} group)
        set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

function(understudy_unity target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${UNDERSTUDY_UNITY} UNITY_BUILD_MODE GROUP)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # It takes each source of a unit for a header.
        target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
    endif()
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
    understudy_unity(plugin_${name})
    add_dependencies(understudy_plugins plugin_${name})
    install(TARGETS plugin_${name} LIBRARY DESTINATION lib/understudy)
endfunction()
