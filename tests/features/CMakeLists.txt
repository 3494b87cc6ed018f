kith_add_test(kith-test-features SOURCES metrics_test.cpp radius_test.cpp restriction_test.cpp
              LIBRARIES kith)
