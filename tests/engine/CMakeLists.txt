kith_add_test(kith-test-engine SOURCES batches_test.cpp planner_test.cpp precision_test.cpp
              LIBRARIES kith Threads::Threads)
