cmake_minimum_required(VERSION 3.21)
project(mixinfer VERSION 0.1.0 LANGUAGES CXX)

option(MIXINFER_PYTHON "Build the Python extension" ${SKBUILD})
option(MIXINFER_TESTS "Build the C++ tests" OFF)
option(MIXINFER_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(Eigen3 CONFIG QUIET)
# Without a system Eigen, pip's build environment supplies one.
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

function(mixinfer_private_options target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /utf-8 /bigobj)
  else()
    # The last three let plain loops vectorise; none changes a result or the process's state.
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
      $<$<BOOL:${MIXINFER_WERROR}>:-Werror>
      -fopenmp-simd -fno-math-errno -fno-trapping-math)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(mixinfer ${sources})
add_library(mixinfer::mixinfer ALIAS mixinfer)
set_target_properties(mixinfer PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(mixinfer PUBLIC cxx_std_20)
target_include_directories(mixinfer
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE cpp/src)
# A host built with other vector flags must allocate and free Eigen's objects the same way.
target_compile_definitions(mixinfer PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_link_libraries(mixinfer PUBLIC Eigen3::Eigen PRIVATE Threads::Threads)
target_precompile_headers(mixinfer PRIVATE <Eigen/Core>)
mixinfer_private_options(mixinfer)

if(MIXINFER_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(MIXINFER_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
