#pragma once

// What the columns of a table stand for, where their types do not say.

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

namespace kith::io {

/// The columns in which pandas has stored the levels of its index.
std::vector<std::string> pandas_index(arrow::Schema const& schema);

/// Whether a struct, a list or the like has fractions or lists of numbers inside it.
bool nests_vectors(arrow::DataType const& type);

/// Whether some value is a list of numbers as text, or more bytes than a hash has.
bool encodes_vectors(std::shared_ptr<arrow::Array> const& column);

} // namespace kith::io
