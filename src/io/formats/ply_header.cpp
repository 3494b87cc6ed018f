#include "io/formats/ply_header.hpp"

#include "io/failure.hpp"
#include "io/limits.hpp"

#include <map>

namespace kith::io {
namespace {

StoredType type_named(std::string_view name, bool big_endian, Lines const& line) {
  static std::map<std::string_view, std::string_view> const codes{
      {"char", "i1"},    {"int8", "i1"},   {"uchar", "u1"},  {"uint8", "u1"},   {"short", "i2"},
      {"int16", "i2"},   {"ushort", "u2"}, {"uint16", "u2"}, {"int", "i4"},     {"int32", "i4"},
      {"uint", "u4"},    {"uint32", "u4"}, {"float", "f4"},  {"float32", "f4"}, {"double", "f8"},
      {"float64", "f8"}, {"int64", "i8"},  {"uint64", "u8"}};
  auto const code = codes.find(name);
  if (code == codes.end()) {
    fail(line.title(), "{} is not a PLY type.", shown(name));
  }
  return {static_cast<StoredType::Kind>(code->second[0]), code->second[1] - '0', big_endian};
}

} // namespace

PlyHeader read_ply_header(InputFile& file) {
  Lines lines(file);
  if (!lines.next() || lower_case(trimmed(lines.text())) != "ply") {
    fail(file.path(), "this is not a PLY file, whose first line is \"ply\".");
  }
  PlyHeader header;
  std::string format;
  while (lines.next() && lines.start().offset < limits::header_bytes) {
    Fields const words = split(lines.text());
    std::string_view const keyword = words.empty() ? "comment" : words.front();
    auto const type = [&](std::size_t word) {
      return type_named(words[word], format == "binary_big_endian", lines);
    };
    bool const property = keyword == "property" && !header.elements.empty();

    if (keyword == "format" && words.size() == 3 && format.empty() &&
        (words[1] == "ascii" || words[1] == "binary_little_endian" ||
         words[1] == "binary_big_endian")) {
      format = words[1];
      header.binary = format != "ascii";
    } else if (keyword == "element" && words.size() == 3 && to_count(words[2]) && !format.empty()) {
      header.elements.push_back({std::string(words[1]), to_count(words[2]).value_or(0), {}});
    } else if (property && words.size() == 3) {
      header.elements.back().properties.push_back({std::string(words[2]), type(1), {}});
    } else if (property && words.size() == 5 && words[1] == "list") {
      header.elements.back().properties.push_back({std::string(words[4]), type(3), type(2)});
    } else if (keyword == "end_header") {
      header.end = lines.end();
      return header;
    } else if (keyword != "comment" && keyword != "obj_info") {
      fail(lines.title(), "{} does not belong here in a PLY header.", shown(lines.text()));
    }
  }
  fail(file.path(), "there is no end_header in the first {} bytes. The file is cut short.",
       std::min(file.size(), limits::header_bytes));
}

} // namespace kith::io
