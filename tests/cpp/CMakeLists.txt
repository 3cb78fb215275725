find_package(doctest CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mixinfer_tests ${sources})
target_include_directories(mixinfer_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(mixinfer_tests PRIVATE mixinfer doctest::doctest Threads::Threads)
mixinfer_private_options(mixinfer_tests)
add_test(NAME mixinfer_tests COMMAND mixinfer_tests)
