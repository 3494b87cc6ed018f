#include "app/checkpoint.hpp"

#include "app/json.hpp"
#include "io/reader.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>

namespace kith::app {
namespace {

constexpr char const* damaged = "it is damaged";

std::uint32_t checksum_of(Json const& json) {
  return io::checksum_of(0, text_of(json));
}

void read_version_1(Json const& json, Checkpoint& to) {
  for (Json const& length : json.at("bytes")) {
    to.outputs.push_back({length.get<std::int64_t>()});
    if (to.outputs.back().length < 0) {
      throw Error(damaged);
    }
  }
}

void read_version_2(Json json, Checkpoint& to) {
  auto const checksum = json.at("checksum").get<std::uint32_t>();
  json.erase("checksum");
  if (checksum != checksum_of(json)) {
    throw Error(damaged);
  }
  json.at("seconds").get_to(to.seconds);
  if (json.contains("neighbours")) {
    to.neighbours = json["neighbours"].get<std::int64_t>();
  }
  for (Json const& file : json.at("inputs")) {
    to.inputs.push_back({file.at("option"), file.at("path"), file.at("bytes"), file.at("modified"),
                         file.at("stamp"), file.at("hashed"), file.at("xxh3")});
  }
  for (Json const& output : json.at("outputs")) {
    to.outputs.push_back({output.at("length"), {}, output.at("crc32")});
    for (Json const& span : output.at("spans")) {
      to.outputs.back().spans.push_back({span.at(0), span.at(1)});
    }
  }
}

/// A file as version 1 wrote it among the options.
std::string version_1_text(Fingerprint const& input) {
  std::string const file = io::file_of(input.path);
  return fmt::format("{}{}, {} bytes, changed at {}",
                     std::filesystem::path(file).filename().string(),
                     input.path.substr(file.size()), input.bytes, input.modified);
}

} // namespace

std::string Checkpoint::text() const {
  Json json{{"format", newest_version}, {"queries", queries},      {"seconds", seconds},
            {"search", Json::object()}, {"inputs", Json::array()}, {"outputs", Json::array()}};
  if (neighbours) {
    json["neighbours"] = *neighbours;
  }
  for (auto const& [name, value] : search) {
    if (!value.empty()) {
      json["search"][name] = value;
    }
  }
  for (Fingerprint const& file : inputs) {
    json["inputs"].push_back({{"option", file.option},
                              {"path", file.path},
                              {"bytes", file.bytes},
                              {"modified", file.modified},
                              {"stamp", file.stamp},
                              {"hashed", file.hashed},
                              {"xxh3", file.hash}});
  }
  for (KeptOutput const& output : outputs) {
    Json spans = Json::array();
    for (io::Span const& span : output.spans) {
      spans.push_back({span.offset, span.count});
    }
    json["outputs"].push_back(
        {{"length", output.length}, {"spans", spans}, {"crc32", output.checksum}});
  }
  std::uint32_t const checksum = checksum_of(json);
  json["checksum"] = checksum;
  return text_of(json) + "\n";
}

Checkpoint Checkpoint::parse(std::string const& text) {
  try {
    auto const json = Json::parse(text);
    Checkpoint checkpoint{json.at("format").get<int>()};
    if (checkpoint.version < 1 || checkpoint.version > newest_version) {
      throw Error(fmt::format("its format is version {}, and this Kith reads up to {}",
                              checkpoint.version, newest_version));
    }
    checkpoint.version == 1 ? read_version_1(json, checkpoint) : read_version_2(json, checkpoint);
    json.at("queries").get_to(checkpoint.queries);
    for (auto const& option : json.at("search").items()) {
      checkpoint.search.emplace_back(option.key(), option.value().get<std::string>());
    }
    return checkpoint;
  } catch (Json::exception const&) {
    throw Error(damaged);
  }
}

std::string Checkpoint::compare_with(Settings other, std::vector<Fingerprint> const& files) const {
  for (std::size_t at = 0; version == 1 && at < files.size(); ++at) {
    other.emplace_back(files[at].option, version_1_text(files[at]));
  }
  // An option that one side does not know of counts as not given, so new ones can be added.
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (auto const& [name, value] : search) {
    values[name].first = value;
  }
  for (auto const& [name, value] : other) {
    std::string& now = values[name].second;
    now += (now.empty() ? "" : "; ") + value;
  }
  if (version == 1) { // It always took the nearest image, and kept an open box as it was given.
    values.erase("--images");
    if (std::string& box = values["--box"].first; box.find_first_not_of("0,") == box.npos) {
      box.clear();
    }
  }
  for (auto const& [name, pair] : values) {
    if (text_of(pair.first) != text_of(pair.second)) {
      return fmt::format("{} was {}, and is now {}", name, text_of(pair.first),
                         text_of(pair.second));
    }
  }
  return {};
}

} // namespace kith::app
