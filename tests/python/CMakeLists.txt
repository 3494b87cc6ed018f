set(path PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1)
if(TARGET kith-program)
  list(APPEND path KITH_PROGRAM=$<TARGET_FILE:kith-program> KITH_MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -c "import mpi4py, pytest, sklearn"
                RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
if(missing)
  kith_go_without(KITH_BUILD_PYTHON "the Python tests" "pytest, scikit-learn or mpi4py")
  return()
endif()

add_test(NAME kith-test-python COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME kith-test-python-np3
         COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS}
                 ${Python_EXECUTABLE} ${MPIEXEC_POSTFLAGS} -m mpi4py
                 ${CMAKE_CURRENT_SOURCE_DIR}/ranks.py)
foreach(package sklearn scipy)
  add_test(NAME kith-test-python-${package}
           COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/upstream.py ${package})
endforeach()
set_tests_properties(kith-test-python kith-test-python-np3 kith-test-python-sklearn
                     kith-test-python-scipy PROPERTIES TIMEOUT 600
                     ENVIRONMENT "${path};${KITH_MPI_TEST_ENVIRONMENT}")
