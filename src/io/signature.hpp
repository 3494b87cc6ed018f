#pragma once

#include "io/formats/formats.hpp"

namespace kith::io {

/// The format that the file's first bytes show, or else the one that its name stands for.
/// Refuses by name a well-known format that Kith cannot read.
Format format_in(InputFile& file);

} // namespace kith::io
