add_library(kith core/options.cpp)
add_library(kith::kith ALIAS kith)
kith_compile_options(kith)
target_include_directories(kith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kith PUBLIC Kokkos::kokkos PRIVATE Kokkos::kokkoskernels fmt::fmt)

add_subdirectory(distributed)
add_subdirectory(io)
add_subdirectory(app)
