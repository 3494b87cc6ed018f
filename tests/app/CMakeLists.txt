kith_add_test(kith-test-program NO_KOKKOS
  SOURCES program.cpp decks_test.cpp errors_test.cpp fashion_test.cpp large_test.cpp
          learn_test.cpp regions_test.cpp restricted_test.cpp resume_test.cpp search_test.cpp
          reading_test.cpp start_test.cpp
  LIBRARIES kith_io fmt::fmt nlohmann_json::nlohmann_json
  ENVIRONMENT KITH_MPIEXEC=${MPIEXEC_EXECUTABLE} KITH_INPUTS=${PROJECT_SOURCE_DIR}/inputs
              ${KITH_MPI_TEST_ENVIRONMENT}
              # Or mpiexec sleeps for two seconds after each run that is meant to fail.
              OMPI_MCA_odls_base_sigkill_timeout=0)
add_dependencies(kith-test-program kith-program kith-demo-data)
