find_package(GTest REQUIRED)

add_subdirectory(library)
add_subdirectory(scan)
add_subdirectory(distributed)
add_subdirectory(io)
add_subdirectory(app)
