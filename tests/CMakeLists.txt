# One test program a folder: tests/fabric gives test_fabric, tests/mapping/sparse gives test_mapping_sparse.
# tests/support holds what they share, and folders named data hold inputs.
find_package(GTest REQUIRED)

wafersim_sources(sources support)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC wafersim::io GTest::gtest GTest::gmock Eigen3::Eigen)
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM tests REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  string(MAKE_C_IDENTIFIER ${folder} name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(test_${name} PRIVATE ${light_optimisation})
  target_link_libraries(test_${name} PRIVATE test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
endforeach()

if(WAFERSIM_SANITIZE STREQUAL address)
  add_executable(fuzzer fuzz/entry.cpp fuzz/targets.cpp)
  target_link_libraries(fuzzer PRIVATE wafersim::io)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# End-to-end tests drive the built program, as users do: one test a file.
function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
# The first python3 on PATH is often not the one that the system's packages serve. Without any, these tests do not run,
# which ctest counts as a failure.
find_program(WAFERSIM_PYTHON python3 VALIDATOR has_test_modules)
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "cli_" name ${name})
  add_test(NAME ${name} COMMAND ${WAFERSIM_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "WAFERSIM=${PROJECT_BINARY_DIR}/wafersim;MPIEXEC=${MPIEXEC_EXECUTABLE};WAFERSIM_SANITIZED=${WAFERSIM_SANITIZE}")
endforeach()
