#include "io/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>

namespace kith::io {

void run_tasks(std::int64_t count, [[maybe_unused]] bool parallel,
               std::function<void(std::int64_t)> const& task) {
  std::atomic<std::int64_t> first_failed{count};
  std::exception_ptr failure;
  std::mutex mutex;
  // OpenMP rather than std::thread: it keeps to the cores and the binding that the search has.
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic) if (parallel && count > 1)
#endif
  for (std::int64_t i = 0; i < count; ++i) {
    try {
      if (i < first_failed) {
        task(i);
      }
    } catch (...) {
      std::lock_guard<std::mutex> const lock(mutex);
      if (i < first_failed) {
        first_failed = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

} // namespace kith::io
