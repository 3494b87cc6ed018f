#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

struct Avx512Vnni : X86Vectors<Avx512Vnni> {
  static constexpr int queries = 6;
  static constexpr int references = 64;

  /// The query's codes are unsigned. GCC 12 would copy the sums around the intrinsic.
  static Ints dot(Ints sums, Ints query, Ints reference) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(query), "v"(reference));
    return sums;
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<Avx512Vnni>(task).run(work);
}

} // namespace

constexpr Int8Kernel avx512_vnni_kernel{run, Avx512Vnni::queries};

} // namespace kith::cpu
