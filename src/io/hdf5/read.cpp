#include "io/basics.hpp"
#include "io/binary/records.hpp"
#include "io/failure.hpp"
#include "io/formats/formats.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/text/fields.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace kith::io {
namespace {

using hdf5::Handle;
using hdf5::Session;

/// The library converts to this type of its own. Half precision, which it lacks, passes as stored.
struct MemoryType {
  Handle id;
  StoredType stored;
};

std::optional<MemoryType> memory_type(Session const& session, hid_t dataset) {
  Handle type = session.own(H5Dget_type(dataset));
  H5T_class_t const kind = H5Tget_class(type);
  std::size_t const size = H5Tget_size(type);
  if ((kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) || size > 8) {
    return std::nullopt;
  }
  if (kind == H5T_FLOAT && size == 2 && H5Tget_ebias(type) == 15) {
    StoredType const half{StoredType::real, 2, H5Tget_order(type) == H5T_ORDER_BE};
    return MemoryType{std::move(type), half};
  }
  Handle native = session.own(H5Tget_native_type(type, H5T_DIR_ASCEND));
  auto const sign = [&] {
    return H5Tget_sign(native) == H5T_SGN_NONE ? StoredType::natural : StoredType::integer;
  };
  StoredType const stored{kind == H5T_FLOAT ? StoredType::real : sign(),
                          static_cast<int>(H5Tget_size(native))};
  return stored.supported() ? std::optional(MemoryType{std::move(native), stored}) : std::nullopt;
}

std::vector<std::int64_t> shape_of(Session const& session, hid_t dataset) {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  Handle const space = session.own(H5Dget_space(dataset));
  int const rank = session.check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  std::vector<std::int64_t> shape;
  for (std::size_t i = 0; i < to_size(rank); ++i) {
    shape.push_back(static_cast<std::int64_t>(std::min(extents[i], hsize_t{INT64_MAX})));
  }
  return shape;
}

std::vector<std::string> candidates(Session const& session, hid_t file,
                                    ReadOptions const& options) {
  auto const collect = [](hid_t, char const* name, H5L_info_t const* link, void* data) -> herr_t {
    // MATLAB keeps the contents of cell arrays under #refs#.
    if (link->type == H5L_TYPE_HARD && !starts_with(name, "#refs#")) {
      static_cast<std::vector<std::string>*>(data)->push_back(std::string("/") + name);
    }
    return 0;
  };
  std::vector<std::string> names;
  session.check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &names));
  auto const unsuitable = [&](std::string const& name) {
    Handle const object = session.own(H5Oopen(file, name.c_str(), H5P_DEFAULT));
    return H5Iget_type(object) != H5I_DATASET || !memory_type(session, object) ||
           !rank_suits(shape_of(session, object).size(), options);
  };
  names.erase(std::remove_if(names.begin(), names.end(), unsuitable), names.end());
  return names;
}

std::string choose(Session const& session, hid_t file, std::string const& path,
                   std::string const& wanted, ReadOptions const& options) {
  if (!wanted.empty() && Handle(H5Dopen2(file, wanted.c_str(), H5P_DEFAULT)) >= 0) {
    return wanted;
  }
  return only_candidate(path, "dataset", wanted, candidates(session, file, options));
}

