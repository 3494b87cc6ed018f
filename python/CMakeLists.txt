# The back end uses Kokkos and not Python, and the bindings use Python and not Kokkos.
add_library(kith_python_backend STATIC backend/learn.cpp backend/runtime.cpp backend/searcher.cpp
                                      backend/views.cpp)
kith_compile_options(kith_python_backend)
target_include_directories(kith_python_backend PUBLIC . ${PROJECT_SOURCE_DIR}/include)
find_package(Threads REQUIRED)
target_link_libraries(kith_python_backend PRIVATE kith Threads::Threads)

nanobind_add_module(kith-python NB_SUPPRESS_WARNINGS bindings/array.cpp bindings/learning.cpp
                    bindings/module.cpp bindings/rows.cpp bindings/searcher.cpp)
kith_compile_options(kith-python)
target_include_directories(kith-python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(kith-python PRIVATE KITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(kith-python PRIVATE kith_python_backend)

# The build tree's python/ folder is importable through PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/kith)
set_target_properties(kith-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kith
     kith/*.py kith/*.pyi kith/py.typed)
foreach(file IN LISTS files)
  configure_file(kith/${file} ${package}/${file} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS kith-python LIBRARY DESTINATION kith)
endif()
