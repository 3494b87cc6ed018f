#include "app/cores.hpp"

#include "base/narrow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

namespace kith::app {
namespace {

/// The numbers of the hardware threads that this process may run on.
std::vector<int> allowed_processors() {
  std::vector<int> numbers;
#ifdef _OPENMP
  // Under OMP_PROC_BIND the runtime has already narrowed this thread's mask to its own place.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::size_t const known = numbers.size();
    numbers.resize(known + narrow<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, numbers.data() + known);
  }
#endif
#ifdef __linux__
  cpu_set_t mask;
  if (numbers.empty() && sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int number = 0; number < CPU_SETSIZE; ++number) {
      if (CPU_ISSET(narrow<std::size_t>(number), &mask)) {
        numbers.push_back(number);
      }
    }
  }
#endif
  if (numbers.empty()) {
    numbers.resize(std::max(1U, std::thread::hardware_concurrency()));
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

/// Names the physical core of a hardware thread.
std::string core_of(int processor) {
  std::string siblings = std::to_string(processor);
  std::ifstream(
      fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", processor)) >>
      siblings;
  return siblings;
}

} // namespace

Cores find_cores(Communicator const& node) {
  std::vector<int> const mine = allowed_processors();
  auto const last = node.reduced<std::int64_t>(mine.back(), Reduction::maximum);
  std::vector<std::int64_t> users(narrow<std::size_t>(last + 1));
  for (int const processor : mine) {
    users[narrow<std::size_t>(processor)] = 1;
  }
  node.reduce(users, Reduction::sum);

  double own = 1e-6; // So that three thirds make one.
  for (int const processor : mine) {
    own += 1.0 / static_cast<double>(users[narrow<std::size_t>(processor)]);
  }
  auto const used = std::count_if(users.begin(), users.end(), [](auto ranks) { return ranks > 0; });
  std::string const first_core = core_of(mine.front());
  return {narrow<int>(mine.size()), std::max(1, static_cast<int>(own)),
          narrow<int>(std::max<std::int64_t>(0, std::thread::hardware_concurrency() - used)),
          std::all_of(mine.begin(), mine.end(),
                      [&](int processor) { return core_of(processor) == first_core; })};
}

void use_threads([[maybe_unused]] int count) {
#ifdef _OPENMP
  omp_set_num_threads(count);
#endif
}

} // namespace kith::app