/// Refuses a dataset that claims far more than the file stores, and fits fetches to its chunks.
void check_storage(Session const& session, hid_t dataset, bool transposed, Records& records) {
  Handle const creation = session.own(H5Dget_create_plist(dataset));
  H5D_layout_t const layout = session.check(H5Pget_layout(creation));
  auto const stored = static_cast<std::int64_t>(H5Dget_storage_size(dataset));
  std::int64_t const claimed = saturated_product(records.rows, records.row_bytes);
  if (layout != H5D_VIRTUAL &&
      ((stored == 0 && claimed > 0) || limits::expands_too_far(stored, claimed))) {
    fail(records.path,
         "the dataset has {} rows of {} bytes, but stores only {} bytes. It was not written, or "
         "expands past the limit.",
         records.rows, records.row_bytes, stored);
  }
  // A chunk is inflated whole for each fetch that touches it.
  std::array<hsize_t, 2> chunk{};
  if (layout == H5D_CHUNKED && H5Pget_nfilters(creation) > 0) {
    session.check(H5Pget_chunk(creation, 2, chunk.data()));
  }
  records.fetch_bytes =
      std::clamp(static_cast<std::int64_t>(chunk[transposed ? 1 : 0]) * records.row_bytes * 4,
                 16 * limits::mebibyte, 256 * limits::mebibyte);
}

/// NetCDF may store integers that stand for other values.
void refuse_packed(Session const& session, hid_t dataset, std::string const& title) {
  for (auto const& [name, neutral] : {std::pair{"scale_factor", 1.0}, {"add_offset", 0.0}}) {
    auto const values = hdf5::attribute_numbers(session, dataset, ".", name);
    if (!values.empty() && values.front() != neutral) {
      fail(title, "the values are packed, with the {} {}. Unpack them, as with ncpdq -U.", name,
           values.front());
    }
  }
}

/// The bytes of the values that NetCDF's attributes declare to mean "missing".
std::vector<std::string> missing_marks(Session const& session, hid_t dataset, hid_t type) {
  std::vector<std::string> marks;
  for (char const* const name : {"_FillValue", "missing_value"}) {
    for (double value : hdf5::attribute_numbers(session, dataset, ".", name)) {
      // NaN is refused anyway, and HDF5 converts nothing into an enumeration.
      if (!std::isnan(value) && H5Tget_class(type) != H5T_ENUM) {
        session.check(H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, &value, nullptr, H5P_DEFAULT));
        marks.emplace_back(reinterpret_cast<char const*>(&value), H5Tget_size(type));
      }
    }
  }
  return marks;
}

struct Dataset {
  std::string path;
  Handle id; ///< Keeps the file open.
  Handle memory_type;
  std::size_t value_bytes;
  std::size_t columns;
  bool transposed; ///< Whether the file has a column for each point.
  std::vector<std::string> missing_marks;

  void fetch(std::int64_t first, std::int64_t count, char* out) const {
    std::size_t const rows = to_size(count);
    if (transposed) {
      std::vector<char> stored(rows * columns * value_bytes);
      read({0, to_size(first)}, {columns, rows}, stored.data());
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
          std::memcpy(out + (row * columns + column) * value_bytes,
                      &stored[(column * rows + row) * value_bytes], value_bytes);
        }
      }
    } else {
      read({to_size(first), 0}, {rows, columns}, out);
    }
    for (std::string const& mark : missing_marks) {
      for (std::size_t at = 0; at < rows * columns; ++at) {
        if (std::memcmp(out + at * value_bytes, mark.data(), value_bytes) == 0) {
          fail(fmt::format("{}, row {}, column {}", path, to_size(first) + at / columns,
                           at % columns),
               "the value is missing: it is the dataset's fill value. Fix it, or remove the row.");
        }
      }
    }
  }

  void read(std::array<hsize_t, 2> start, std::array<hsize_t, 2> extents, char* out) const {
    Session const session(path, "read the dataset");
    Handle const part = session.own(H5Dget_space(id));
    session.check(
        H5Sselect_hyperslab(part, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
    Handle const memory =
        session.own(H5Screate_simple(H5Sget_simple_extent_ndims(part), extents.data(), nullptr));
    session.check(H5Dread(id, memory_type, memory, part, H5P_DEFAULT, out));
  }
};

/// Gives the records one more column, if `ids` names a dataset: by its path, or one beside
/// `points`.
bool append_ids(Session const& session, hid_t file, std::string const& points,
                std::string const& ids, Records& records) {
  std::string const beside = points.substr(0, points.rfind('/') + 1) + ids;
  Handle id(
      H5Dopen2(file, (ids.find('/') == std::string::npos ? beside : ids).c_str(), H5P_DEFAULT));
  if (id < 0) {
    return false;
  }
  auto type = memory_type(session, id);
  std::vector<std::int64_t> const shape = shape_of(session, id);
  if (!type ||
      (shape != std::vector{records.rows} && shape != std::vector<std::int64_t>{records.rows, 1})) {
    fail(records.path,
         "the ids in {} must be one number for each of the {} rows, but their shape is ({}).",
         shown(ids), records.rows, fmt::join(shape, ", "));
  }
  auto const source = std::make_shared<Dataset>(Dataset{
      records.path, std::move(id), std::move(type->id), to_size(type->stored.size), 1, false, {}});
  append_column(records, type->stored, [source](std::int64_t first, std::int64_t count, char* out) {
    source->fetch(first, count, out);
  });
  return true;
}

} // namespace

