// HDF5 only lays the file out: two contiguous datasets, allocated at once. Their rows then have
// fixed offsets, so any number of processes can write them without parallel HDF5.

#include "io/basics.hpp"
#include "io/failure.hpp"
#include "io/hdf5/handle.hpp"
#include "io/output/encoding.hpp"

#include <array>
#include <filesystem>

namespace kith::io {
namespace {

using hdf5::Handle;
using hdf5::Session;

constexpr std::array contents{Content::indices, Content::distances};

char const* dataset_name(Content content) {
  return content == Content::indices ? "neighbors" : "distances";
}

hid_t dataset_type(Content content, ResultShape const& shape) {
  if (content == Content::indices) {
    return H5T_STD_I64LE;
  }
  return shape.distance_type == ElementType::float64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
}

Handle dataset_space(Session const& session, ResultShape const& shape) {
  std::array<hsize_t, 2> const extents{to_size(shape.queries), to_size(shape.k)};
  return session.own(H5Screate_simple(2, extents.data(), nullptr));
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

void lay_out(Session const& session, std::string const& path, ResultShape const& shape) {
  Handle file =
      session.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, session.unlocked()));
  for (auto const& [name, value] : shape.parameters) {
    add_attribute(session, file, name, value.c_str());
  }
  Handle const creation = session.own(H5Pcreate(H5P_DATASET_CREATE));
  session.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  session.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  session.check(H5Pset_obj_track_times(creation, false)); // The same result is the same bytes.
  for (Content const content : contents) {
    session.own(H5Dcreate2(file, dataset_name(content), dataset_type(content, shape),
                           dataset_space(session, shape), H5P_DEFAULT, creation, H5P_DEFAULT));
  }
  session.check(H5Fclose(file.release()));
}

} // namespace

std::vector<Section> start_hdf5(OutputFile& file, ResultShape const& shape) {
  if (file.is_stream()) {
    fail(file.name(), "HDF5 cannot be written to a pipe or a device.");
  }
  Session const session(file.name(), "write the file");
  if (file.opening() == Opening::create) {
    // HDF5 does not recover from a file that it cannot close, so a full disk is found here first.
    file.reserve(shape.queries * shape.k *
                     (8 + static_cast<std::int64_t>(size_of(shape.distance_type))) +
                 65536);
    lay_out(session, file.temporary(), shape);
    file.reserve(static_cast<std::int64_t>(std::filesystem::file_size(file.temporary())));
    file.sync();
  }

  Handle const root =
      session.own(H5Fopen(file.temporary().c_str(), H5F_ACC_RDONLY, session.unlocked()));
  std::vector<Section> sections;
  for (Content const content : contents) {
    Handle const dataset = session.own(H5Dopen2(root, dataset_name(content), H5P_DEFAULT));
    if (H5Tequal(session.own(H5Dget_type(dataset)), dataset_type(content, shape)) <= 0 ||
        H5Sextent_equal(session.own(H5Dget_space(dataset)), dataset_space(session, shape)) <= 0) {
      file.fail_as_foreign();
    }
    sections.push_back(
        raw_section(content, shape, static_cast<std::int64_t>(H5Dget_offset(dataset))));
  }
  return sections;
}

} // namespace kith::io
