#pragma once

#include <cstdint>

/// Input past these limits is refused. docs/formats.md states them.
namespace kith::io::limits {

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;

constexpr std::int64_t columns = std::int64_t{1} << 20;
constexpr std::int64_t line_bytes = 64 * mebibyte;
constexpr std::int64_t header_bytes = mebibyte;
/// The list of the arrays in a .npz or safetensors file.
constexpr std::int64_t directory_bytes = 16 * mebibyte;
/// Every rank inflates all of a gzip file, which is too slow beyond this size.
constexpr std::int64_t gzip_bytes = 16384 * mebibyte;

/// Whether compressed data grows more than real data does. Small data may grow as it likes.
constexpr bool expands_too_far(std::int64_t stored_bytes, std::int64_t expanded_bytes) {
  return expanded_bytes > 256 * mebibyte && expanded_bytes / 500 > stored_bytes;
}

} // namespace kith::io::limits
