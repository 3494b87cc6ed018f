#pragma once

// What the runtime needs of each Kokkos back end and version.

#include "backend/runtime.hpp"

#include <kith/error.hpp>
#include <kith/points.hpp>

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <thread>

namespace kith::python {

#if defined(KOKKOS_ENABLE_CUDA)

inline constexpr DeviceType built_for = DeviceType::cuda;
inline constexpr auto count_gpus = &cudaGetDeviceCount;
inline constexpr auto get_gpu = &cudaGetDevice;
inline constexpr auto set_gpu = &cudaSetDevice;

inline void describe_gpu(Backend& backend) {
  auto const stream = reinterpret_cast<std::uintptr_t>(ExecutionSpace().cuda_stream());
  backend.stream = stream == 0 ? 1 : stream; // DLPack's number for the legacy default stream.
  backend.device.id = ExecutionSpace().cuda_device();
}

#elif defined(KOKKOS_ENABLE_HIP)

inline constexpr DeviceType built_for = DeviceType::rocm;
inline constexpr auto count_gpus = &hipGetDeviceCount;
inline constexpr auto get_gpu = &hipGetDevice;
inline constexpr auto set_gpu = &hipSetDevice;

inline void describe_gpu(Backend& backend) {
  backend.stream = reinterpret_cast<std::uintptr_t>(ExecutionSpace().hip_stream());
  backend.device.id = ExecutionSpace().hip_device();
}

#else

inline constexpr DeviceType built_for = DeviceType::cpu;

#endif

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)

/// Makes Kokkos's GPU the thread's current one, and then gives the caller's libraries theirs back.
class ThreadScope {
public:
  explicit ThreadScope(int wanted_gpu) {
    int count = 0;
    if (count_gpus(&count) != 0 || count == 0 || get_gpu(&before_) != 0) {
      throw Error("this build of Kith needs a GPU, and cannot use one here. Run it on a node with "
                  "a GPU, or install a CPU build.");
    }
    if (wanted_gpu >= count) { // Kokkos would abort.
      throw Error("there is no GPU " + std::to_string(wanted_gpu) + " among the " +
                  std::to_string(count) + " that are visible. They are numbered from 0.");
    }
  }
  ThreadScope(ThreadScope const&) = delete;
  ThreadScope& operator=(ThreadScope const&) = delete;
  ~ThreadScope() {
    if (entered_ != before_) {
      static_cast<void>(set_gpu(before_));
    }
  }

  void enter(Backend const& backend) {
    entered_ = backend.device.id;
    static_cast<void>(set_gpu(entered_));
  }

private:
  int before_ = 0;
  int entered_ = 0;
};

#else

inline void describe_gpu(Backend&) {}

/// Before 3.7, Kokkos keeps its OpenMP state in variables local to the thread that started it, and
/// refuses any other. Since threads take turns here, each is given that state. A thread that owned
/// Kokkos would do too, but waking it costs more than a small search.
class ThreadScope {
public:
  explicit ThreadScope(int /*wanted_gpu*/) {}

  void enter(Backend const& backend) {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 30700
    static auto* const instance = Kokkos::Impl::t_openmp_instance;
    if (Kokkos::Impl::t_openmp_instance == nullptr) {
#pragma omp parallel num_threads(backend.concurrency)
      Kokkos::Impl::t_openmp_hardware_id = omp_get_thread_num();
      Kokkos::Impl::t_openmp_instance = instance;
    }
#endif
    static_cast<void>(backend);
  }
};

#endif

#if defined(KOKKOS_ENABLE_OPENMP) && defined(__GNUC__) && !defined(__clang__) &&                   \
    !defined(KOKKOS_ENABLE_CUDA)

/// As it was when this module was loaded: see _spinning.py.
inline bool const spin_is_set =
    std::getenv("OMP_WAIT_POLICY") != nullptr || std::getenv("GOMP_SPINCOUNT") != nullptr;

/// Once it is loaded, GNU OpenMP shortens its spin only if it has more threads than there are
/// cores. A team that sleeps for ever makes that so, where Kith has a thread on each.
inline void shorten_spin(Backend const& backend) {
  if (spin_is_set || backend.concurrency < 2 || backend.concurrency != omp_get_num_procs()) {
    return;
  }
  std::thread([] {
#pragma omp parallel num_threads(2)
    for (;;) {
      pause();
    }
  }).detach();
}

#else

inline void shorten_spin(Backend const&) {}

#endif

inline Backend start_kokkos(int gpu) {
#if KOKKOS_VERSION < 30700
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  settings.device_id = gpu;
#else
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (gpu >= 0) {
    settings.set_device_id(gpu);
  }
#endif
  Kokkos::initialize(settings);
  Backend backend{ExecutionSpace::name(), {built_for, 0}, 0, ExecutionSpace().concurrency()};
  describe_gpu(backend);
  shorten_spin(backend);
  return backend;
}

} // namespace kith::python
