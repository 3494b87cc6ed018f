#pragma once

#include "io/reader.hpp"

namespace kith::io {

/// For Columns::new_rule.
inline constexpr std::string_view id_rule = "a column that is named like an id names the rows";

/// Refuses a number of columns past the limit. Call it before allocating anything of that size.
void check_column_count(std::string const& path, std::int64_t count);

/// Applies the options to a file's columns. On entry `columns` has the count, the names, and any
/// coordinates or id that the format itself defines. Appends to `notes` what it leaves out unasked.
Columns select_columns(std::string const& path, Columns columns, ReadOptions const& options,
                       std::vector<std::string>& notes);

/// The columns named x, y and z, in any letter case; none unless all three exist.
std::vector<std::int64_t> xyz_columns(std::vector<std::string> const& names);

/// `column "pH"`, or `column 8` where it has no name.
std::string column_title(Columns const& columns, std::int64_t column);

/// Whether the first column would be taken to number the rows, if it counted up by one.
bool may_be_counter(Columns const& columns);
/// The errors for a column that does so, and for one that is named like an id but holds a fraction.
[[noreturn]] void fail_as_counter(std::string const& path, Columns const& columns, double first);
[[noreturn]] void fail_as_measured_id(std::string const& place, std::int64_t column, double value);

/// Throws unless rows `first` to `first + count` exist.
void check_range(Reader const& reader, std::int64_t first, std::int64_t count);

} // namespace kith::io
