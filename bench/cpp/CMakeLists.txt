cmake_minimum_required(VERSION 3.21)
project(mixinfer_bench LANGUAGES CXX)

find_package(mixinfer QUIET)
if(NOT mixinfer_FOUND)
  add_subdirectory(../.. mixinfer)
endif()

add_executable(jobs jobs.cpp)
target_link_libraries(jobs PRIVATE mixinfer::mixinfer)
