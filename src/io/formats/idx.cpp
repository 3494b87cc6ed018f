// MNIST's idx, all big-endian: two zero bytes, a type, a rank, the extents as uint32, the values.

#include "io/basics.hpp"
#include "io/binary/records.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"

#include <map>

namespace kith::io {

std::unique_ptr<Reader> open_idx(Input const& file, ReadOptions const& options) {
  std::map<char, StoredType> const types{
      {0x08, {StoredType::natural, 1, true}}, {0x09, {StoredType::integer, 1, true}},
      {0x0b, {StoredType::integer, 2, true}}, {0x0c, {StoredType::integer, 4, true}},
      {0x0d, {StoredType::real, 4, true}},    {0x0e, {StoredType::real, 8, true}}};
  std::string const magic = file->read(0, 4);
  auto const type = types.find(magic[2]);
  std::int64_t const rank = load<std::uint8_t>(&magic[3]);
  if (magic[0] != 0 || magic[1] != 0 || type == types.end() || rank == 0) {
    fail(file->path(), "this is not an idx file.{}",
         starts_with(magic, "\x1f\x8b") ? " It is compressed: add .gz to its name." : "");
  }
  if (rank == 1 && !options.labels_for) {
    fail(file->path(), "this idx file is 1-D, so it holds labels. Name the file of images.");
  }

  std::string const extents = file->read(4, 4 * rank);
  auto const extent = [&](std::int64_t i) {
    return load<std::uint32_t>(extents.data() + 4 * i, true);
  };
  std::int64_t columns = 1; // An image becomes one row.
  for (std::int64_t i = 1; i < rank; ++i) {
    columns = saturated_product(columns, extent(i));
  }
  Records records = array_records(file->path(), extent(0), columns, type->second);
  store_in(records, file, 4 + 4 * rank, options.rows);
  return read_records(std::move(records), options);
}

} // namespace kith::io
