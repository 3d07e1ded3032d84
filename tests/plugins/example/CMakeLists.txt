# Builds the example outside Understudy's tree, against an installed copy.
cmake_minimum_required(VERSION 3.25)
project(ClassShares CXX)
find_package(Understudy REQUIRED)

add_library(class_shares MODULE example.cpp)
set_target_properties(class_shares PROPERTIES AUTOMOC ON)
target_link_libraries(class_shares PRIVATE Understudy::core)
