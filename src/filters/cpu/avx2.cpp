#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

struct Avx2 : X86Vectors<Avx2> {
  static constexpr int queries = 4;
  static constexpr int references = 16;

  /// Pairs of products saturate at 16 bits. With query codes of 7 bits they stay below that.
  static Ints dot(Ints sums, Ints query, Ints reference) {
    return sums + reinterpret_cast<Ints>(_mm256_madd_epi16(
                      _mm256_maddubs_epi16(raw(query), raw(reference)), _mm256_set1_epi16(1)));
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<Avx2>(task).run(work);
}

} // namespace

constexpr Int8Kernel avx2_kernel{run, Avx2::queries};

} // namespace kith::cpu
