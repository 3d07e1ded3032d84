# Fails when a file includes a header from a layer above its own, or from another method.
# Run as: cmake -DROOT=<source folder> -P CheckLayers.cmake
cmake_minimum_required(VERSION 3.25)

set(layers
    app widgets plugins
    core/learn core/workflow core/evaluate core/analyses core/methods
    core/features core/federation core/training core/encoders
    core/discovery core/privacy core/io core/data core/numeric core/base)

set(above tests)
foreach(layer IN LISTS layers)
    set(forbidden ${above})
    if(NOT layer STREQUAL "plugins")
        list(APPEND forbidden plugins)
    endif()
    list(JOIN forbidden "|" pattern)
    file(GLOB_RECURSE files ${ROOT}/${layer}/*.cpp ${ROOT}/${layer}/*.h)
    foreach(file IN LISTS files)
        file(STRINGS ${file} lines REGEX "^#include \"(${pattern})/")
        foreach(line IN LISTS lines)
            message(SEND_ERROR "${file} reaches up from ${layer}: ${line}")
        endforeach()
    endforeach()
    list(APPEND above ${layer})
endforeach()

# What methods share belongs in core/features.
file(GLOB files RELATIVE ${ROOT} ${ROOT}/core/methods/*/*)
foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH family)
    file(STRINGS ${ROOT}/${file} lines REGEX "^#include \"core/methods/[a-z_]+/")
    list(FILTER lines EXCLUDE REGEX "${family}/")
    foreach(line IN LISTS lines)
        message(SEND_ERROR "${file} reaches into another method: ${line}")
    endforeach()
endforeach()
