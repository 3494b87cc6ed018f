#include "filters/cpu/x86_vectors.hpp"

namespace kith::cpu {
namespace {

struct Avx512Bits : X86Vectors<Avx512Bits> {
  static constexpr int queries = 4;
  static constexpr int references = 64;

  static Ints dot(Ints sums, Ints query, Ints reference) {
    return sums + reinterpret_cast<Ints>(_mm512_popcnt_epi32(raw(query & reference)));
  }
};

void run(FilterTask const& task, Int8Work const& work) {
  Int8Scan<Avx512Bits>(task).run(work);
}

} // namespace

constexpr Int8Kernel avx512_bits_kernel{run, Avx512Bits::queries};

} // namespace kith::cpu
