#pragma once

// The int8 kernel, for any instruction set: multiply a patch, scale, test, emit.
//
// `Isa` gives the vector types Ints and Floats, a patch's size in `queries` and `references`,
// `above(scores, score threshold)` as a bit mask, and `multiply`. It must be local to its file, so
// that the linker cannot swap code for one instruction set with that for another.

#include "filters/cpu/int8_epilogue.hpp"

#include <cstddef>

namespace kith::cpu {

template <class Isa>
class Int8Scan {
public:
  using Ints = typename Isa::Ints;
  using Floats = typename Isa::Floats;
  static constexpr int width = sizeof(Ints) / 4;
  static constexpr int vectors = Isa::references / width;
  using Products = Ints[Isa::queries][vectors];

  explicit Int8Scan(FilterTask const& task)
      : words(task.depth), strip_bytes(std::ptrdiff_t{words + extra_words} * strip_rows * 4),
        query_bytes((std::ptrdiff_t{words} * 4 + 2 * line_bytes - 1) / line_bytes * line_bytes),
        task_(task) {}

  void run(Int8Work const& work) const {
    task_.groups > 0 ? run_with<Int8Sampler<Isa>>(work) : run_with<Int8Emitter<Isa>>(work);
  }

  template <class Epilogue>
  __attribute__((noinline)) void run_with(Int8Work const& work) const {
    Epilogue epilogue(task_, work);
    alignas(64) Products products[2];
    int const patches = (work.end_query - work.first_query + Isa::queries - 1) / Isa::queries;
    int const lines_ahead = Isa::references / strip_rows * (words + extra_words) / patches + 1;
    for (std::int64_t position = std::int64_t{work.first_tile} * tile_rows;
         position < std::int64_t{work.end_tile} * tile_rows; position += Isa::references) {
      char const* const references =
          static_cast<char const*>(task_.references) + position / strip_rows * strip_bytes;
      // Each patch asks for its part of the lines of the next references, which then come from
      // memory in time.
      char const* ahead = references + Isa::references / strip_rows * strip_bytes;
      char const* const end = ahead + (ahead - references);
      // A patch is tested after the next has been started, so that AMX works meanwhile.
      for (int patch = 0; patch <= patches; ++patch) {
        for (int line = 0; line < lines_ahead && ahead < end; ++line, ahead += line_bytes) {
          __builtin_prefetch(ahead, 0, 2);
        }
        int const query = work.first_query + patch * Isa::queries;
        if (patch < patches) {
          Isa::multiply(*this, query_at(query), references, products[patch % 2]);
        }
        if (patch > 0) {
          test(products[1 - patch % 2], references, query - Isa::queries,
               query < work.end_query ? query : work.end_query, position, epilogue);
        }
      }
    }
    epilogue.finish();
  }

  /// `multiply` for instruction sets that add four products to each lane, by `Isa::dot`.
  void multiply_in_registers(char const* queries, char const* references,
                             Products& products) const {
    Products sums;
#pragma GCC unroll 32
    for (int i = 0; i < Isa::queries * vectors; ++i) {
      sums[i / vectors][i % vectors] =
          word_of<Ints>(references, i % vectors, words + correction_word);
    }
    for (int word = 0; word < words; ++word) {
#pragma GCC unroll 32
      for (int i = 0; i < Isa::queries * vectors; ++i) {
        auto const codes = load<std::int32_t>(queries + i / vectors * query_bytes + word * 4L);
        Ints& sum = sums[i / vectors][i % vectors];
        sum = Isa::dot(sum, Ints{} + codes, word_of<Ints>(references, i % vectors, word));
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < Isa::queries * vectors; ++i) {
      products[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
    }
  }

  int words;
  std::ptrdiff_t strip_bytes;
  std::ptrdiff_t query_bytes;

private:
  template <class T>
  static T load(char const* from) {
    T value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }

  char const* query_at(int query) const {
    return static_cast<char const*>(task_.queries) + query * query_bytes;
  }

  /// One word of each reference in a vector.
  template <class Vector>
  Vector word_of(char const* references, int vector, std::ptrdiff_t word) const {
    int const row = vector * width;
    return load<Vector>(references + row / strip_rows * strip_bytes +
                        (word * strip_rows + row % strip_rows) * 4);
  }

  template <class Epilogue>
  void test(Products const& products, char const* references, int first_query, int end_query,
            std::int64_t position, Epilogue& epilogue) const {
    Floats scales[vectors];
    Floats biases[vectors];
    for (int v = 0; v < vectors; ++v) {
      scales[v] = word_of<Floats>(references, v, words + scale_word);
      biases[v] = word_of<Floats>(references, v, words + bias_word);
    }
    char const* const queries = query_at(first_query);
    for (int i = 0; i < end_query - first_query; ++i) {
      auto const scale = load<float>(queries + (i + 1) * query_bytes - line_bytes);
      Floats scores[vectors];
      for (int v = 0; v < vectors; ++v) {
        scores[v] = __builtin_convertvector(products[i][v], Floats) * scales[v] * scale + biases[v];
      }
      epilogue.take(scores, first_query + i, position);
    }
  }

  FilterTask task_;
};

} // namespace kith::cpu
