#include "app/search_files.hpp"

#include "app/checkpoint.hpp"
#include "io/reader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

namespace kith::app {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(std::vector<std::string> const& paths) {
  std::string stamp;
  for (std::string const& path : paths) {
    std::string const file = io::file_of(path);
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) {
      throw Error(fmt::format("{}: the file is gone.", file));
    }
    stamp += fmt::format("{}{}{}, {} bytes, changed at {}.{:09}", stamp.empty() ? "" : "; ",
                         fs::path(file).filename().string(), path.substr(file.size()),
                         status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return stamp;
}

} // namespace

std::vector<Destination> destinations_of(Arguments const& arguments) {
  std::vector<Destination> destinations;
  if (!arguments.out.empty() || arguments.distances.empty()) {
    destinations.push_back({arguments.out.empty() ? "-" : arguments.out, io::Content::indices});
  }
  if (!arguments.distances.empty()) {
    destinations.push_back({arguments.distances, io::Content::distances});
  }
  return destinations;
}

void check_names(Arguments const& arguments) {
  Settings taken{{"--deck", arguments.deck}};
  for (std::string const& path : arguments.references) {
    taken.emplace_back("--ref", io::file_of(path));
  }
  for (std::string const& path : arguments.queries) {
    taken.emplace_back("--query", io::file_of(path));
  }
  for (auto const& [option, path] : Settings{{"--out", arguments.out},
                                             {"--distances", arguments.distances},
                                             {"--report", arguments.report}}) {
    if (path.empty()) {
      continue;
    }
    for (std::string const& written :
         {path, io::temporary_path(path), Checkpoint(path, {}).path()}) {
      for (auto const& [other, file] : taken) {
        if (!written.empty() && !file.empty() && io::same_file(written, file)) {
          throw Error(fmt::format("{}: {} would overwrite the file of {}. Choose another name.",
                                  path, option, other));
        }
      }
    }
    taken.emplace_back(option, path);
  }
}

Settings identity_of(Arguments const& arguments, ElementType distance_type) {
  return {{"--ref", stamp_of(arguments.references)},
          {"--query", stamp_of(arguments.queries)},
          {"--columns", arguments.columns},
          {"-k", std::to_string(arguments.k)},
          {"--metric", std::string(name_of(arguments.metric))},
          {"--include-self", arguments.include_self ? "true" : "false"},
          {"--distance-type", std::string(name_of(distance_type))},
          {"--out", fs::path(arguments.out).filename().string()},
          {"--distances", fs::path(arguments.distances).filename().string()}};
}

} // namespace kith::app
