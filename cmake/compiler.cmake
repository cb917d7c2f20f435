# Language level, optimisation and warnings for every target.
set(oldest_GNU 16)
set(oldest_Clang 22)
set(oldest ${oldest_${CMAKE_CXX_COMPILER_ID}})
if(oldest AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest)
  message(FATAL_ERROR "wafersim needs GCC ${oldest_GNU} or clang ${oldest_Clang}, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another in CC and CXX, and configure with --fresh.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and a scanned source stays out of unity builds
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The installed program finds libraries from modules or conda where the build found them.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 doubles the build time; its one gain here is the vectoriser's cost model.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

# Simulated values are bit-identical on every host only if a multiply and an add are never fused.
add_compile_options(-ffp-contract=off)
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# It takes the sources that a unity build includes for headers.
add_compile_options($<$<AND:$<BOOL:${CMAKE_UNITY_BUILD}>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${WAFERSIM_WERROR})

# For code that is slow to compile and never hot.
set(light_optimisation -O1)

# The programs carry their C++ library, since a compute node or a package's host often has only an older one.
set(own_runtime -static-libstdc++)

if(WAFERSIM_SANITIZE)
  set(own_runtime "")
  set(light_optimisation -O0)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
  set(sanitizers -fsanitize=${WAFERSIM_SANITIZE})
  if(WAFERSIM_SANITIZE STREQUAL address)
    # One build serves the tests and the fuzzer. Tracing each comparison would make the tests several times slower.
    list(APPEND sanitizers -fsanitize=undefined,fuzzer-no-link -fno-sanitize-recover=all
                           -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  endif()
  add_compile_options(${sanitizers})
  add_link_options(${sanitizers})
endif()
