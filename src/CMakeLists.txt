add_library(kith
  core/check_values.cpp
  core/column_totals.cpp
  core/index.cpp
  core/options.cpp
  core/references.cpp
  core/shard.cpp
  core/transfer.cpp
  core/upload.cpp
  core/wide_rows.cpp
  metrics/metrics.cpp
  plan/costs.cpp
  plan/free_memory.cpp
  plan/memory.cpp
  plan/rungs.cpp
  plan/schedule.cpp
  scan/balls.cpp
  scan/bounds.cpp
  scan/cells.cpp
  scan/clusters.cpp
  scan/copies.cpp
  scan/eligibility.cpp
  scan/filter.cpp
  scan/filters/direct/direct_filter.cpp
  scan/filters/portable/gemm_filter.cpp
  scan/frame.cpp
  scan/ladder.cpp
  scan/prepare_direct.cpp
  scan/prepare_queries.cpp
  scan/prepare_references.cpp
  scan/refine.cpp
  scan/round.cpp
  scan/tighten.cpp
  select/finish.cpp
  select/merge.cpp
  select/report.cpp
  select/within.cpp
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
set_source_files_properties(scan/filters/direct/direct_filter.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")

add_subdirectory(scan/filters/cpu)
if(KITH_TENSOR_CORES)
  add_subdirectory(scan/filters/cuda)
endif()
add_subdirectory(distributed)
add_subdirectory(learn)
if(KITH_BUILD_PROGRAM)
  add_subdirectory(io)
  add_subdirectory(app)
endif()
