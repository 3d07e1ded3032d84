# The Flower app is Python, so nothing is built. `understudy-cli flower setup` gives it an
# environment. The build tree gets a link, so that it is laid out like an installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/understudy)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/understudy/flower SYMBOLIC)
install(FILES requirements.txt DESTINATION share/understudy/flower)
install(DIRECTORY understudy_flower DESTINATION share/understudy/flower
    FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
