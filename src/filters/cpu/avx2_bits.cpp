#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

struct Avx2Bits : X86Vectors<Avx2Bits> {
  static constexpr int queries = 3;
  static constexpr int references = 16;

  /// Looks up the count of each half of a byte, and adds the eight of a word.
  static Ints dot(Ints sums, Ints query, Ints reference) {
    __m256i const counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    auto const count = [&](Ints of_query, Ints of_reference) {
      return reinterpret_cast<Ints>(
          _mm256_shuffle_epi8(counts, raw((of_query & 0x0f0f0f0f) & of_reference)));
    };
    Ints const bytes = count(query, reference) + count(query >> 4, reference >> 4);
    return sums + reinterpret_cast<Ints>(_mm256_madd_epi16(
                      _mm256_maddubs_epi16(raw(bytes), _mm256_set1_epi8(1)), _mm256_set1_epi16(1)));
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<Avx2Bits>(task).run(work);
}

} // namespace

constexpr Int8Kernel avx2_bits_kernel{run, Avx2Bits::queries};

} // namespace kith::cpu
