#include "app/report.hpp"

#include "app/json.hpp"
#include "app/search_files.hpp"
#include "app/units.hpp"
#include "distributed/partition.hpp"

#include <fmt/format.h>

#include <fstream>

namespace kith::app {
namespace {

/// Not from getrusage, whose peak includes that of the process that started this one.
std::int64_t peak_host_bytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") {
      status >> kibibytes;
    }
  }
  return kibibytes * 1024;
}

std::string exchange_of(BatchShape const& shape) {
  return shape.ranks == 1 ? "none" : shape.staged ? "through the host" : "direct";
}

} // namespace

std::string Account::plan_text() const {
  std::string text;
  auto const line = [&](char const* name, std::string const& value) {
    text += fmt::format("{:<12}{}\n", name, value);
  };
  line("search",
       fmt::format("{} references x {} queries x {} columns, k = {}, {}", problem.references,
                   problem.queries, problem.dimension, arguments.k, name_of(arguments.metric)));
  line("ranks", fmt::format("{} ({})", plan.shape.ranks, runtime.device()));
  line("filter", std::string(name_of(plan.options.filter)));
  line("references",
       fmt::format("{} a rank, {}", plan.share,
                   plan.chunk == 0
                       ? "resident"
                       : fmt::format("streamed in chunks of {} for each batch", plan.chunk)));
  line("batches",
       fmt::format("{} of up to {} queries", runs_in(problem.queries, plan.batch), plan.batch));
  line("exchange", exchange_of(plan.shape));
  line("memory", fmt::format("{} a rank: references {}, batches {}, scan up to {}",
                             size_text(plan.budget), size_text(plan.reference_bytes),
                             size_text(plan.batch_bytes), size_text(plan.working_bytes)));
  return text;
}

std::string Account::json() const {
  Json report{{"version", KITH_VERSION},
              {"references",
               {{"files", arguments.references},
                {"rows", problem.references},
                {"type", name_of(problem.reference_type)}}},
              {"queries",
               {{"files", arguments.queries},
                {"rows", problem.queries},
                {"type", name_of(problem.query_type)},
                {"resumed", resumed}}},
              {"dimension", problem.dimension},
              {"k", arguments.k},
              {"metric", name_of(arguments.metric)},
              {"distance_type", name_of(distance_type)},
              {"plan",
               {{"ranks", plan.shape.ranks},
                {"device", runtime.device()},
                {"filter", name_of(plan.options.filter)},
                {"references_per_rank", plan.share},
                {"streamed", plan.chunk > 0},
                {"chunk", plan.chunk},
                {"batch", plan.batch},
                {"batches", runs_in(problem.queries, plan.batch)},
                {"exchange", exchange_of(plan.shape)},
                {"bytes",
                 {{"budget", plan.budget},
                  {"references", plan.reference_bytes},
                  {"batches", plan.batch_bytes},
                  {"scan", plan.working_bytes}}}}},
              {"peak_host_bytes", runtime.comm.reduced(peak_host_bytes(), Reduction::maximum)},
              {"seconds",
               {{"read", seconds.read},
                {"build", seconds.build},
                {"search", seconds.search},
                {"exchange", seconds.exchange},
                {"write", seconds.write},
                {"total", seconds.total}}}};
  return text_of(report) + "\n";
}

std::string Account::closing_line() const {
  std::vector<std::string> names;
  for (Destination const& destination : destinations_of(arguments)) {
    names.push_back(destination.path == "-" ? "standard output" : destination.path);
  }
  return fmt::format("searched {} references for {} queries in {} ({} in all), and wrote {}.",
                     problem.references, problem.queries - resumed, duration_text(seconds.search),
                     duration_text(seconds.total), fmt::join(names, " and "));
}

} // namespace kith::app