std::unique_ptr<Reader> open_hdf5(InputFile const& file, std::string const& dataset,
                                  ReadOptions const& options) {
  std::string const& path = file.path();
  if (ends_with(lower_case(path), ".gz")) {
    fail(path, "HDF5 cannot be read through gzip. Unpack the file.");
  }
  Session const session(path, "open the file");
  Handle const root = session.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, session.unlocked()));
  if (hdf5::has_no_particles(session, root, dataset) &&
      Handle(H5Dopen2(root, dataset.c_str(), H5P_DEFAULT)) < 0) {
    return nullptr;
  }
  std::string const name = choose(session, root, path, dataset, options);
  Handle const access = session.own(H5Pcreate(H5P_DATASET_ACCESS));
  session.check(H5Pset_chunk_cache(access, 10007, 32 * limits::mebibyte, 1.0));
  Handle id = session.own(H5Dopen2(root, name.c_str(), access));
  std::string const title = path + ':' + name;
  std::vector<std::int64_t> shape = shape_of(session, id);
  if (!rank_suits(shape.size(), options)) {
    fail(title, "the dataset is {}-D, of shape ({}), and Kith needs a row for each point.",
         shape.size(), fmt::join(shape, ", "));
  }
  // MATLAB stores arrays by columns. Its labels may be a row or a column.
  bool const transposed = shape.size() == 2 && hdf5::has_attribute(id, ".", "MATLAB_class") &&
                          !(options.labels_for && shape[1] == 1 && shape[0] == options.labels_for);
  shape.resize(2, 1);
  if (transposed) {
    std::swap(shape[0], shape[1]);
  }
  refuse_packed(session, id, title);
  auto type = memory_type(session, id);
  if (!type) {
    fail(title, "the dataset does not hold integers or floats of up to 64 bits.");
  }
  Records records = array_records(title, shape[0], shape[1], type->stored);
  check_storage(session, id, transposed, records);
  if (transposed && (!options.labels_for || shape[1] > 1)) {
    records.columns.new_rule = "a MATLAB array has MATLAB's rows";
  }
  records.box = hdf5::snapshot_box(session, root, name, shape[1]);
  records.snapshot_files = hdf5::snapshot_files(session, root, name);
  std::vector<std::string> marks = missing_marks(session, id, type->id);
  records.fetch =
      [source = std::make_shared<Dataset>(Dataset{title, std::move(id), std::move(type->id),
                                                  to_size(type->stored.size), to_size(shape[1]),
                                                  transposed, std::move(marks)})](
          std::int64_t first, std::int64_t count, char* out) { source->fetch(first, count, out); };
  ReadOptions own = options;
  if (!own.id_column.empty() && !to_count(own.id_column) &&
      append_ids(session, root, name, own.id_column, records)) {
    own.id_column = std::to_string(shape[1]);
  }
  return read_records(std::move(records), own);
}

} // namespace kith::io
