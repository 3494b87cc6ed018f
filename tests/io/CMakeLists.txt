kith_add_test(kith-io-test NO_KOKKOS
  SOURCES binary_test.cpp cloud_test.cpp files.cpp npy_test.cpp public_data_test.cpp
          signature_test.cpp table_layout_test.cpp table_test.cpp writer_test.cpp
  LIBRARIES kith_io ZLIB::ZLIB)
if(TARGET kith_hdf5)
  target_sources(kith-io-test PRIVATE hdf5_test.cpp)
  target_link_libraries(kith-io-test PRIVATE kith_hdf5)
  target_compile_definitions(kith-io-test PRIVATE KITH_HAS_HDF5)
else()
  target_sources(kith-io-test PRIVATE no_hdf5_test.cpp)
endif()

# Needs Clang, and a build folder of its own: it puts the sanitizers into kith_io.
option(KITH_BUILD_FUZZER "Build kith-io-fuzz, a libFuzzer program for the file parsers" OFF)
if(KITH_BUILD_FUZZER)
  target_compile_options(kith_io PUBLIC -fsanitize=fuzzer-no-link,address,undefined
                                        -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  target_link_options(kith_io PUBLIC -fsanitize=address,undefined)
  add_executable(kith-io-fuzz fuzz.cpp)
  kith_compile_options(kith-io-fuzz)
  target_link_libraries(kith-io-fuzz PRIVATE kith_io -fsanitize=fuzzer)
endif()
