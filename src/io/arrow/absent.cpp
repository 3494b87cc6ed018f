// Takes the place of the files here that need Arrow's library, in a build without it.

#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/output/encoding.hpp"

namespace kith::io {
namespace {

[[noreturn]] void refuse(std::string const& path) {
  fail(path, "this build of Kith has no Parquet or Arrow. Build it with Apache Arrow, as "
             "docs/building.md says, or use .npy.");
}

} // namespace

std::unique_ptr<Reader> open_arrow(Format /*format*/, InputFile& file,
                                   ReadOptions const& /*options*/) {
  refuse(file.path());
}

Section start_parquet(OutputFile& file, Content /*content*/, ResultShape const& /*shape*/,
                      Ending& /*ending*/) {
  refuse(file.name());
}

} // namespace kith::io
