// Takes the place of the other files here in a build without HDF5.

#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/output/encoding.hpp"

namespace kith::io {
namespace {

[[noreturn]] void refuse(std::string const& path) {
  fail(path, "this build of Kith has no HDF5. Install it (libhdf5-dev, or a module) and build "
             "again, or use .npy.");
}

} // namespace

std::unique_ptr<Reader> open_hdf5(InputFile const& file, std::string const& /*dataset*/,
                                  ReadOptions const& /*options*/) {
  refuse(file.path());
}

std::vector<std::int64_t> start_hdf5(OutputFile& file, std::vector<Dataset> const& /*datasets*/,
                                     ResultShape const& /*shape*/) {
  refuse(file.name());
}

} // namespace kith::io
