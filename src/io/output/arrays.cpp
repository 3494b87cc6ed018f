// Results as .npy, .ivecs and .fvecs.

#include "base/narrow.hpp"
#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/output/encoding.hpp"

#include <cmath>
#include <cstring>

namespace kith::io {
namespace {

void reserve_rows(OutputFile& file, std::int64_t header_bytes, Section const& section,
                  ResultShape const& shape) {
  file.reserve(header_bytes + shape.queries * section.row_bytes);
}

/// Rows of an int32 length, then k four-byte values.
template <class Function>
Section vecs_section(std::int64_t k, Function const& value_at) {
  std::int64_t const row_bytes = 4 * (1 + k);
  return {0, row_bytes, [=, length = narrow<std::int32_t>(k)](ResultRows const& rows) {
            std::string bytes(to_size(rows.count * row_bytes), '\0');
            for (std::int64_t i = 0; i < rows.count; ++i) {
              char* const row = bytes.data() + i * row_bytes;
              std::memcpy(row, &length, 4);
              for (std::int64_t j = 0; j < k; ++j) {
                auto const value = value_at(rows, i * k + j);
                std::memcpy(row + 4 * (1 + j), &value, 4);
              }
            }
            return bytes;
          }};
}

Section ivecs_section(ResultShape const& shape) {
  return vecs_section(shape.k, [](ResultRows const& rows, std::int64_t i) {
    return narrow<std::int32_t>(rows.indices[i]);
  });
}

Section fvecs_section(std::string const& name, ResultShape const& shape) {
  if (shape.distance_type == ElementType::float32) {
    return vecs_section(shape.k, [](ResultRows const& rows, std::int64_t i) {
      return static_cast<float const*>(rows.distances)[i];
    });
  }
  return vecs_section(shape.k, [name](ResultRows const& rows, std::int64_t i) {
    double const distance = static_cast<double const*>(rows.distances)[i];
    auto const rounded = static_cast<float>(distance);
    if (std::isinf(rounded) != std::isinf(distance) || (rounded == 0) != (distance == 0)) {
      fail(name, "the distance {} is beyond the float32 of .fvecs. Write .npy.", distance);
    }
    return rounded;
  });
}

} // namespace

Dataset dataset_of(Content content, ResultShape const& shape) {
  std::vector<std::int64_t> const extents =
      shape.neighbours ? std::vector{*shape.neighbours} : std::vector{shape.queries, shape.k};
  switch (content) {
  case Content::indices:
    return {"neighbors", extents, std::nullopt};
  case Content::distances:
    return {"distances", extents, shape.distance_type};
  case Content::counts:
  case Content::bins:
    return {"counts", {shape.queries}, std::nullopt};
  case Content::classes:
  case Content::clusters:
    return {"labels", {shape.queries}, std::nullopt};
  case Content::values:
    break;
  }
  return {"values", extents, shape.distance_type};
}

Section raw_section(Content content, ResultShape const& shape, std::int64_t offset) {
  Dataset const dataset = dataset_of(content, shape);
  std::int64_t const row_bytes = dataset.row_bytes();
  if (content == Content::classes) {
    return {offset, row_bytes, [values = shape.class_values](ResultRows const& rows) {
              std::string bytes;
              for (std::int64_t row = 0; row < rows.count; ++row) {
                std::int64_t const number = rows.indices[row];
                if (number < 0) {
                  fail(fmt::format("query {}", rows.first + row),
                       "it has no neighbour, and only CSV can leave a label empty. Write .csv.");
                }
                bytes.append(reinterpret_cast<char const*>(&values.at(to_size(number))), 8);
              }
              return bytes;
            }};
  }
  return {offset, row_bytes, [row_bytes, whole = !dataset.type](ResultRows const& rows) {
            auto const* const bytes =
                static_cast<char const*>(whole ? rows.indices : rows.distances);
            return std::string(bytes, bytes + rows.count * row_bytes);
          }};
}

Section start_npy(OutputFile& file, Content content, ResultShape const& shape) {
  Dataset const array = dataset_of(content, shape);
  std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},{}), }}",
                  array.type ? 'f' : 'i', array.element_bytes(), array.extents[0],
                  array.extents.size() > 1 ? fmt::format(" {}", array.extents[1]) : "");
  // Version 1.0 and 118 (0x76) bytes of text, which start the array at a multiple of 64.
  header = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", header);
  file.start_with(header);
  Section section = raw_section(content, shape);
  reserve_rows(file, length_of(header), section, shape);
  return section;
}

Section start_vecs(OutputFile& file, Content content, ResultShape const& shape) {
  Section section =
      content == Content::indices ? ivecs_section(shape) : fvecs_section(file.name(), shape);
  reserve_rows(file, 0, section, shape);
  return section;
}

} // namespace kith::io
