# How the project's own targets are compiled. None of it reaches a program that links them.

function(mixinfer_private_options target)
  # There are no C++ modules to look for.
  set_target_properties(${target} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  if(MSVC)
    target_compile_options(${target} PRIVATE /utf-8 /bigobj /Zc:preprocessor /fp:precise)
    return()
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    # The host's flags are inherited, and the numerics rely on infinities and the order of sums.
    target_compile_options(${target} PRIVATE -fno-fast-math)
  endif()
  # Clang reports each marked loop that it leaves scalar, as it must under a sanitizer.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # There GCC takes a write to one lane of a zeroed `Pack` for a read of garbage.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)
  endif()
  # The last three let plain loops vectorise; none changes a result or the process's state.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
    $<$<BOOL:${MIXINFER_WERROR}>:-Werror>
    -fopenmp-simd -fno-math-errno -fno-trapping-math)
endfunction()

# Most of a file's time goes on the templates of the named headers. Shares that work, by compiling
# each folder as one file or else by precompiling them.
function(mixinfer_parse_once target)
  if(NOT MIXINFER_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
    target_precompile_headers(${target} PRIVATE ${ARGN})
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # Lets GCC inline calls between the joined files.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
