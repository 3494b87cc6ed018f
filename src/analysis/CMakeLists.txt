target_sources(kith PRIVATE predict.cpp statistics.cpp)
