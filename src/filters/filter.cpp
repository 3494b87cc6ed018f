#include "filters/filter.hpp"

#include "filters/cpu/int8_filter.hpp"
#include "filters/direct/direct_filter.hpp"
#include "filters/portable/gemm_filter.hpp"

#ifdef KITH_TENSOR_CORES
#include "filters/cuda/tensor_filters.hpp"
#endif

#include <kith/error.hpp>

namespace kith {
namespace {

bool is_available(Filter filter) {
#ifdef KITH_TENSOR_CORES
  // Code for sm_90a runs on no other generation.
  int const generation = cuda::generation(ExecutionSpace().cuda_device());
#else
  int const generation = 0;
#endif
  switch (filter) {
  case Filter::automatic:
  case Filter::portable:
  case Filter::direct:
  case Filter::none:
    return true;
  case Filter::wgmma:
  case Filter::wgmma_int8:
    return generation == 9;
  case Filter::mma:
  case Filter::mma_int8:
    return generation >= 8;
  default:
    return cpu::find_int8_filter(filter) != nullptr;
  }
}

} // namespace

Filter resolve_filter(Filter wanted, Definition definition) {
  if (!is_available(wanted)) {
    throw Error("the " + std::string(name_of(wanted)) +
                " filter is not available in this build or on this device. Use the automatic one.");
  }
  if (form_of(definition) == Form::direct) {
    return wanted == Filter::none ? wanted : Filter::direct;
  }
  if (wanted == Filter::direct) {
    throw Error("the direct filter is for metrics with no product form. Use the automatic one.");
  }
  if (wanted != Filter::automatic) {
    return wanted;
  }
  if (!cpu::int8_filters().empty()) {
    return cpu::int8_filters().front().filter;
  }
  return is_available(Filter::wgmma) ? Filter::wgmma
         : is_available(Filter::mma) ? Filter::mma
                                     : Filter::portable;
}

Format format_of(Filter filter, Definition definition, ExecutionSpace const* space) {
  if (filter == Filter::portable) {
    return Format::float32(space != nullptr ? gemm_input_bits(*space) : 24);
  }
  if (is_tensor_int8(filter)) {
    return Format::int8(0);
  }
  if (auto const* const int8 = cpu::find_int8_filter(filter)) {
    return Format::int8(int8->kernel.query_offset);
  }
  return visit(definition, [](auto metric) {
    if constexpr (decltype(metric)::form == Form::direct) {
      return Format::direct(metric.words_per_pack);
    } else {
      return Format::fp16();
    }
  });
}

std::int64_t filter_scratch_bytes(Filter filter, std::int64_t queries, std::int64_t references,
                                  std::int64_t most) {
  return filter == Filter::portable ? gemm_scratch_bytes(queries, references, most) : 0;
}

int run_filter(ExecutionSpace const& space, Filter filter, FilterTask const& task,
               Bounds const& bounds, FilterScratch const& scratch) {
  if (filter == Filter::direct) {
    run_direct_filter(space, task, bounds);
    return 0;
  }
  if (auto const* const int8 = cpu::find_int8_filter(filter)) {
    return cpu::run_int8_filter(space, *int8, task);
  }
#ifdef KITH_TENSOR_CORES
  if (filter != Filter::portable) {
    auto const run = filter == Filter::wgmma || filter == Filter::wgmma_int8
                         ? cuda::run_wgmma_filter
                         : cuda::run_mma_filter;
    return run(space.cuda_device(), space.cuda_stream(), task, is_tensor_int8(filter));
  }
#endif
  return run_gemm_filter(space, task, scratch);
}

} // namespace kith
