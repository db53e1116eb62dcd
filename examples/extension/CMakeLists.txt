cmake_minimum_required(VERSION 3.16)
project(smooth CXX)

find_package(OpForge REQUIRED)

opforge_add_plugin(smooth smooth.cc smooth_spec.cc)
target_link_libraries(smooth PRIVATE OpForge::torch)
