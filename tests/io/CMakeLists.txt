kith_add_test(kith-io-test NO_KOKKOS
  SOURCES binary_test.cpp files.cpp npy_test.cpp writer_test.cpp
  LIBRARIES kith_io ZLIB::ZLIB)
