# The program, the library with its CMake package, and an archive of them. A wheel takes only the
# program from here.

# The libraries of the pyarrow wheel lie in a cache or in pip's temporary folder, so they go along.
function(kith_install_arrow folder)
  if(TARGET kith_arrow AND ApacheArrow_INCLUDE_DIR MATCHES "(.*)/pyarrow/include$")
    file(GLOB_RECURSE licences ${CMAKE_MATCH_1}/pyarrow-*.dist-info/*.txt)
    list(FILTER licences INCLUDE REGEX "LICENSE|NOTICE")
    install(FILES ${ApacheArrow_arrow} ${ApacheArrow_parquet} ${licences} DESTINATION ${folder})
  endif()
endfunction()

if(SKBUILD)
  set_property(TARGET kith-program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/kith")
  install(TARGETS kith-program RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  kith_install_arrow(${SKBUILD_DATA_DIR}/lib/kith)
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kith)

if(KITH_BUILD_PROGRAM)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET kith-program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_libraries}"
                                                                 "$ORIGIN/${to_libraries}/kith")
  install(TARGETS kith-program)
  kith_install_arrow(${CMAKE_INSTALL_LIBDIR}/kith)
endif()
install(TARGETS kith EXPORT kith-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/kith TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT kith-targets NAMESPACE kith:: DESTINATION ${package_folder})

configure_package_config_file(cmake/kith-config.cmake.in package/kith-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(package/kith-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/kith-config.cmake
              ${PROJECT_BINARY_DIR}/package/kith-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME kith-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
