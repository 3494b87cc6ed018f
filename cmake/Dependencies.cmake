if(SKBUILD AND NOT Kokkos_DIR AND NOT Kokkos_ROOT)
  # Under pip, Kokkos is found or built as the scripts do it.
  execute_process(COMMAND bash ${PROJECT_SOURCE_DIR}/scripts/find-kokkos.sh
                  OUTPUT_VARIABLE folders RESULT_VARIABLE failed)
  if(failed OR NOT folders MATCHES "-DKokkos_DIR=([^\n]*)\n-DKokkosKernels_DIR=([^\n]*)")
    message(FATAL_ERROR "Kith lacks a dependency. The lines above say which, and what to do.")
  endif()
  set(Kokkos_DIR ${CMAKE_MATCH_1} CACHE PATH "" FORCE)
  set(KokkosKernels_DIR ${CMAKE_MATCH_2} CACHE PATH "" FORCE)
endif()
find_package(Kokkos REQUIRED)
if(Kokkos_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Kith needs Kokkos 3.4 or later, and found ${Kokkos_VERSION}.")
endif()
set(KITH_KOKKOS_DEVICES "${Kokkos_DEVICES}" CACHE INTERNAL "Read by scripts/setup.sh")
set(KITH_REQUIRE_BACKEND "" CACHE STRING "Refuse a Kokkos without this: OPENMP, CUDA or HIP")
if(KITH_REQUIRE_BACKEND AND NOT KITH_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
  set(found "${Kokkos_DIR}")
  unset(Kokkos_DIR CACHE) # Or the next try would find the same one.
  message(FATAL_ERROR "The Kokkos in ${found} was built without ${KITH_REQUIRE_BACKEND}. "
                      "Set CMAKE_PREFIX_PATH to one that has it.")
endif()
find_package(KokkosKernels REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
