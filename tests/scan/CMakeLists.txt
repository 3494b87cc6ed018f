kith_add_test(kith-test-scan
              SOURCES bounds_test.cpp divisor_test.cpp half_test.cpp
                      schedule_test.cpp scores.cpp
              LIBRARIES kith)
