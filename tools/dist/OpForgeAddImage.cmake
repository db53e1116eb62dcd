# A script that adds the IMAGE for a CPU LEVEL to a PLUGIN, with OBJCOPY.
#
# Eigen aligns and allocates its matrices differently at each level, and the plugin's LIBRARIES are
# built only once. So if one of them has Eigen's types in its symbols, the image is left out.

foreach(library IN LISTS LIBRARIES)
  if(EXISTS "${library}")
    file(STRINGS "${library}" symbols REGEX "N5Eigen" LIMIT_COUNT 1)
  endif()
  if(symbols)
    message("warning: ${PLUGIN} has no code for ${LEVEL}, as ${library} uses Eigen, whose layout "
      "differs between CPU levels. Give that library's sources to opforge_add_plugin instead.")
    return()
  endif()
endforeach()

execute_process(COMMAND "${OBJCOPY}" --add-section ".opforge.image.${LEVEL}=${IMAGE}" "${PLUGIN}"
  COMMAND_ERROR_IS_FATAL ANY)
