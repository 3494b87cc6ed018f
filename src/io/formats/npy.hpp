#pragma once

#include "io/binary/records.hpp"

namespace kith::io {

/// The rows of a .npy file, before their columns are chosen.
Records npy_records(Input const& file, ReadOptions const& options);

} // namespace kith::io
