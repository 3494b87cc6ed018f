add_library(kith
  metrics/check_values.cpp
  analysis/column_totals.cpp
  api/index.cpp
  api/distributed_index.cpp
  analysis/summary.cpp
  api/options.cpp
  metrics/references.cpp
  engine/shard.cpp
  base/transfer.cpp
  base/upload.cpp
  metrics/wide_rows.cpp
  metrics/metrics.cpp
  scan/costs.cpp
  base/devices.cpp
  base/free_memory.cpp
  engine/memory.cpp
  engine/precision.cpp
  scan/schedule.cpp
  scan/balls.cpp
  filters/bounds.cpp
  scan/cluster_search.cpp
  scan/find_clusters.cpp
  scan/copies.cpp
  query/eligibility.cpp
  filters/filter.cpp
  filters/direct/direct_filter.cpp
  filters/portable/gemm_filter.cpp
  scan/normalisation.cpp
  engine/cascade.cpp
  scan/prepare_direct.cpp
  scan/prepare_queries.cpp
  scan/prepare_references.cpp
  scan/refine.cpp
  scan/round.cpp
  scan/tighten.cpp
  query/finish.cpp
  query/merge.cpp
  query/report.cpp
  query/within.cpp
  tree/by_estimates.cpp
  tree/by_keys.cpp
  tree/fine.cpp
  tree/order.cpp
  tree/placement.cpp
  tree/planner.cpp
  tree/search.cpp
  tree/sort.cpp
  tree/tree.cpp)
add_library(kith::kith ALIAS kith)
kith_compile_options(kith)
target_include_directories(kith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kith PUBLIC Kokkos::kokkos PRIVATE Kokkos::kokkoskernels fmt::fmt)

# Lets the compiler vectorise comparisons and square roots. No result changes.
set_source_files_properties(filters/direct/direct_filter.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")

add_subdirectory(filters/cpu)
if(KITH_TENSOR_CORES)
  add_subdirectory(filters/cuda)
endif()
add_subdirectory(distributed)
add_subdirectory(analysis)
if(KITH_BUILD_PROGRAM)
  add_subdirectory(io)
  add_subdirectory(app)
endif()
