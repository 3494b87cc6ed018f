// Results as .npz: a zip archive whose members are stored as they are, so that rows have fixed
// places. Zip's records hold checksums, so the owner writes them last. All use the 64-bit form.

#include "io/basics.hpp"
#include "io/output/encoding.hpp"

#include <zlib.h>

namespace kith::io {
namespace {

using u16 = std::uint16_t;
using u32 = std::uint32_t;

constexpr u16 version = 45;
constexpr u32 elsewhere = UINT32_MAX;

template <class... Numbers>
std::string packed(Numbers... numbers) {
  return (std::string(reinterpret_cast<char const*>(&numbers), sizeof numbers) + ...);
}

struct Member {
  std::string name;
  std::string header; ///< Of the .npy file.
  std::int64_t offset;
  std::int64_t array_bytes;
  u32 checksum = 0;

  std::int64_t size() const { return length_of(header) + array_bytes; }

  /// What both records have. The date is zip's first day, so the same result is the same bytes.
  std::string description(u16 extra_bytes) const {
    return packed(version, u16{0}, u16{0}, u16{0}, u16{33}, checksum, elsewhere, elsewhere,
                  static_cast<u16>(name.size()), extra_bytes);
  }
  std::string before_array() const {
    return "PK\3\4" + description(20) + name + packed(u16{1}, u16{16}, size(), size()) + header;
  }
  std::string in_directory() const {
    return "PK\1\2" + packed(version) + description(28) +
           packed(u16{0}, u16{0}, u16{0}, u32{0}, elsewhere) + name +
           packed(u16{1}, u16{24}, size(), size(), offset);
  }
  std::int64_t array_offset() const { return offset + length_of(before_array()); }
};

std::string directory_of(std::vector<Member> const& members, std::int64_t offset) {
  std::string records;
  for (Member const& member : members) {
    records += member.in_directory();
  }
  std::int64_t const count = length_of(members);
  std::int64_t const size = length_of(records);
  auto const few = static_cast<u16>(count);
  return records + "PK\6\6" +
         packed(std::int64_t{44}, version, version, u32{0}, u32{0}, count, count, size, offset) +
         "PK\6\7" + packed(u32{0}, offset + size, u32{1}) + "PK\5\6" +
         packed(u16{0}, u16{0}, few, few, elsewhere, elsewhere, u16{0});
}

} // namespace

std::vector<std::int64_t> start_npz(OutputFile& file, std::vector<Dataset> const& datasets,
                                    Ending& ending) {
  std::vector<Member> members;
  std::vector<std::int64_t> offsets;
  std::int64_t end = 0;
  for (Dataset const& dataset : datasets) {
    members.push_back({dataset.name + ".npy", npy_header(dataset), end,
                       dataset.extents[0] * dataset.row_bytes()});
    offsets.push_back(members.back().array_offset());
    ending.spans.push_back({end, offsets.back() - end});
    end = offsets.back() + members.back().array_bytes;
  }
  ending.spans.push_back({end, length_of(directory_of(members, end))});
  file.reserve(end + ending.spans.back().count);
  file.sync(); // Processes on other nodes are about to look at its size.
  ending.write = [&file, members, end]() mutable {
    for (Member& member : members) {
      auto const add = [&](std::int64_t /*offset*/, std::string_view bytes) {
        member.checksum = static_cast<u32>(
            crc32_z(member.checksum, reinterpret_cast<Bytef const*>(bytes.data()), bytes.size()));
      };
      add(0, member.header);
      file.read({member.array_offset(), member.array_bytes}, add);
      file.write_at(member.offset, member.before_array());
    }
    file.write_at(end, directory_of(members, end));
  };
  return offsets;
}

} // namespace kith::io
