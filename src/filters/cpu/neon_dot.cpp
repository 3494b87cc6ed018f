#include "filters/cpu/int8_scan.hpp"

#ifdef __aarch64__

#include <arm_neon.h>

namespace kith::cpu {
namespace {

struct NeonDot {
  using Ints = int32x4_t;
  using Floats = float32x4_t;
  static constexpr int queries = 6;
  static constexpr int references = 16;

  static Ints dot(Ints sums, Ints query, Ints reference) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(query), vreinterpretq_s8_s32(reference));
  }
  static Floats larger(Floats a, Floats b) { return vmaxq_f32(a, b); }
  static unsigned above(Floats scores, float score_threshold) {
    return vaddvq_u32(vcgtq_f32(scores, vdupq_n_f32(score_threshold)) & uint32x4_t{1, 2, 4, 8});
  }
  template <class Scan>
  static void multiply(Scan const& scan, char const* query, char const* reference,
                       typename Scan::Products& products) {
    scan.multiply_in_registers(query, reference, products);
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<NeonDot>(task).run(work);
}

} // namespace

constexpr Int8Kernel neon_dot_kernel{run, NeonDot::queries};

} // namespace kith::cpu

#endif
