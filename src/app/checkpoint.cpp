#include "app/checkpoint.hpp"

#include "app/json.hpp"
#include "io/output/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace kith::app {

namespace fs = std::filesystem;

Checkpoint::Checkpoint(std::string const& output, Settings search)
    : partial_(io::temporary_path(output)), search_(std::move(search)) {
  if (!partial_.empty()) {
    path_ = fs::path(partial_).replace_extension("checkpoint").string();
  }
}

bool Checkpoint::exists() const {
  std::error_code ignored;
  return fs::exists(path_, ignored) && fs::exists(partial_, ignored);
}

Mark Checkpoint::read(std::int64_t queries, std::size_t outputs) const {
  auto const refusal = [&](std::string const& reason) {
    return Error(
        fmt::format("{}: cannot resume: {}. To start again, leave out --resume.", path_, reason));
  };
  Mark mark;
  try {
    auto const saved = Json::parse(std::ifstream(path_));
    if (int const version = saved.at("format"); version != format_version) {
      throw refusal(
          fmt::format("its format is version {}, and this Kith reads {}", version, format_version));
    }
    for (auto const& [name, value] : search_) {
      if (auto const old = text_of(saved.at("search").at(name)); old != text_of(value)) {
        throw refusal(fmt::format("{} was {}, and is now {}", name, old, text_of(value)));
      }
    }
    saved.at("queries").get_to(mark.queries);
    saved.at("bytes").get_to(mark.bytes);
  } catch (Json::exception const&) {
    throw refusal("it is damaged");
  }
  if (mark.queries < 0 || mark.queries > queries || mark.bytes.size() != outputs ||
      *std::min_element(mark.bytes.begin(), mark.bytes.end()) < 0) {
    throw refusal("it is damaged");
  }
  return mark;
}

void Checkpoint::write(Mark const& mark) const {
  Json saved{{"format", format_version}, {"queries", mark.queries}, {"bytes", mark.bytes}};
  for (auto const& [name, value] : search_) {
    saved["search"][name] = value;
  }
  io::OutputFile file(path_, io::Opening::create);
  file.write_at(0, text_of(saved) + "\n");
  file.commit();
}

void Checkpoint::remove() const {
  if (!path_.empty()) {
    std::error_code error;
    fs::remove(io::temporary_path(path_), error); // Left by a kill in write().
    if (fs::exists(path_, error) && !fs::remove(path_, error)) {
      throw Error(fmt::format("{}: cannot remove it: {}.", path_, error.message()));
    }
  }
}

void Checkpoint::remove_with_output() const {
  if (exists()) {
    remove();
    fs::remove(partial_);
  }
}

} // namespace kith::app
