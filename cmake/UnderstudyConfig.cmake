# find_package(Understudy) gives Understudy::core, which plugins link.
include(CMakeFindDependencyMacro)
find_dependency(Qt6 6.4 COMPONENTS Core)
include(${CMAKE_CURRENT_LIST_DIR}/UnderstudyTargets.cmake)
