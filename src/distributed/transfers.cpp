#include "distributed/transfers.hpp"

#include "base/kokkos_compat.hpp"
#include "base/narrow.hpp"
#include "base/partition.hpp"
#include "distributed/gpu_aware.hpp"

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <array>
#include <cstdlib>
#include <string_view>

namespace kith {

Transfers::~Transfers() {
  for (MPI_Request& request : requests_) {
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

template <class Byte, class Post>
void Transfers::split(Post post, int peer, Byte* data, std::int64_t bytes) {
  constexpr int tag = 0;
  for (std::int64_t step = 0; step < divide_up(bytes, longest_); ++step) {
    Range const message = Range{0, bytes}.part(step, longest_);
    check_mpi(post(data + message.first, narrow<int>(message.count), MPI_BYTE, peer, tag, comm_,
                   &requests_.emplace_back(MPI_REQUEST_NULL)));
  }
}

void Transfers::send(int peer, char const* data, std::int64_t bytes) {
  split(MPI_Isend, peer, data, bytes);
}

void Transfers::receive(int peer, char* data, std::int64_t bytes) {
  split(MPI_Irecv, peer, data, bytes);
}

void Transfers::wait() {
  for (MPI_Request& request : requests_) {
    check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  requests_.clear();
}

bool mpi_takes_gpu_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT && defined(__CUDACC__)
  return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT && defined(__HIPCC__)
  return MPIX_Query_rocm_support() == 1;
#elif defined(CRAY_MPICH_VERSION)
  char const* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string_view(enabled) == "1";
#else
  return false;
#endif
}

bool stages_messages(Communicator const& comm, std::optional<bool> gpu_aware_mpi) {
#if defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC) || defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC)
  constexpr bool pooled_memory = true;
#else
  constexpr bool pooled_memory = false;
#endif
  if (!on_gpu || comm.all(gpu_aware_mpi.has_value())) {
    return !comm.all(gpu_aware_mpi.value_or(true));
  }
  GpuSetting setting{mpi_takes_gpu_memory(), pooled_memory};
  decltype(Gpu::identity) own{};
  comm.together([&] {
    setting.visible = visible_gpus();
    own = current_gpu();
  });
  setting.used_on_node = comm.node().gathered(own);
  return !comm.all(gpu_aware_mpi.value_or(can_send_gpu_memory(setting)));
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length));
  std::string_view const version = text.data();
  return std::string(version.substr(0, version.find_first_of(",\n")));
}

} // namespace kith
