// Big-ANN's .fbin, .f16bin, .u8bin and .i8bin: the numbers of rows and columns as uint32, then the
// rows.

#include "io/basics.hpp"
#include "io/binary/records.hpp"
#include "io/formats/formats.hpp"

namespace kith::io {

std::unique_ptr<Reader> open_bin(Input const& file, StoredType type, ReadOptions const& options) {
  std::string const header = file->read(0, 8);
  Records records = array_records(file->path(), load<std::uint32_t>(header.data()),
                                  load<std::uint32_t>(header.data() + 4), type);
  store_in(records, file, length_of(header), options.rows);
  return read_records(std::move(records), options);
}

} // namespace kith::io
