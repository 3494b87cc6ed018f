#include "generate.hpp"

namespace kith::benchmark {
namespace {

/// Two independent uniform numbers, strictly between 0 and 1.
struct Draw {
  float first;
  float second;

  // The finaliser of SplitMix64.
  KOKKOS_INLINE_FUNCTION Draw(std::uint64_t stream, std::int64_t counter) {
    std::uint64_t bits =
        ((stream << 56) + static_cast<std::uint64_t>(counter)) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31;
    first = (static_cast<float>(bits >> 41) + 0.5F) * 0x1p-23F;
    second = (static_cast<float>(bits & 0x7fffffU) + 0.5F) * 0x1p-23F;
  }

  // Box and Muller's transform, and Bailey's counterpart for Student's t.
  KOKKOS_INLINE_FUNCTION float gaussian() const { return sqrtf(-2 * logf(first)) * cosine(); }
  KOKKOS_INLINE_FUNCTION float student() const {
    return sqrtf(3 * fabsf(powf(first, -2.0F / 3) - 1)) * cosine();
  }
  KOKKOS_INLINE_FUNCTION float cosine() const { return cosf(6.2831853F * second); }
};

constexpr std::uint64_t centre_stream = 1;
constexpr std::uint64_t reference_stream = 2;
constexpr std::uint64_t query_stream = 3;

/// For each row, the factor that brings it to the length that `data` gives it.
Kokkos::View<float*, MemorySpace> row_scales(Data data, std::uint64_t stream, std::int64_t rows,
                                             std::int64_t d) {
  Kokkos::View<float*, MemorySpace> scales("Kith::Benchmark::scales",
                                           static_cast<std::size_t>(rows));
  Kokkos::parallel_for(
      "Kith::Benchmark::scale", Range(0, rows), KOKKOS_LAMBDA(std::int64_t row) {
        float squares = 1e-30F;
        for (std::int64_t i = row * d; i < (row + 1) * d; ++i) {
          float const value = Draw(stream, i).gaussian();
          squares += value * value;
        }
        // A Gaussian vector's length is nearly normal, with mean sqrt(d - 1/2) and variance 1/2;
        // z is Tukey's approximation to the normal quantile.
        float const fraction = static_cast<float>(row) / static_cast<float>(rows);
        float const z = 4.91F * (powf(1 - fraction, 0.14F) - powf(fraction, 0.14F));
        float const length = fmaxf(sqrtf(static_cast<float>(d) - 0.5F) + 0.7071F * z, 0);
        scales(row) = (data == Data::sphere ? 1 : length) / sqrtf(squares);
      });
  return scales;
}

/// What a type holds for a generated value. Narrow types saturate, and bytes hold 32 times the
/// value, so that N(0, 1) fills their range.
KOKKOS_INLINE_FUNCTION double fitted(ElementType type, float value) {
  float const level = fminf(fmaxf(rintf(32 * value), -128), 127);
  switch (type) {
  case ElementType::float16:
    return fminf(fmaxf(value, -65504), 65504);
  case ElementType::float64: // Uses every bit, or float32 would hold the data exactly.
    return value * (1 + 0x1p-24 / 3);
  case ElementType::int8:
    return level;
  case ElementType::uint8:
    return level + 128;
  default:
    return value;
  }
}

DevicePoints converted(FilePoints const& file, ElementType type) {
  DevicePoints const stored(file.type, file.rows, file.columns);
  Kokkos::deep_copy(stored.bytes, Kokkos::View<char const*, Kokkos::HostSpace>(file.bytes.data(),
                                                                               file.bytes.size()));
  DevicePoints points(type, file.rows, file.columns);
  Kokkos::parallel_for(
      "Kith::Benchmark::convert", Range(0, file.rows * file.columns),
      KOKKOS_LAMBDA(std::int64_t i) { points.store(i, stored.load(i)); });
  Kokkos::fence();
  return points;
}

} // namespace

DevicePoints generate(Case const& wanted, Role role) {
  bool const queries = role == Role::query;
  if (wanted.data == Data::file) {
    return converted(queries ? *wanted.queries : *wanted.references, wanted.type);
  }
  bool const plain = queries && (wanted.data == Data::sorted || wanted.data == Data::outlier);
  Data const data = plain ? Data::gaussian : wanted.data;
  std::uint64_t const stream = queries ? query_stream : reference_stream;
  std::int64_t const rows = queries ? wanted.shape.m : wanted.shape.n;
  std::int64_t const d = wanted.shape.d;
  bool const scaled = data == Data::sorted || data == Data::sphere;
  auto const scales = row_scales(data, stream, scaled ? rows : 0, d);

  DevicePoints points(wanted.type, rows, d);
  Kokkos::parallel_for(
      "Kith::Benchmark::generate", Range(0, rows * d), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const row = i / d;
        auto const centre = [&](std::int64_t number) {
          return Draw(centre_stream, number * d + i % d).gaussian();
        };
        Draw const draw(stream, i);
        float value = draw.gaussian();
        if (scaled) {
          value *= scales(row);
        } else if (data == Data::uniform) {
          value = draw.first;
        } else if (data == Data::offset) {
          value += 1000;
        } else if (data == Data::classes) {
          value += centre(row * 10 / rows);
        } else if (data == Data::outlier && row == rows / 2) {
          value = 1e20F;
        } else if (data == Data::copies && row % 10 == 3) {
          value = centre(0);
        } else if (data == Data::heavy) {
          value = draw.student();
        } else if (data == Data::clusters) {
          value += 100 * centre(row % 100);
        }
        points.store(i, fitted(points.type, value));
      });
  Kokkos::fence();
  return points;
}

} // namespace kith::benchmark
