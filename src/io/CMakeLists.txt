add_library(kith_io STATIC
  binary/records.cpp
  binary/stored_type.cpp
  columns.cpp
  failure.cpp
  file_set.cpp
  formats/bin.cpp
  formats/idx.cpp
  formats/npy.cpp
  formats/vecs.cpp
  gzip.cpp
  input_file.cpp
  output/arrays.cpp
  output/csv.cpp
  output/output_file.cpp
  parallel.cpp
  reader.cpp
  writer.cpp)
kith_compile_options(kith_io)
target_include_directories(kith_io PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kith_io PRIVATE FastFloat::fast_float fmt::fmt ZLIB::ZLIB)

# Without OpenMP, files are read and written on one thread.
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(kith_io PRIVATE OpenMP::OpenMP_CXX)
endif()
