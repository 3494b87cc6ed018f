#include "app/arguments.hpp"

#include "io/reader.hpp"
#include "io/writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kith::app {
namespace {

template <class T>
std::string text(T const& value) {
  return fmt::format("{}", value);
}

template <class T>
std::string text(std::optional<T> const& value) {
  return value ? text(*value) : "";
}

template <class T>
std::string text(std::vector<T> const& values) {
  return fmt::format("{}", fmt::join(values, ","));
}

std::string flag(bool given) {
  return given ? "true" : "";
}

void refuse(bool wrong, std::string const& message) {
  if (wrong) {
    throw Error(message);
  }
}

void check_learning(Arguments const& given) {
  refuse(given.label_column.empty() == given.labels.empty(),
         "give the labels with either --label-column COLUMN or --labels FILE.");
  refuse(given.k.size() > 1 && !(given.out.empty() && given.probabilities.empty()),
         "a file holds the predictions of one k. Give one k, or leave the file out.");
  refuse(given.weights == Weights::distance && given.metric == Metric::inner_product,
         "--weights distance needs distances, and inner products are not. Try --metric cosine.");
}

void check_restriction(Arguments const& given) {
  bool const grouped = !given.group_column.empty() || !given.groups.empty();
  refuse(!given.group_column.empty() && !given.groups.empty(),
         "give group ids with either --group-column or --groups.");
  refuse(given.group_column.find(',') != std::string::npos, "--group-column takes one column.");
  refuse((grouped || !given.query_groups.empty()) && given.groups_seen == Groups::all,
         "say which groups a query sees: --see own or --see others.");
  refuse(!grouped && given.groups_seen != Groups::all,
         "--see needs group ids. Give --group-column COLUMN or --groups FILE.");
}

void check_cell(Arguments const& given) {
  refuse(!given.cell.empty() && given.cell.size() != 9,
         fmt::format("--cell has {} numbers. Give three vectors of three.", given.cell.size()));
  refuse(!given.cell.empty() && (given.box_from_file || !given.box.empty()),
         "there is both --box and --cell. Give one of them.");
  refuse(!given.periodic.empty() && given.cell.empty(),
         "--periodic needs --cell. For a file's own lattice, change its pbc= instead.");
  refuse(!given.periodic.empty() && given.periodic.size() != 3,
         "--periodic takes three flags, one for each vector of --cell.");
}

void check_all_frames(Arguments const& given) {
  refuse(given.command != Command::search && given.command != Command::radius,
         "--frame all is for search and radius. Pick one frame.");
  refuse(given.query_frame || given.groups_seen != Groups::all || !given.allow.empty() ||
             given.ann_benchmarks,
         "with --frame all a query sees its own frame. Leave out --query-frame, --see, --allow "
         "and --ann-benchmarks.");
}

} // namespace

bool Arguments::takes_all_frames() const {
  return frame == io::all_frames;
}

std::int64_t Arguments::largest_k() const {
  return k.empty() ? 0 : *std::max_element(k.begin(), k.end());
}

Settings Arguments::files() const {
  return {{"--labels", labels}, {"--query-labels", query_labels},
          {"--radii", radii},   {"--allow", allow},
          {"--groups", groups}, {"--query-groups", query_groups}};
}

Settings Arguments::question() const {
  return {{"--command", name_in(command_names, command)},
          {"-k", text(k)},
          {"--radius", text(radius)},
          {"--max-distance", text(max_distance)},
          {"--min-samples", command == Command::cluster ? text(min_samples) : ""},
          {"--bins", text(bins)},
          {"--count-only", flag(count_only)},
          {"--metric", text(name_of(metric))},
          {"--p", metric == Metric::minkowski ? text(p.value_or(2)) : ""},
          {"--packed-bits", flag(packed_bits)},
          {"--box", box_from_file ? "file" : text(box)},
          {"--cell", cell.size() > 9 ? "each frame's" : text(cell)},
          {"--periodic",
           periodic.size() > 3 ? "" : text(std::vector<int>(periodic.begin(), periodic.end()))},
          {"--images", images == Images::unspecified ? "" : name_in(image_names, images)},
          {"--scale", scale ? name_in(scale_names, *scale) : ""},
          {"--include-self", flag(include_self)},
          {"--columns", columns},
          {"--rows", text(rows)},
          {"--id-column", id_column},
          {"--frame", takes_all_frames() ? "all" : text(frame)},
          {"--query-frame", text(query_frame)},
          {"--header", text(header)},
          {"--label-column", label_column},
          {"--lookalikes", !merge_lookalikes   ? ""
                           : *merge_lookalikes ? "same"
                                               : "different"},
          {"--weights", learns() ? name_in(weight_names, weights) : ""},
          {"--group-column", group_column},
          {"--see", groups_seen == Groups::all ? "" : name_in(group_names, groups_seen)},
          {"--ann-benchmarks", flag(ann_benchmarks)}};
}

