# The library, its headers, and the files that find_package(mixinfer) reads.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mixinfer)

install(TARGETS mixinfer EXPORT mixinfer-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/mixinfer TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mixinfer)
install(EXPORT mixinfer-targets NAMESPACE mixinfer:: DESTINATION ${package_folder})

configure_file(cmake/mixinfer-config.cmake.in mixinfer-config.cmake @ONLY)
write_basic_package_version_file(mixinfer-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/mixinfer-config.cmake
  ${PROJECT_BINARY_DIR}/mixinfer-config-version.cmake
  DESTINATION ${package_folder})
