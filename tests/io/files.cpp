#include "files.hpp"

#include <kith/error.hpp>

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace kith::io::test {

Files::Files() {
  std::string pattern = std::filesystem::temp_directory_path() / "kith-io-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("cannot create " + pattern);
  }
  folder_ = pattern;
}

Files::~Files() {
  std::filesystem::remove_all(folder_);
}

std::string Files::save(std::string const& name, std::string const& bytes) const {
  bool const compress = std::filesystem::path(name).extension() == ".gz";
  gzFile file = gzopen(path(name).c_str(), compress ? "wb1" : "wbT");
  EXPECT_EQ(gzfwrite(bytes.data(), 1, bytes.size(), file), bytes.size());
  gzclose(file);
  return path(name);
}

std::string Files::contents(std::string const& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

Texts Files::listing() const {
  Texts names;
  for (auto const& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string npy(std::string const& type, std::string const& shape, std::string const& data,
                bool fortran_order, char version) {
  std::string const text = "{'descr': '" + type +
                           "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                           ", 'shape': (" + shape + "), }\n";
  return std::string("\x93NUMPY") + version + '\0' +
         bytes_of<std::size_t>({text.size()}).substr(0, version == 1 ? 2 : 4) + text + data;
}

Values values_of(Reader& reader, std::int64_t first, std::int64_t count) {
  return visit(reader.type(), [&](auto zero) {
    std::vector<decltype(zero)> stored(static_cast<std::size_t>(count * reader.columns()));
    reader.read(first, count, stored.data());
    Values values;
    for (auto const value : stored) {
      if constexpr (std::is_class_v<decltype(zero)>) {
        values.push_back(value.bits);
      } else {
        values.push_back(value);
      }
    }
    return values;
  });
}

Values values_of(std::string const& path, ReadOptions const& options) {
  auto const reader = open_reader(path, options);
  return values_of(*reader, 0, reader->rows());
}

testing::AssertionResult fails(std::function<void()> const& action, Texts const& parts) {
  try {
    action();
  } catch (Error const& error) {
    for (std::string const& part : parts) {
      if (std::string(error.what()).find(part) == std::string::npos) {
        return testing::AssertionFailure() << "'" << part << "' is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

testing::AssertionResult refused(std::string const& path, Texts parts, ReadOptions const& options) {
  parts.push_back(file_of(path));
  return fails([&] { values_of(path, options); }, parts);
}

} // namespace kith::io::test