Settings Arguments::parameters() const {
  Settings given;
  for (Settings const& some : {question(), files()}) {
    for (auto [name, value] : some) {
      if (!value.empty()) {
        name.erase(0, name.find_first_not_of('-'));
        std::replace(name.begin(), name.end(), '-', '_');
        given.emplace_back(name, value);
      }
    }
  }
  return given;
}

Settings Arguments::settings() const {
  Settings all{{"--ref", fmt::format("{}", fmt::join(references, " "))},
               {"--query", fmt::format("{}", fmt::join(queries, " "))},
               {"--out", out},
               {"--distances", distances},
               {"--probabilities", probabilities},
               {"--confusion", flag(confusion)},
               {"--distance-type", distance_type ? text(name_of(*distance_type)) : ""},
               {"--report", report},
               {"--filter", text(name_of(filter))},
               {"--algorithm", text(name_of(algorithm))},
               {"--memory", text(memory)},
               {"--batch", text(batch)},
               {"--gpu-aware-mpi", text(gpu_aware_mpi)},
               {"--regions", text(regions)},
               {"--dry-run", text(dry_run)},
               {"--resume", text(resume)},
               {"--checkpoint-every", text(checkpoint_seconds)}};
  for (Settings const& some : {files(), question()}) {
    all.insert(all.begin(), some.begin(), some.end());
  }
  return all;
}

void Arguments::check() const {
  std::string const name = name_in(command_names, command);
  refuse(references.empty(), name + " needs references. Give --ref FILE.");
  if (command == Command::radius) {
    refuse(radius.has_value() == !radii.empty(), "radius needs either -r X or --radii FILE.");
  } else if (analyses()) {
    refuse(command == Command::cluster && !radius, "cluster needs a radius. Give -r X.");
    refuse(command == Command::cluster && !queries.empty(),
           "cluster labels the references. Leave out --query.");
    refuse(command == Command::pairs && bins.size() < 2,
           "pairs needs at least two edges. Give --bins E0,E1,...");
    refuse(resume, name + " keeps no checkpoints. Leave out --resume.");
  } else {
    refuse(k.empty(), name + " needs a number of neighbours. Give -k K.");
  }
  refuse(include_self && !queries.empty(),
         "--include-self is for a search without --query. Leave one of them out.");
  refuse(queries.empty() && (!query_labels.empty() || !query_groups.empty() || query_frame),
         "--query-labels, --query-groups and --query-frame need --query.");
  refuse(p && metric != Metric::minkowski, "--p is for --metric minkowski.");
  refuse(box_from_file && !box.empty(), "--box takes either the word file or sides.");
  check_cell(*this);
  if (takes_all_frames()) {
    check_all_frames(*this);
  }
  bool const repeats = box_from_file || !cell.empty() ||
                       std::any_of(box.begin(), box.end(), [](double side) { return side != 0; });
  refuse(scale && (packed_bits || repeats || metric == Metric::haversine),
         "--scale would change the meaning of packed bits, a periodic box or angles.");
  refuse(scale && (metric == Metric::hellinger || metric == Metric::jensenshannon),
         "--scale would change the meaning of distributions.");
  check_restriction(*this);
  if (learns()) {
    check_learning(*this);
  }
  if (ann_benchmarks) {
    refuse(!io::names_hdf5(out) || queries.empty(),
           "--ann-benchmarks needs --query and --out FILE.h5.");
    refuse((metric != Metric::euclidean && metric != Metric::cosine && metric != Metric::hamming) ||
               packed_bits || repeats || !allow.empty() || groups_seen != Groups::all,
           "ann-benchmarks has only plain euclidean, cosine and hamming searches.");
  }
}

} // namespace kith::app
