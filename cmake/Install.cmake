# What `cmake --install` and the Debian package hold. Plugins install themselves. The programs find
# plugins and the manual from their own place, so an installed tree can be moved.

include(CMakePackageConfigHelpers)

set_target_properties(understudy_core PROPERTIES EXPORT_NAME core)
install(TARGETS understudy understudy-cli RUNTIME DESTINATION bin)
install(TARGETS understudy_core EXPORT UnderstudyTargets LIBRARY DESTINATION lib)

# The headers that the manual offers to plugins, and whatever those include.
file(GLOB waiting RELATIVE ${PROJECT_SOURCE_DIR} core/numeric/graphical/*.h)
list(APPEND waiting
    core/base/packing.h core/base/parallel.h core/encoders/encoder.h
    core/encoders/pretrained/model_host.h core/io/formats.h core/io/typed/typed_format.h
    core/methods/continuation.h
    core/methods/evolution/generator.h core/methods/federated.h core/numeric/linalg.h
    core/numeric/predictor.h core/numeric/row_map.h core/numeric/transport.h
    core/privacy/gradients/gradients.h core/workflow/evaluation.h core/workflow/sweep.h)
while(waiting)
    list(POP_FRONT waiting header)
    if(NOT header IN_LIST installed)
        list(APPEND installed ${header})
        cmake_path(GET header PARENT_PATH folder)
        install(FILES ${header} DESTINATION include/understudy/${folder})
        file(STRINGS ${header} included REGEX "^#include \"")
        list(TRANSFORM included REPLACE "#include \"(.*)\"" "\\1")
        list(APPEND waiting ${included})
    endif()
endwhile()

install(EXPORT UnderstudyTargets NAMESPACE Understudy:: DESTINATION lib/cmake/Understudy)
write_basic_package_version_file(UnderstudyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/UnderstudyConfig.cmake ${PROJECT_BINARY_DIR}/UnderstudyConfigVersion.cmake
    DESTINATION lib/cmake/Understudy)

# The build tree gets the manual and translations as links, so that it is laid out like an
# installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/understudy)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/understudy/manual SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources/translations
    ${PROJECT_BINARY_DIR}/share/understudy/translations SYMBOLIC)
install(DIRECTORY docs/ DESTINATION share/understudy/manual)
install(DIRECTORY resources/translations DESTINATION share/understudy FILES_MATCHING PATTERN *.qm)
install(FILES LICENSE DESTINATION share/doc/understudy RENAME copyright)
install(FILES resources/desktop/understudy.desktop DESTINATION share/applications)
install(FILES resources/desktop/understudy.xml DESTINATION share/mime/packages)
install(FILES resources/icons/understudy.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES resources/icons/understudy.png DESTINATION share/icons/hicolor/256x256/apps)

# The command line writes its own manual page, which so lists every flag.
install(FILES resources/man/understudy.1 DESTINATION share/man/man1)
install(CODE "execute_process(COMMAND $<TARGET_FILE:understudy-cli> --man
    OUTPUT_FILE ${PROJECT_BINARY_DIR}/understudy-cli.1 COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/understudy-cli.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME understudy)
set(CPACK_PACKAGE_CONTACT "The Understudy project <understudy@example.org>")
set(CPACK_PACKAGE_DESCRIPTION
    "Turns a sensitive table or set of images into a synthetic stand-in,
with a privacy report and a ledger of the budget spent.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib
    ${PROJECT_BINARY_DIR}/lib/understudy/arrow)
# What is loaded at run time, and so escapes dpkg-shlibdeps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libopenblas0-openmp, libqt6sql6-sqlite, libqt6sql6-psql, libqt6sql6-odbc, qt6-qpa-plugins, fonts-dejavu-core")
# Glyphs are drawn in these fonts, and encoders are fetched over TLS.
file(STRINGS installer/packages.txt fonts REGEX "^fonts-")
list(JOIN fonts ", " fonts)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, ${fonts}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dataset-fashion-mnist, python3-venv, qt6-base-dev")
include(CPack)
