cmake_minimum_required(VERSION 3.21)
project(mixinfer VERSION 0.1.0 LANGUAGES CXX)

option(MIXINFER_PYTHON "Build the Python extension" OFF)
option(MIXINFER_TESTS "Build the C++ tests" OFF)
option(MIXINFER_WERROR "Treat warnings as errors" OFF)
option(MIXINFER_INSTALL "Add the rules that install the C++ library" ${PROJECT_IS_TOP_LEVEL})
option(MIXINFER_ALIGN_EIGEN "Align Eigen's objects alike under any vector flags" ON)
# Joined files build faster from scratch, single ones after an edit.
if(MIXINFER_TESTS)
  option(MIXINFER_UNITY "Compile each folder as one file" OFF)
else()
  option(MIXINFER_UNITY "Compile each folder as one file" ON)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(NOT TARGET Eigen3::Eigen)
  # The suffix finds the copy in pip's build environment, so a build by pip is the same everywhere.
  find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
endif()
find_package(Threads REQUIRED)

include(cmake/compiling.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(mixinfer ${sources})
add_library(mixinfer::mixinfer ALIAS mixinfer)
set_target_properties(mixinfer PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
target_compile_features(mixinfer PUBLIC cxx_std_20)
target_include_directories(mixinfer
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE cpp/src)
if(MIXINFER_ALIGN_EIGEN)
  # A host built with other vector flags must allocate and free Eigen's objects the same way.
  target_compile_definitions(mixinfer PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
endif()
target_link_libraries(mixinfer PUBLIC Eigen3::Eigen PRIVATE Threads::Threads)
mixinfer_private_options(mixinfer)
mixinfer_parse_once(mixinfer <Eigen/Core>)

if(NOT PROJECT_IS_TOP_LEVEL)
  # The host's warnings are for the host's code.
  target_include_directories(mixinfer SYSTEM
    INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
endif()
if(BUILD_SHARED_LIBS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library keeps its own copies of Eigen's functions, whatever the host compiles.
  target_link_options(mixinfer PRIVATE LINKER:-Bsymbolic-functions)
endif()

if(MIXINFER_INSTALL)
  include(cmake/installing.cmake)
endif()
if(MIXINFER_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(MIXINFER_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
