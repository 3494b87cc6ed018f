// TEXMEX's .fvecs, .ivecs and .bvecs: each row is its length as an int32, then its values.

#include "io/binary/records.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"

namespace kith::io {

std::unique_ptr<Reader> open_vecs(Input const& file, StoredType type, ReadOptions const& options) {
  constexpr std::int64_t lead = sizeof(std::int32_t);
  auto const columns = load<std::int32_t>(file->read(0, lead).data());
  Records records = array_records(file->path(), 0, columns, type, lead);
  records.rows = file->size() / records.row_bytes;
  if (file->size() % records.row_bytes != 0 && options.rows.value_or(INT64_MAX) > records.rows) {
    fail(file->path(), "{} bytes are not a whole number of rows of {} values. {}", file->size(),
         columns, cut_short(records.rows));
  }
  store_in(records, file, 0, options.rows, false);
  records.fetch = [fetch = records.fetch, path = file->path(), row_bytes = records.row_bytes,
                   columns](std::int64_t first, std::int64_t count, char* out) {
    fetch(first, count, out);
    for (std::int64_t i = 0; i < count; ++i) {
      if (auto const length = load<std::int32_t>(out + i * row_bytes); length != columns) {
        fail(fmt::format("{}, row {}", path, first + i),
             "the row has {} values, and row 0 has {}. All rows must be of one length.", length,
             columns);
      }
    }
  };
  return read_records(std::move(records), options);
}

} // namespace kith::io
