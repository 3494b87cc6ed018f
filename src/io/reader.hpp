#pragma once

#include <kith/element.hpp>

#include <cstdint>
#include <memory>
#include <string>

namespace kith::io {

/// The rows of a file of points. Every failure is a kith::Error that names the file.
class Reader {
public:
  virtual ~Reader() = default;

  virtual std::int64_t rows() const = 0;
  virtual std::int64_t columns() const = 0;
  /// The type that read() delivers. Wider integers are converted without loss, or refused.
  virtual ElementType type() const = 0;
  /// Whether the file itself holds float64, which makes the distances float64.
  virtual bool holds_float64() const = 0;

  /// Copies `count` rows, from row `first` on, to `out` as contiguous rows of type().
  virtual void read(std::int64_t first, std::int64_t count, void* out) = 0;
};

/// Opens a file by its extension, and checks its header against its size.
std::unique_ptr<Reader> open_reader(std::string const& path);

} // namespace kith::io
