#pragma once

#include <string>
#include <vector>

namespace kith::io {

/// Replaces each pattern such as `snap.*.hdf5:NAME`, which a shell cannot match, by its files, with
/// 2 before 10. The name of a file, and a pattern that matches none, stay as they are.
std::vector<std::string> with_patterns_expanded(std::vector<std::string> const& paths);

} // namespace kith::io
