#include "io/patterns.hpp"

#include "io/reader.hpp"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace kith::io {
namespace {

std::vector<std::string> matches_of(std::string const& pattern) {
  glob_t found{};
  std::vector<std::string> files;
  if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  std::sort(files.begin(), files.end(), [](std::string const& a, std::string const& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
}

} // namespace

std::vector<std::string> with_patterns_expanded(std::vector<std::string> const& paths) {
  std::vector<std::string> expanded;
  for (std::string const& path : paths) {
    std::size_t const wildcard = path.find_first_of("*?[");
    std::size_t const end = std::min(path.find(':', wildcard), path.size());
    std::size_t const before = expanded.size();
    std::error_code ignored;
    if (wildcard != std::string::npos && !std::filesystem::exists(file_of(path), ignored)) {
      for (std::string const& file : matches_of(path.substr(0, end))) {
        expanded.push_back(file + path.substr(end));
      }
    }
    if (expanded.size() == before) {
      expanded.push_back(path);
    }
  }
  return expanded;
}

} // namespace kith::io
