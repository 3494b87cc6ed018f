#pragma once

#include "io/box.hpp"

#include <map>
#include <string_view>

namespace kith::io {

/// The `key=value` pairs in the comment line of an extended XYZ frame. Keys are in lower case, and
/// values have lost their quotes.
using XyzKeys = std::map<std::string, std::string_view>;

XyzKeys xyz_keys(std::string_view comment);

/// What `Lattice=` and `pbc=` say. The caller fills in the columns.
Box xyz_box(XyzKeys const& keys);

} // namespace kith::io
