# Free of Kokkos, and of the library's code: it sees only the public enumerations.
add_library(kith-test-support STATIC answer.cpp generate.cpp metric_cases.cpp oracle.cpp point_set.cpp textbook.cpp)
kith_compile_options(kith-test-support)
target_include_directories(kith-test-support PUBLIC ${PROJECT_SOURCE_DIR}/tests
                                                    ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kith-test-support PUBLIC GTest::gtest)

add_library(kith-test-main-plain INTERFACE)
target_link_libraries(kith-test-main-plain INTERFACE GTest::gtest_main)

add_library(kith-test-main-kokkos STATIC kokkos_main.cpp)
kith_compile_options(kith-test-main-kokkos)
target_link_libraries(kith-test-main-kokkos PUBLIC GTest::gtest Kokkos::kokkos)

add_library(kith-test-main-mpi STATIC mpi_main.cpp)
kith_compile_options(kith-test-main-mpi)
target_link_libraries(kith-test-main-mpi PUBLIC GTest::gtest Kokkos::kokkos MPI::MPI_CXX)

kith_add_test(kith-test-oracle SOURCES oracle_test.cpp NO_KOKKOS)
