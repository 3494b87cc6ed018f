// HDF5 only lays the file out: contiguous datasets, allocated at once. Their rows then have
// fixed offsets, so any number of processes can write them without parallel HDF5.

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/hdf5/handle.hpp"
#include "io/output/encoding.hpp"

#include <filesystem>

namespace kith::io {
namespace {

using hdf5::Handle;
using hdf5::Session;

Handle dataset_type(Session const& session, Dataset const& dataset) {
  if (!dataset.type) {
    return session.own(H5Tcopy(H5T_STD_I64LE));
  }
  Handle type = session.own(H5Tcopy(dataset.type == ElementType::float64 ? H5T_IEEE_F64LE
                                    : dataset.type == ElementType::int8  ? H5T_STD_I8LE
                                    : dataset.type == ElementType::uint8 ? H5T_STD_U8LE
                                                                         : H5T_IEEE_F32LE));
  if (dataset.type == ElementType::float16) {
    session.check(H5Tset_fields(type, 15, 10, 5, 0, 10));
    session.check(H5Tset_size(type, 2));
    session.check(H5Tset_ebias(type, 15));
  }
  if (dataset.type == ElementType::bfloat16) {
    session.check(H5Tset_fields(type, 15, 7, 8, 0, 7));
    session.check(H5Tset_size(type, 2));
  }
  return type;
}

Handle dataset_space(Session const& session, Dataset const& dataset) {
  std::vector<hsize_t> const extents(dataset.extents.begin(), dataset.extents.end());
  return session.own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

void add_attribute(Session const& session, hid_t file, std::string const& name, char const* value) {
  Handle const text = session.own(H5Tcopy(H5T_C_S1));
  session.check(H5Tset_size(text, H5T_VARIABLE));
  session.check(H5Tset_cset(text, H5T_CSET_UTF8));
  Handle const scalar = session.own(H5Screate(H5S_SCALAR));
  Handle const attribute =
      session.own(H5Acreate2(file, name.c_str(), text, scalar, H5P_DEFAULT, H5P_DEFAULT));
  session.check(H5Awrite(attribute, text, static_cast<void const*>(&value)));
}

void lay_out(Session const& session, std::string const& path, std::vector<Dataset> const& datasets,
             ResultShape const& shape) {
  Handle file =
      session.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, session.unlocked()));
  for (auto const& [name, value] : shape.parameters) {
    add_attribute(session, file, name, value.c_str());
  }
  Handle const creation = session.own(H5Pcreate(H5P_DATASET_CREATE));
  session.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  session.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  session.check(H5Pset_obj_track_times(creation, false)); // The same result is the same bytes.
  for (Dataset const& dataset : datasets) {
    session.own(H5Dcreate2(file, dataset.name.c_str(), dataset_type(session, dataset),
                           dataset_space(session, dataset), H5P_DEFAULT, creation, H5P_DEFAULT));
  }
  session.check(H5Fclose(file.release()));
}

} // namespace

std::vector<std::int64_t> start_hdf5(OutputFile& file, std::vector<Dataset> const& datasets,
                                     ResultShape const& shape) {
  if (file.is_stream()) {
    fail(file.name(), "HDF5 cannot be written to a pipe or a device.");
  }
  Session const session(file.name(), "write the file");
  if (file.opening() == Opening::create) {
    // HDF5 does not recover from a file that it cannot close, so a full disk is found here first.
    std::int64_t bytes = 65536;
    for (Dataset const& dataset : datasets) {
      bytes += dataset.extents[0] * dataset.row_bytes();
    }
    file.reserve(bytes);
    lay_out(session, file.temporary(), datasets, shape);
  }
  file.reserve(static_cast<std::int64_t>(std::filesystem::file_size(file.temporary())));
  file.sync();

  Handle const root =
      session.own(H5Fopen(file.temporary().c_str(), H5F_ACC_RDONLY, session.unlocked()));
  std::vector<std::int64_t> offsets;
  for (Dataset const& wanted : datasets) {
    Handle const found = session.own(H5Dopen2(root, wanted.name.c_str(), H5P_DEFAULT));
    if (H5Tequal(session.own(H5Dget_type(found)), dataset_type(session, wanted)) <= 0 ||
        H5Sextent_equal(session.own(H5Dget_space(found)), dataset_space(session, wanted)) <= 0) {
      file.fail_as_foreign();
    }
    offsets.push_back(static_cast<std::int64_t>(H5Dget_offset(found)));
  }
  return offsets;
}

} // namespace kith::io
