#pragma once

#include "filters/cpu/int8_scan.hpp"

#include <immintrin.h>

namespace kith::cpu {

/// The widest vectors of the instruction set that the including file is compiled for.
template <class Isa>
struct X86Vectors {
#ifdef __AVX512F__
  using Ints = std::int32_t __attribute__((vector_size(64)));
  using Floats = float __attribute__((vector_size(64)));
  static __m512i raw(Ints values) {
    return reinterpret_cast<__m512i>(values);
  }
  static Floats larger(Floats a, Floats b) {
    return _mm512_maskz_max_ps(0xffff, a, b);
  }
  static unsigned above(Floats scores, float score_threshold) {
    return _mm512_cmp_ps_mask(scores, _mm512_set1_ps(score_threshold), _CMP_GT_OQ);
  }
#else
  using Ints = std::int32_t __attribute__((vector_size(32)));
  using Floats = float __attribute__((vector_size(32)));
  static __m256i raw(Ints values) {
    return reinterpret_cast<__m256i>(values);
  }
  static Floats larger(Floats a, Floats b) {
    return _mm256_max_ps(a, b);
  }
  static unsigned above(Floats scores, float score_threshold) {
    return static_cast<unsigned>(
        _mm256_movemask_ps(_mm256_cmp_ps(scores, _mm256_set1_ps(score_threshold), _CMP_GT_OQ)));
  }
#endif

  template <class Scan>
  static void multiply(Scan const& scan, char const* queries, char const* references,
                       typename Scan::Products& products) {
    scan.multiply_in_registers(queries, references, products);
  }
};

} // namespace kith::cpu
