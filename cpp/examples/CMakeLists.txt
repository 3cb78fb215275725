# A project of its own, which uses the installed library.
cmake_minimum_required(VERSION 3.21)
project(mixinfer_examples LANGUAGES CXX)

if(NOT TARGET mixinfer::mixinfer)
  find_package(mixinfer 0.1 REQUIRED)
endif()
find_package(Threads REQUIRED)
enable_testing()

foreach(example counts means study threads)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE mixinfer::mixinfer)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
target_link_libraries(threads PRIVATE Threads::Threads)
