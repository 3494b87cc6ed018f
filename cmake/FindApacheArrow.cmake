# Arrow's C++ library with Parquet. A prefix may also be a folder of Python packages that has the
# pyarrow wheel, which has no CMake package, and names its libraries only by their versions.
find_path(ApacheArrow_INCLUDE_DIR parquet/arrow/reader.h PATH_SUFFIXES pyarrow/include)
if(EXISTS ${ApacheArrow_INCLUDE_DIR}/arrow/util/config.h)
  file(READ ${ApacheArrow_INCLUDE_DIR}/arrow/util/config.h kith_config)
  string(REGEX MATCH "ARROW_VERSION_STRING \"([0-9.]+)" kith_match "${kith_config}")
  set(ApacheArrow_VERSION ${CMAKE_MATCH_1})
  string(REGEX MATCH "ARROW_SO_VERSION \"([0-9]+)" kith_match "${kith_config}")
  set(kith_suffix .so.${CMAKE_MATCH_1})
  get_filename_component(kith_prefix ${ApacheArrow_INCLUDE_DIR} DIRECTORY)
  foreach(kith_name arrow parquet)
    find_library(ApacheArrow_${kith_name} NAMES lib${kith_name}${kith_suffix} ${kith_name}
                 HINTS ${kith_prefix} PATH_SUFFIXES lib lib64)
  endforeach()
  set(ApacheArrow_LIBRARIES ${ApacheArrow_parquet} ${ApacheArrow_arrow})
endif()
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ApacheArrow VERSION_VAR ApacheArrow_VERSION
  REQUIRED_VARS ApacheArrow_arrow ApacheArrow_parquet ApacheArrow_INCLUDE_DIR ApacheArrow_VERSION)

# A wheel's folder may be temporary, so no installed program may look for libraries there.
if(ApacheArrow_FOUND AND ApacheArrow_INCLUDE_DIR MATCHES "/pyarrow/include$")
  file(COPY ${ApacheArrow_LIBRARIES} DESTINATION ${PROJECT_BINARY_DIR}/lib)
  list(TRANSFORM ApacheArrow_LIBRARIES REPLACE "^.*/" ${PROJECT_BINARY_DIR}/lib/)
endif()
