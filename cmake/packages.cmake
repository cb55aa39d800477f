# What is installed and packaged, as three components:
#   library      almanac.so, which uses the system's libraries
#   development  the static library, its C header and the CMake package
#   bundle       almanac.so with all it needs beyond the C and C++ runtimes, in one flat folder that may lie
#                anywhere: the tarball, and the native part of the Python and Node packages
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)
set(licences LICENSE ${PROJECT_BINARY_DIR}/NOTICES)

install(TARGETS almanac DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT library)
install(FILES ${licences} DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT library)

if(ALMANAC_STATIC)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/almanac)
  write_basic_package_version_file(almanacConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(TARGETS almanac_static EXPORT almanacTargets
    ARCHIVE COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES ext/packages/c/almanac.h TYPE INCLUDE COMPONENT development)
  install(EXPORT almanacTargets NAMESPACE almanac:: DESTINATION ${package_folder} COMPONENT development)
  install(FILES cmake/almanacConfig.cmake ${PROJECT_BINARY_DIR}/almanacConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)
endif()

set(into_bundle DESTINATION . COMPONENT bundle EXCLUDE_FROM_ALL)
install(TARGETS almanac ${into_bundle})
install(FILES ${licences} ${into_bundle})
# An Abseil that was built as position-independent archives is linked in. Debian's archives are not, and so cannot be.
get_target_property(time_zone_library absl::time_zone TYPE)
if(time_zone_library STREQUAL SHARED_LIBRARY)
  install(FILES $<TARGET_FILE:absl::time_zone> RENAME $<TARGET_SONAME_FILE_NAME:absl::time_zone> ${into_bundle})
endif()

# Go and Node have their own names for the processor.
string(REPLACE aarch64 arm64 processor "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE x86_64 amd64 GO_PROCESSOR "${processor}")
string(REPLACE x86_64 x64 NODE_PROCESSOR "${processor}")
set(CPACK_PACKAGE_FILE_NAME sqlite-almanac-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
configure_file(ext/packages/sqlpkg.json.in sqlpkg.json @ONLY)
configure_file(ext/packages/node/package.json.in package.json @ONLY)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/cpack.cmake)
set(CPACK_PACKAGE_NAME sqlite-almanac)
set(CPACK_PACKAGE_CONTACT "the almanac authors")
set(CPACK_PACKAGE_DESCRIPTION "A loadable extension, and a static library for programs that compile SQLite in.")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, libsqlite3-dev, libabsl-dev, libmd-dev, libutf8proc-dev")
include(CPack)
