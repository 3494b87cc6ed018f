target_sources(kith PRIVATE
  batch_size.cpp
  batches.cpp
  buffer.cpp
  communicator.cpp
  owned_queries.cpp
  regions/costs.cpp
  regions/division.cpp
  regions/map.cpp
  regions/nearest.cpp
  distributor.cpp
  regions/regions.cpp
  regions/route.cpp
  regions/splits.cpp
  regions/forwarding.cpp
  regions/within.cpp
  resident_references.cpp
  shares.cpp
  streamed_references.cpp
  subsets.cpp
  thresholds.cpp
  transfers.cpp
  within_batches.cpp)
find_package(Threads REQUIRED)
target_link_libraries(kith PUBLIC MPI::MPI_CXX ${KITH_CRAY_GTL} PRIVATE Threads::Threads)
