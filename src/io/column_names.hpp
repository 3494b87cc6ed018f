#pragma once

// What the name of a column or a dataset says about its values.

#include <cstdint>
#include <string_view>

namespace kith::io {

/// Such as `id`, `index`, `rownames`, `sample_id` and `PassengerId`, but not `acid`.
bool names_an_id(std::string_view name);
/// Such as `label`, `class` and `species`.
bool names_a_label(std::string_view name);
/// A declination counts as a latitude, and a right ascension as a longitude.
bool names_a_latitude(std::string_view name);
bool names_a_longitude(std::string_view name);
/// Such as `Coordinates` and `SubhaloPos`, but not `CentreOfMassVelocity`.
bool names_positions(std::string_view name);
/// Whether a cell stands for a missing value, as `?` and `NA` do.
bool marks_missing(std::string_view field);

/// The name of the column that holds one of the values of a list: `embedding[7]`.
std::string name_in_list(std::string_view list, std::int64_t place);
/// The list that such a name belongs to; for any other name, that name.
std::string_view list_of(std::string_view name);

} // namespace kith::io
