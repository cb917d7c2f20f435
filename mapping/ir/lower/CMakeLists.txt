# wafersim-lower, the only code that links to LLVM, and beside it the bitcode that it adds to users' programs.
add_executable(wafersim-lower)
wafersim_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(wafersim-lower PRIVATE ${sources} ../control_flow.cpp ../evaluate.cpp ../function.cpp ../operation.cpp
               ../rewriting.cpp)
# LLVM 14's APFloat.h is not valid C++23.
set_target_properties(wafersim-lower PROPERTIES UNITY_BUILD_MODE GROUP CXX_STANDARD 20)
target_include_directories(wafersim-lower PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(wafersim-lower SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(wafersim-lower PRIVATE ${light_optimisation}) # its time is spent inside LLVM
target_compile_options(wafersim-lower PRIVATE -Wno-cpp) # LLVM includes <ciso646>, which warns of itself
target_link_libraries(wafersim-lower PRIVATE LLVM fmt::fmt)
target_link_options(wafersim-lower PRIVATE ${own_runtime})
install(TARGETS wafersim-lower DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/wafersim)

foreach(name runtime library)
  add_custom_command(OUTPUT ${name}.bc DEPENDS ${name}.c
    COMMAND ${WAFERSIM_CLANG} -c -emit-llvm -O1 -Xclang -disable-llvm-passes -fno-builtin -fno-strict-aliasing
            -ffp-contract=off -Wall -o ${name}.bc ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
  target_sources(wafersim-lower PRIVATE ${name}.bc)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/wafersim)
endforeach()
