#pragma once

#include "io/box.hpp"
#include "io/hdf5/handle.hpp"

namespace kith::io::hdf5 {

/// `object` is a path from `base`, and need not exist.
bool has_attribute(hid_t base, char const* object, char const* name);

/// The values of an attribute of numbers, or of one text that is a number; otherwise none.
std::vector<double> attribute_numbers(Session const& session, hid_t base, char const* object,
                                      char const* name);

/// The box of a GADGET, SWIFT or AREPO snapshot, if `dataset` holds positions.
Box snapshot_box(Session const& session, hid_t file, std::string const& dataset,
                 std::int64_t columns);

/// Over how many files the header of a snapshot says that this dataset is spread.
std::int64_t snapshot_files(Session const& session, hid_t file, std::string const& dataset);

/// Whether the header says that this file has no particles of the dataset's type.
bool has_no_particles(Session const& session, hid_t file, std::string const& dataset);

} // namespace kith::io::hdf5
