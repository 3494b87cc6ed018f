#pragma once

#include "io/reader.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace kith::io::test {

using Values = std::vector<double>;
using Texts = std::vector<std::string>;

/// Gives each test a folder of its own.
class Files : public testing::Test {
protected:
  Files();
  ~Files() override;

  std::string path(std::string const& name) const { return folder_ / name; }
  /// Writes a file, through gzip if the name ends in .gz, and returns its path.
  std::string save(std::string const& name, std::string const& bytes) const;
  std::string contents(std::string const& name) const;
  /// The names in the folder, sorted.
  Texts listing() const;

private:
  std::filesystem::path folder_;
};

template <class Value>
std::string bytes_of(std::vector<Value> const& values, bool big_endian = false) {
  std::string bytes;
  for (Value const& value : values) {
    std::string one(reinterpret_cast<char const*>(&value), sizeof(Value));
    if (big_endian) {
      std::reverse(one.begin(), one.end());
    }
    bytes += one;
  }
  return bytes;
}

std::string npy(std::string const& type, std::string const& shape, std::string const& data,
                bool fortran_order = false, char version = 1);

Values values_of(Reader& reader, std::int64_t first, std::int64_t count);
Values values_of(std::string const& path, ReadOptions const& options = {});

/// Whether `action` throws a kith::Error whose message holds all of `parts`.
testing::AssertionResult fails(std::function<void()> const& action, Texts const& parts);
/// Whether reading all of a file fails with its path and all of `parts`.
testing::AssertionResult refused(std::string const& path, Texts parts,
                                 ReadOptions const& options = {});

} // namespace kith::io::test
