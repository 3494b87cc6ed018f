# A project of its own, which check.sh builds against an installed Kith.
cmake_minimum_required(VERSION 3.22)
project(simulation LANGUAGES CXX)

find_package(kith 0.1 REQUIRED)
add_executable(simulation simulation.cpp)
target_link_libraries(simulation PRIVATE kith::kith)

# The C++ of the manual's pages.
file(GLOB pages ${PROJECT_BINARY_DIR}/pages/*.cpp)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_executable(page-${name} ${page})
  target_include_directories(page-${name} PRIVATE .)
  target_link_libraries(page-${name} PRIVATE kith::kith)
endforeach()
