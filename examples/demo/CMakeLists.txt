# The demo under CMake, after ./dev dist:
#
#   cmake -S examples/demo -B dist/cmake -DCMAKE_PREFIX_PATH="$PWD/dist/opforge"
#   cmake --build dist/cmake && dist/cmake/demo dist/cmake/my_op.so

cmake_minimum_required(VERSION 3.16)
project(OpForgeDemo CXX)

find_package(OpForge 0.1 REQUIRED)

opforge_add_plugin(my_op ../../user_ops/my_op.cc)

add_custom_command(
  OUTPUT my_op.h
  COMMAND OpForge::opforge gen --lang cc $<TARGET_FILE:my_op> -o .
  DEPENDS my_op
  VERBATIM)

add_executable(demo demo.cc my_op.h)
target_include_directories(demo PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(demo PRIVATE OpForge::client)
