// Results as .npy, .ivecs, .fvecs and .ibin.

#include "base/narrow.hpp"
#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/output/encoding.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace kith::io {
namespace {

void reserve_rows(OutputFile& file, std::int64_t header_bytes, Section const& section,
                  ResultShape const& shape) {
  file.reserve(header_bytes + shape.queries * section.row_bytes);
}

/// Rows of k four-byte values, each after its length as an int32 if they are `counted`.
template <class Function>
Section narrow_section(std::int64_t k, bool counted, Function const& value_at) {
  std::int64_t const lead = counted ? 4 : 0;
  std::int64_t const row_bytes = lead + 4 * k;
  return {0, row_bytes, [=, length = narrow<std::int32_t>(k)](ResultRows const& rows) {
            std::string bytes(to_size(rows.count * row_bytes), '\0');
            for (std::int64_t i = 0; i < rows.count; ++i) {
              char* const row = bytes.data() + i * row_bytes;
              std::memcpy(row, &length, to_size(lead));
              for (std::int64_t j = 0; j < k; ++j) {
                auto const value = value_at(rows, i * k + j);
                std::memcpy(row + lead + 4 * j, &value, 4);
              }
            }
            return bytes;
          }};
}

/// output_format() has checked their range. Padding has all bits set.
Section narrow_indices(ResultShape const& shape, bool counted) {
  return narrow_section(shape.k, counted, [](ResultRows const& rows, std::int64_t i) {
    return rows.indices[i] < 0 ? UINT32_MAX : narrow<std::uint32_t>(rows.indices[i]);
  });
}

Section narrow_distances(std::string const& name, ResultShape const& shape, bool counted) {
  if (shape.distance_type == ElementType::float32) {
    return narrow_section(shape.k, counted, [](ResultRows const& rows, std::int64_t i) {
      return static_cast<float const*>(rows.distances)[i];
    });
  }
  return narrow_section(shape.k, counted, [name](ResultRows const& rows, std::int64_t i) {
    double const distance = static_cast<double const*>(rows.distances)[i];
    auto const rounded = static_cast<float>(distance);
    if (std::isinf(rounded) != std::isinf(distance) || (rounded == 0) != (distance == 0)) {
      fail(name, "the distance {} is beyond the float32 of this format. Write .npy.", distance);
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

Section shifts_section(std::int64_t offset, std::int64_t row_bytes) {
  return {offset, row_bytes, [row_bytes](ResultRows const& rows) {
            std::vector<std::int64_t> const wide(rows.shifts,
                                                 rows.shifts + rows.count * row_bytes / 8);
            auto const* const bytes = reinterpret_cast<char const*>(wide.data());
            return std::string(bytes, bytes + 8 * wide.size());
          }};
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

std::string npy_header(Dataset const& array) {
  std::string const header = fmt::format(
      "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},{}), }}", array.type ? 'f' : 'i',
      array.element_bytes(), array.extents[0],
      array.extents.size() > 1
          ? fmt::format(" {}", fmt::join(array.extents.begin() + 1, array.extents.end(), ", "))
          : "");
  // Version 1.0 and 118 (0x76) bytes of text, which start the array at a multiple of 64.
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", header);
}

Section start_npy(OutputFile& file, Content content, ResultShape const& shape) {
  std::string const header = npy_header(dataset_of(content, shape));
  file.start_with(header);
  Section section = raw_section(content, shape);
  reserve_rows(file, length_of(header), section, shape);
  return section;
}

Section start_vecs(OutputFile& file, Content content, ResultShape const& shape) {
  Section section = content == Content::indices ? narrow_indices(shape, true)
                                                : narrow_distances(file.name(), shape, true);
  reserve_rows(file, 0, section, shape);
  return section;
}

std::vector<Section> start_ground_truth(OutputFile& file, ResultShape const& shape) {
  std::uint32_t const header[] = {narrow<std::uint32_t>(shape.queries),
                                  narrow<std::uint32_t>(shape.k)};
  file.start_with({reinterpret_cast<char const*>(header), sizeof header});
  std::vector sections{narrow_indices(shape, false), narrow_distances(file.name(), shape, false)};
  sections[1].offset = shape.queries * sections[0].row_bytes;
  reserve_rows(file, file.header_bytes() + sections[1].offset, sections[1], shape);
  return sections;
}

} // namespace kith::io
