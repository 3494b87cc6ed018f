#include "file_points.hpp"

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/reader.hpp"

namespace kith::benchmark {

FilePoints read_points(std::string const& path) {
#ifdef KITH_HAS_FORMATS
  auto const reader = io::open_reader(path);
  FilePoints points{reader->type(), reader->rows(), reader->columns(), {}};
  points.bytes.resize(io::to_size(points.rows * points.columns) * size_of(points.type));
  reader->read(0, points.rows, points.bytes.data());
  return points;
#else
  io::fail(path, "this build reads no files. Configure it with KITH_BUILD_PROGRAM.");
#endif
}

} // namespace kith::benchmark
