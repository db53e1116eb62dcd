# find_package(OpForge) defines:
#   OpForge::sdk      the headers, which are all that a plugin needs
#   OpForge::client   the headers and libopforge.so, for a program
#   OpForge::opforge  the command
#   opforge_add_plugin(NAME SOURCE...), a target that builds NAME.so

if(TARGET OpForge::sdk)
  return()
endif()

get_filename_component(_opforge_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(OpForge::sdk INTERFACE IMPORTED)
set_target_properties(OpForge::sdk PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_17
  INTERFACE_INCLUDE_DIRECTORIES "${_opforge_root}/include")

add_library(OpForge::client SHARED IMPORTED)
set_target_properties(OpForge::client PROPERTIES
  IMPORTED_LOCATION "${_opforge_root}/lib/libopforge.so"
  IMPORTED_SONAME libopforge.so
  INTERFACE_LINK_LIBRARIES OpForge::sdk)

add_executable(OpForge::opforge IMPORTED)
set_target_properties(OpForge::opforge PROPERTIES IMPORTED_LOCATION "${_opforge_root}/bin/opforge")

unset(_opforge_root)

function(opforge_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE OpForge::sdk)
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()
