# The plugin needs no headers of ONNX Runtime, and finds the library when it runs.
find_package(Qt6 QUIET COMPONENTS Network)
if(TARGET Qt6::Network)
    understudy_plugin(onnx Qt6::Network)
    understudy_cold_code(plugin_onnx 1)
    # installer/setup.sh puts the library and its licences there, if it can.
    install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/understudy/onnxruntime
        DESTINATION lib/understudy OPTIONAL)
endif()
