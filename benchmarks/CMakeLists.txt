# Apart from Kokkos, so that the device compiler does not have to read CLI11.
add_library(kith-benchmark-cases OBJECT arguments.cpp case.cpp file_points.cpp)
kith_compile_options(kith-benchmark-cases)
target_include_directories(kith-benchmark-cases PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kith-benchmark-cases PRIVATE CLI11::CLI11 fmt::fmt)
if(TARGET kith_io)
  target_compile_definitions(kith-benchmark-cases PRIVATE KITH_HAS_FORMATS)
  target_link_libraries(kith-benchmark-cases PRIVATE kith_io)
endif()

add_executable(kith-benchmark check.cpp generate.cpp main.cpp measure.cpp tools.cpp)
kith_compile_options(kith-benchmark)
target_link_libraries(kith-benchmark PRIVATE kith-benchmark-cases kith fmt::fmt)

add_executable(kith-benchmark-tree tools.cpp tree.cpp tree_case.cpp)
kith_compile_options(kith-benchmark-tree)
target_link_libraries(kith-benchmark-tree PRIVATE kith fmt::fmt)
