// Feeds arbitrary bytes to the parsers. The first byte picks the format, the second the options.
// Anything but a kith::Error is a fault, and so is a slice that differs from the whole.

#include "io/arrow/messages.hpp"
#include "io/formats/formats.hpp"

#include <kith/error.hpp>

#include <array>
#include <cstdlib>

namespace kith::io {
namespace {

class MemoryFile final : public InputFile {
public:
  explicit MemoryFile(std::string_view bytes) : InputFile("fuzz"), bytes_(bytes) {}

  std::int64_t size() const override { return static_cast<std::int64_t>(bytes_.size()); }
  bool random_access() const override { return true; }

private:
  void copy(std::int64_t offset, std::int64_t count, char* out) override {
    std::copy_n(bytes_.data() + offset, count, out);
  }

  std::string_view bytes_;
};

ReadOptions options_for(std::uint8_t choice) {
  Columns const references{4, {"x", "y", "z", "class"}, {0, 1, 2}, {}, {3}};
  std::array<ReadOptions, 8> const all{{{},
                                        {"1-2,x"},
                                        {"", "0", "last"},
                                        {"", "", "species", 1},
                                        {"", "", "", {}, true},
                                        {"0", "", "", {}, false},
                                        {"", "", "class", {}, {}, references},
                                        {"", "", "", {}, {}, {}, 3}}};
  return all[choice % all.size()];
}

std::string bytes_of(Reader& reader, std::int64_t first, std::int64_t count) {
  std::string bytes(static_cast<std::size_t>(count * reader.columns()) * size_of(reader.type()), 0);
  std::vector<double> aligned(bytes.size() / sizeof(double) + 1);
  reader.read(first, count, aligned.data());
  std::memcpy(bytes.data(), aligned.data(), bytes.size());
  return bytes;
}

void exercise(std::uint8_t format, std::uint8_t choice, std::string_view bytes) {
  Input file = std::make_shared<MemoryFile>(bytes);
  if (format == 0xff) {
    file = open_gzip(file);
  }
  // The formats after Arrow are parsed by their libraries, and so is all of it but its layout.
  auto const chosen = static_cast<Format>(format % static_cast<int>(Format::parquet));
  if (chosen == Format::arrow) {
    arrow_messages(*file);
    return;
  }
  auto const reader = open_as(chosen, file, options_for(choice));
  std::int64_t const rows = reader->rows();
  if (bytes_of(*reader, 0, rows) !=
      bytes_of(*reader, 0, rows / 2) + bytes_of(*reader, rows / 2, rows - rows / 2)) {
    std::abort();
  }
  if (rows > 0 && reader->columns() > 0) {
    reader->place(rows - 1, 0);
  }
  reader->ids(0, rows);
  reader->labels(0, rows);
  reader->targets(0, rows);
}

} // namespace
} // namespace kith::io

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  try {
    if (size > 2) {
      kith::io::exercise(data[0], data[1], {reinterpret_cast<char const*>(data + 2), size - 2});
    }
  } catch (kith::Error const&) {
    return 0;
  }
  return 0;
}
