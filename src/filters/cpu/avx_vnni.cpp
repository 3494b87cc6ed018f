#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

struct AvxVnni : X86Vectors<AvxVnni> {
  static constexpr int queries = 6;
  static constexpr int references = 16;

  /// The query's codes are unsigned. GCC 12 would copy the sums around the intrinsic.
  static Ints dot(Ints sums, Ints query, Ints reference) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(query), "x"(reference));
    return sums;
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<AvxVnni>(task).run(work);
}

} // namespace

constexpr Int8Kernel avx_vnni_kernel{run, AvxVnni::queries};

} // namespace kith::cpu
