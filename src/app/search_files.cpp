#include "app/search_files.hpp"

#include "app/checkpoint_files.hpp"
#include "io/output/format.hpp"
#include "io/reader.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace kith::app {

namespace fs = std::filesystem;

std::vector<Destination> destinations_of(Arguments const& arguments, bool scores) {
  io::Content const content = arguments.command == Command::classify  ? io::Content::classes
                              : arguments.command == Command::regress ? io::Content::values
                              : arguments.command == Command::cluster ? io::Content::clusters
                              : arguments.command == Command::pairs   ? io::Content::bins
                              : arguments.count_only                  ? io::Content::counts
                                                                      : io::Content::indices;
  std::vector<Destination> destinations;
  for (Destination const& named : {Destination{arguments.out, content},
                                   Destination{arguments.distances, io::Content::distances},
                                   Destination{arguments.probabilities, io::Content::values}}) {
    if (!named.path.empty()) {
      destinations.push_back(named);
    }
  }
  if (destinations.empty() && !scores) {
    destinations.push_back({"-", content});
  }
  return destinations;
}

void check_names(Arguments const& arguments) {
  Settings taken = arguments.files();
  taken.emplace_back("--deck", arguments.deck);
  for (std::string const& path : arguments.references) {
    taken.emplace_back("--ref", io::file_of(path));
  }
  for (std::string const& path : arguments.queries) {
    taken.emplace_back("--query", io::file_of(path));
  }
  for (auto const& [option, path] : Settings{{"--out", arguments.out},
                                             {"--distances", arguments.distances},
                                             {"--probabilities", arguments.probabilities},
                                             {"--report", arguments.report}}) {
    if (path.empty()) {
      continue;
    }
    for (std::string const& written : {path, io::temporary_path(path), checkpoint_path(path)}) {
      for (auto const& [other, file] : taken) {
        if (!written.empty() && !file.empty() && io::same_file(written, file)) {
          throw Error(fmt::format("{}: {} would overwrite the file of {}. Choose another name.",
                                  path, option, other));
        }
      }
    }
    taken.emplace_back(option, path);
  }
  // As far as the arguments tell, so that a dry run refuses a format too.
  io::ResultShape shape;
  shape.class_values = {0};
  if (arguments.command == Command::radius && !arguments.count_only) {
    shape.neighbours = 0;
  }
  for (auto const& [path, content] : destinations_of(arguments, false)) {
    io::output_format(path, content, shape);
  }
  if (!arguments.report.empty()) {
    io::check_json_name(arguments.report);
  }
}

Settings identity_of(Arguments const& arguments, ElementType distance_type) {
  Settings identity = arguments.question();
  identity.insert(identity.end(),
                  {{"--distance-type", std::string(name_of(distance_type))},
                   {"--out", fs::path(arguments.out).filename().string()},
                   {"--distances", fs::path(arguments.distances).filename().string()},
                   {"--probabilities", fs::path(arguments.probabilities).filename().string()}});
  return identity;
}

} // namespace kith::app
