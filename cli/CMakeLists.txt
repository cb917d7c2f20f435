wafersim_sources(sources .)
add_executable(wafersim ${sources})
set_target_properties(wafersim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD_MODE GROUP)
target_link_libraries(wafersim PRIVATE wafersim::io CLI11::CLI11 TBB::tbb)
target_link_options(wafersim PRIVATE ${own_runtime})
# Nothing here is hot, and the JSON and option libraries are slow to optimise.
target_compile_options(wafersim PRIVATE ${light_optimisation})
target_compile_definitions(wafersim PRIVATE WAFERSIM_VERSION="${PROJECT_VERSION}")
