# Looks for PACKAGES as Kith's own configuration would, and lists each that it finds in found.txt,
# with the folder of its CMake files.
cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES CXX)

# The two are often installed in one folder, and the user names it for only one of them.
list(APPEND CMAKE_PREFIX_PATH $ENV{Kokkos_ROOT} $ENV{KokkosKernels_ROOT})
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/../../cmake)
set(MPI_CXX_SKIP_MPICXX ON)
foreach(package IN LISTS PACKAGES)
  find_package(${package} QUIET)
  if(package STREQUAL "Kokkos" AND Kokkos_FOUND)
    # Debian's binary package would search on one core.
    if(Kokkos_VERSION VERSION_LESS 3.4 OR
       (Kokkos_DEVICES STREQUAL "SERIAL" AND Kokkos_DIR MATCHES "^(/usr)?/lib/"))
      break()
    endif()
  endif()
  if(${package}_FOUND)
    file(APPEND ${PROJECT_BINARY_DIR}/found.txt "${package} ${${package}_DIR}\n")
  endif()
endforeach()
