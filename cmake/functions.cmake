# Helpers that turn a folder into a target, so that adding a source file needs no edit here.

# Sets `out` to the sources below the given folders. In a unity build, which parses the system headers less
# often, the files of one folder are compiled together.
function(wafersim_sources out)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# The library wafersim::NAME, from the current folder less the sources that match EXCLUDE.
function(wafersim_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "PUBLIC;PRIVATE")
  wafersim_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  add_library(wafersim_${name} STATIC ${sources})
  add_library(wafersim::${name} ALIAS wafersim_${name})
  set_target_properties(wafersim_${name} PROPERTIES EXPORT_NAME ${name} UNITY_BUILD_MODE GROUP)
  target_compile_features(wafersim_${name} PUBLIC cxx_std_23)
  target_compile_options(wafersim_${name} INTERFACE -ffp-contract=off)
  target_include_directories(wafersim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/wafersim>)
  target_link_libraries(wafersim_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  install(TARGETS wafersim_${name} EXPORT wafersim)
  install(DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wafersim
          FILES_MATCHING PATTERN "*.hpp" REGEX "/ir/lower$" EXCLUDE)
endfunction()

# Builds text files into `target`: writes NAME.inc, a list of {"file name", "text"} pairs for it to include.
function(wafersim_embed target name)
  set(entries "")
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME file)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
    string(APPEND entries "{\"${file}\", \"${text}\"},\n")
  endforeach()
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc CONTENT "${entries}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
