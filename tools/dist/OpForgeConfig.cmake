# find_package(OpForge) defines:
#   OpForge::sdk      the headers, which are all that a plugin needs
#   OpForge::torch    the stand-in for PyTorch, for a plugin whose sources include its headers
#   OpForge::client   the headers and libopforge.so, for a program
#   OpForge::opforge  the command
#   opforge_add_plugin(NAME [BASELINE_ONLY] SOURCE...), a target that builds NAME.so

if(TARGET OpForge::sdk)
  return()
endif()

get_filename_component(_opforge_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(OpForge::sdk INTERFACE IMPORTED)
set_target_properties(OpForge::sdk PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_17
  INTERFACE_INCLUDE_DIRECTORIES "${_opforge_root}/include")

add_library(OpForge::torch STATIC IMPORTED)
set_target_properties(OpForge::torch PROPERTIES
  IMPORTED_LOCATION "${_opforge_root}/lib/libopforge_aten.a"
  INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:-idirafter${_opforge_root}/include/opforge/torch/no_cuda>"
  INTERFACE_INCLUDE_DIRECTORIES "${_opforge_root}/include/opforge/torch"
  INTERFACE_LINK_LIBRARIES OpForge::sdk)

add_library(OpForge::client SHARED IMPORTED)
set_target_properties(OpForge::client PROPERTIES
  IMPORTED_LOCATION "${_opforge_root}/lib/libopforge.so"
  IMPORTED_SONAME libopforge.so
  INTERFACE_LINK_LIBRARIES OpForge::sdk)

add_executable(OpForge::opforge IMPORTED)
set_target_properties(OpForge::opforge PROPERTIES IMPORTED_LOCATION "${_opforge_root}/bin/opforge")

unset(_opforge_root)

# One image of a plugin. Its flags are those with which `opforge build` lets loops vectorise.
function(_opforge_add_image name)
  get_target_property(include OpForge::sdk INTERFACE_INCLUDE_DIRECTORIES)
  set(note "${CMAKE_CURRENT_BINARY_DIR}/opforge_cpu_note.cc")
  if(NOT EXISTS "${note}")
    file(WRITE "${note}" "#include \"opforge/sdk/cpu_note.h\"\n")
  endif()
  add_library(${name} MODULE ${ARGN} "${note}")
  target_link_libraries(${name} PRIVATE OpForge::sdk)
  target_include_directories(${name} SYSTEM PRIVATE "${include}/opforge/libm")
  set(flags $<$<NOT:$<OR:$<CONFIG:Debug>,$<CONFIG:MinSizeRel>>>:-O3>
    -fno-math-errno -fno-trapping-math -ffp-contract=off)
  target_compile_options(${name} PRIVATE "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${flags}>")
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Appends to `result` the files of these link items, and of the libraries that they pass on.
function(_opforge_linked_files result)
  set(files ${${result}})
  foreach(item IN LISTS ARGN)
    if(TARGET "${item}" AND NOT "${item}" IN_LIST visited)
      list(APPEND visited "${item}")
      get_target_property(type ${item} TYPE)
      if(type STREQUAL "OBJECT_LIBRARY")
        list(APPEND files "$<TARGET_OBJECTS:${item}>")
      elseif(NOT type STREQUAL "INTERFACE_LIBRARY")
        list(APPEND files "$<TARGET_FILE:${item}>")
      endif()
      get_property(passed_on TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      _opforge_linked_files(files ${passed_on})
    elseif(IS_ABSOLUTE "${item}")
      list(APPEND files "${item}")
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Gives an image all that the project has set on the plugin's own target, and its level's flags.
function(_opforge_finish_image name image level)
  foreach(property
      SOURCES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS
      PRECOMPILE_HEADERS LINK_DIRECTORIES LINK_FLAGS LINK_LIBRARIES LINK_OPTIONS
      C_STANDARD C_EXTENSIONS C_VISIBILITY_PRESET CXX_STANDARD CXX_EXTENSIONS CXX_VISIBILITY_PRESET
      CUDA_ARCHITECTURES CUDA_RUNTIME_LIBRARY CUDA_SEPARABLE_COMPILATION CUDA_STANDARD
      INTERPROCEDURAL_OPTIMIZATION)
    get_property(value TARGET ${name} PROPERTY ${property})
    if(NOT "${value}" STREQUAL "")
      set_property(TARGET ${image} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  get_property(libraries TARGET ${name} PROPERTY LINK_LIBRARIES)
  set(files "")
  set(visited "")
  _opforge_linked_files(files ${libraries})
  set_property(TARGET ${name} PROPERTY OPFORGE_LINKED_FILES "${files}")
  get_property(dependencies TARGET ${name} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  list(FILTER dependencies EXCLUDE REGEX "^${name}\\.x86-64-v[34]$")
  if(dependencies)
    add_dependencies(${image} ${dependencies})
  endif()

  set(flags -msse4.2 -mpopcnt -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mmovbe)
  if(level STREQUAL "x86-64-v4")
    list(APPEND flags -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl)
  endif()
  target_compile_options(${image} PRIVATE "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${flags}>")
endfunction()

function(opforge_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BASELINE_ONLY" "" "")
  _opforge_add_image(${name} ${arg_UNPARSED_ARGUMENTS})
  # Other levels need a step at the end of the project, which CMake has had since 3.19.
  if(arg_BASELINE_ONLY OR CMAKE_VERSION VERSION_LESS 3.19 OR
     NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64")
    return()
  endif()
  set(previous "")
  foreach(level x86-64-v3 x86-64-v4)
    set(image ${name}.${level})
    _opforge_add_image(${image} EXCLUDE_FROM_ALL)
    set_target_properties(${image} PROPERTIES
      EXPORT_COMPILE_COMMANDS OFF
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/opforge_images")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
      CALL _opforge_finish_image [[${name}]] [[${image}]] ${level})")
    # The images are built in turn, so that no two run the command that generates a source at once.
    if(previous)
      add_dependencies(${image} ${previous})
    endif()
    set(previous ${image})
    add_dependencies(${name} ${image})
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "$<TARGET_FILE:${image}>")
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DLEVEL=${level}"
        "-DIMAGE=$<TARGET_FILE:${image}>" "-DPLUGIN=$<TARGET_FILE:${name}>"
        "-DLIBRARIES=$<GENEX_EVAL:$<TARGET_PROPERTY:${name},OPFORGE_LINKED_FILES>>"
        -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OpForgeAddImage.cmake")
  endforeach()
endfunction()
