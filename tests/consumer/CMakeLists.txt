# A host program's project. It takes the library by the route that ROUTE names, builds the examples
# and `numbers` with its own vector flags and warnings, and checks that nothing else reaches it.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

cmake_path(SET mixinfer_source NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
if(ROUTE STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(mixinfer SOURCE_DIR ${mixinfer_source})
  FetchContent_MakeAvailable(mixinfer)
elseif(ROUTE STREQUAL "subdirectory")
  add_subdirectory(${mixinfer_source} mixinfer)
else()
  find_package(mixinfer 0.1 REQUIRED)
endif()

foreach(property INTERFACE_COMPILE_OPTIONS INTERFACE_LINK_OPTIONS INTERFACE_PRECOMPILE_HEADERS)
  get_target_property(leaked mixinfer::mixinfer ${property})
  if(leaked)
    message(FATAL_ERROR "mixinfer passes on ${property}: ${leaked}")
  endif()
endforeach()
if(TARGET mixinfer_tests OR TARGET _core OR TARGET Python::Interpreter)
  message(FATAL_ERROR "mixinfer brought its tests or Python")
endif()

set(VECTOR_FLAGS -march=native CACHE STRING "The library is built without these")
add_compile_options(${VECTOR_FLAGS} -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
# GCC 12 warns of its own AVX-512 intrinsics.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
  $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized>)

enable_testing()
add_subdirectory(${mixinfer_source}/cpp/examples examples)
add_executable(numbers numbers.cpp)
target_link_libraries(numbers PRIVATE mixinfer::mixinfer)
