#pragma once

#include <kith/element.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kith::benchmark {

/// The rows of a file, in the type that it stores.
struct FilePoints {
  ElementType type = ElementType::float32;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<char> bytes;
};

/// Reads a file in any format that the program reads.
FilePoints read_points(std::string const& path);

} // namespace kith::benchmark
