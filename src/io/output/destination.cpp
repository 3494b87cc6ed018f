// Where an output path leads.

#include "io/basics.hpp"
#include "io/output/output_file.hpp"
#include "io/reader.hpp"

#include <filesystem>

namespace kith::io {
namespace {

namespace fs = std::filesystem;

/// Follows symbolic links to the name that a rename must replace, which need not exist yet.
/// Empty where they lead to a process's open descriptor, as /dev/stdout does.
fs::path destination_of(std::string const& path) {
  std::error_code error;
  fs::path name = fs::absolute(path, error);
  for (int links = 0; links < 64; ++links) {
    fs::path const folder = fs::canonical(name.parent_path(), error);
    if (error) {
      return name;
    }
    if (starts_with(folder.string(), "/proc/") || folder == "/dev/fd") {
      return {};
    }
    name = folder / name.filename();
    if (!fs::is_symlink(name, error)) {
      return name;
    }
    name = folder / fs::read_symlink(name, error);
  }
  return {}; // A loop, which open() then reports.
}

} // namespace

std::string temporary_path(std::string const& path) {
  std::error_code error;
  if (path == "-" || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    return {};
  }
  fs::path const destination = destination_of(path);
  return destination.has_filename() ? destination.string().append(temporary_suffix) : "";
}

bool same_file(std::string const& first, std::string const& second) {
  std::error_code error;
  if (fs::is_regular_file(file_of(first), error) &&
      fs::equivalent(file_of(first), file_of(second), error)) {
    return true;
  }
  std::string const temporary = temporary_path(first);
  return !temporary.empty() && temporary == temporary_path(second);
}

} // namespace kith::io
