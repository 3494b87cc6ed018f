// Writes the points that the decks in inputs/ search.

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>

namespace {

constexpr std::int32_t dimension = 32;

/// Uniform points in the unit cube, as .fvecs. The generator's bits are the same everywhere.
bool write_points(std::filesystem::path const& path, int rows, std::mt19937& random) {
  std::ofstream file(path, std::ios::binary);
  std::array<float, dimension> point{};
  for (int row = 0; row < rows; ++row) {
    for (float& coordinate : point) {
      coordinate = static_cast<float>(random() >> 8) * 0x1p-24F;
    }
    file.write(reinterpret_cast<char const*>(&dimension), sizeof dimension);
    file.write(reinterpret_cast<char const*>(point.data()), sizeof point);
  }
  file.close();
  return file.good();
}

/// Four classes, each with its own typical values of 20 whole-number features.
bool write_table(std::filesystem::path const& path, std::mt19937& random) {
  constexpr std::size_t features = 20;
  constexpr std::array names{"north", "east", "south", "west"};
  std::array<std::array<std::uint_fast32_t, features>, names.size()> typical{};
  std::ofstream file(path, std::ios::binary);
  for (std::size_t feature = 0; feature < features; ++feature) {
    file << 'f' << feature << ',';
    for (auto& values : typical) {
      values[feature] = random() % 40;
    }
  }
  file << "class\n";
  for (int row = 0; row < 4344; ++row) {
    std::size_t const label = random() % names.size();
    for (auto const value : typical[label]) {
      file << value + random() % 60 << ',';
    }
    file << names[label] << '\n';
  }
  file.close();
  return file.good();
}

/// The two atoms of diamond's primitive cell, in frames that expand.
bool write_diamond(std::filesystem::path const& path) {
  std::ofstream file(path, std::ios::binary);
  for (double const constant : {3.567, 3.6, 3.65}) {
    double const h = constant / 2;
    file << "2\nLattice=\"0 " << h << ' ' << h << ' ' << h << " 0 " << h << ' ' << h << ' ' << h
         << " 0\" pbc=\"T T T\"\nC 0 0 0\nC " << h / 2 << ' ' << h / 2 << ' ' << h / 2 << '\n';
  }
  file.close();
  return file.good();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    std::cerr << "usage: kith-demo-data FOLDER\n";
    return 2;
  }
  std::filesystem::path const folder = argv[1];
  std::error_code ignored; // Writing fails next.
  std::filesystem::create_directories(folder, ignored);
  std::mt19937 random;
  if (!write_points(folder / "references.fvecs", 100'000, random) ||
      !write_points(folder / "queries.fvecs", 1'000, random) ||
      !write_table(folder / "table.csv", random) || !write_diamond(folder / "diamond.xyz")) {
    std::cerr << "kith-demo-data: cannot write in " << folder << ".\n";
    return 1;
  }
  return 0;
}
