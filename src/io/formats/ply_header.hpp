#pragma once

#include "io/binary/stored_type.hpp"
#include "io/text/lines.hpp"

namespace kith::io {

struct PlyProperty {
  std::string name;
  StoredType type;
  std::optional<StoredType> length_type; ///< Of a list.
};

struct PlyElement {
  std::string name;
  std::int64_t count = 0;
  std::vector<PlyProperty> properties;

  bool has_lists() const {
    return std::any_of(properties.begin(), properties.end(), [](PlyProperty const& property) {
      return property.length_type.has_value();
    });
  }
};

struct PlyHeader {
  bool binary = false;
  std::vector<PlyElement> elements;
  Position end;
};

PlyHeader read_ply_header(InputFile& file);

} // namespace kith::io
