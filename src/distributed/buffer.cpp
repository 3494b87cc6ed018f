#include "distributed/buffer.hpp"

#include "base/narrow.hpp"
#include "distributed/gpu_aware.hpp"

namespace kith {
namespace {

#if defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC) || defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC)
constexpr bool pooled_memory = true;
#else
constexpr bool pooled_memory = false;
#endif

template <class To, class From>
void copy_bytes(ExecutionSpace const& space, To const& to, From const& from, Range bytes) {
  if (to.data() != nullptr && from.data() != nullptr && bytes.count > 0) {
    std::pair const span{narrow<std::size_t>(bytes.first), narrow<std::size_t>(bytes.end())};
    Kokkos::deep_copy(space, Kokkos::subview(to, span), Kokkos::subview(from, span));
  }
  space.fence();
}

} // namespace

Buffer::Buffer(std::string const& label, std::int64_t rows, std::int64_t row_bytes, bool staged)
    : row_bytes_(row_bytes) {
  auto const bytes = narrow<std::size_t>(rows * row_bytes);
  device_ = decltype(device_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), bytes);
  if (staged && bytes > 0) {
    host_ =
        decltype(host_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, label + "_host"), bytes);
  }
}

void Buffer::publish(ExecutionSpace const& space, Range rows) const {
  copy_bytes(space, host_, device_, {rows.first * row_bytes_, rows.count * row_bytes_});
}

void Buffer::absorb(ExecutionSpace const& space, Range rows) const {
  copy_bytes(space, device_, host_, {rows.first * row_bytes_, rows.count * row_bytes_});
}

Points Buffer::points(ElementType type, std::int64_t rows) const {
  Points points(device(), type, rows, row_bytes_ / point_bytes(type, 1));
  points.on_device = true;
  return points;
}

bool stages_messages(Communicator const& comm, std::optional<bool> gpu_aware_mpi) {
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

} // namespace kith
