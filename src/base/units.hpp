#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kith {

/// The bytes in a size such as 512MB, 1.5GiB or 8G. As in Slurm, a bare letter is binary.
std::optional<std::int64_t> parse_size(std::string const& text);

/// A size that parse_size takes, rounded up to three digits.
std::string size_text(std::int64_t bytes);

/// A duration for people: 0.25 s, 3 min 20 s, 2 h 5 min.
std::string duration_text(double seconds);

} // namespace kith
