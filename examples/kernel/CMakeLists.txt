# Builds on its own against an installed wafersim, and as a part of wafersim's tests.
cmake_minimum_required(VERSION 4.4)
project(sieve LANGUAGES C CXX)

if(NOT TARGET wafersim::io)
  find_package(wafersim REQUIRED)
endif()

add_executable(sieve sieve.cpp)
target_link_libraries(sieve PRIVATE wafersim::io)

enable_testing()
add_test(NAME example_sieve COMMAND sieve)
set_tests_properties(example_sieve PROPERTIES PASS_REGULAR_EXPRESSION
  "^2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59 61 67 71 73 79 83 89 97 in [0-9]+ cycles")
