kith_add_test(kith-io-test NO_KOKKOS
  SOURCES binary_test.cpp cloud_test.cpp files.cpp npy_test.cpp table_test.cpp writer_test.cpp
  LIBRARIES kith_io ZLIB::ZLIB)
if(TARGET kith_hdf5)
  target_sources(kith-io-test PRIVATE hdf5_test.cpp)
  target_link_libraries(kith-io-test PRIVATE kith_hdf5)
else()
  target_sources(kith-io-test PRIVATE no_hdf5_test.cpp)
endif()
