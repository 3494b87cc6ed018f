// The commands cluster and pairs. Their result is known only at the end, so they keep no
// checkpoints.

#include "app/commands.hpp"
#include "app/job.hpp"
#include "app/results.hpp"
#include "base/narrow.hpp"
#include "io/output/format.hpp"

#include <fmt/core.h>

#include <numeric>

namespace kith::app {
namespace {

std::optional<IndexBase::References> queries_of(Job const& job) {
  if (job.inputs.self()) {
    return std::nullopt;
  }
  return points_of(job.inputs.queries(), job.arguments);
}

/// Runs the index's part of the work, and enters it in the account.
void analyse(Job const& job, Account& account, std::function<void()> const& work) {
  Times& seconds = account.seconds;
  if (job.arguments.scale) {
    timed(seconds.read, [&] { job.inputs.fit_scale(*job.arguments.scale, {}); });
  }
  timed(seconds.search, work);
  account.enter(job.index);
}

void write_clusters(Job const& job, Account const& account, Clusters const& clusters) {
  Communicator const& comm = account.runtime.comm;
  io::ResultShape shape = shape_of(account, job.inputs);
  auto const& destination = account.destinations.front();
  io::OutputFormat const format = io::output_format(destination.path, destination.content, shape);
  bool const with_sizes = format == io::OutputFormat::hdf5 || format == io::OutputFormat::npz;
  if (with_sizes) {
    shape.copies = {{"sizes", clusters.count, 1, std::nullopt}};
  }
  Outputs outputs(account.runtime, job.arguments, job.fingerprints, account.destinations, shape,
                  true, job.inputs.new_reading);
  HostRows rows{{job.index.index_offset(), narrow<std::int64_t>(clusters.labels.size())}};
  HostArray sizes;
  comm.together([&] {
    rows.whole = HostArray({}, clusters.labels);
    sizes = with_sizes ? HostArray({}, clusters.sizes) : HostArray();
  });
  outputs.write(rows.view(), shape.queries);
  if (with_sizes) {
    outputs.write_copy(0, clusters.first, {sizes.data<char>(), 8 * clusters.sizes.size()});
  }
  outputs.commit();
}

void find_clusters(Job const& job, Account& account) {
  // HDF5 is laid out for the number of clusters, so until that is known the file is only locked.
  std::string const& path = account.destinations.front().path;
  std::optional<io::OutputFile> lock;
  account.runtime.comm.together([&] {
    if (account.runtime.comm.leads() && !io::temporary_path(path).empty()) {
      lock.emplace(path, io::Opening::lock);
    }
  });
  Clusters clusters;
  analyse(job, account,
          [&] { clusters = job.index.clusters({}, job.inputs.radii, job.arguments.min_samples); });
  lock.reset();
  timed(account.seconds.write, [&] { write_clusters(job, account, clusters); });
  account.findings = {
      {"clusters", clusters.count}, {"largest", clusters.largest}, {"noise", clusters.noise}};
  account.found = fmt::format("found {} clusters among {} points (largest {}, noise {})",
                              clusters.count, job.index.size(), clusters.largest, clusters.noise);
}

void count_pairs(Job const& job, Account& account) {
  Communicator const& comm = account.runtime.comm;
  std::string const& path = account.destinations.front().path;
  std::optional<io::OutputFile> file;
  comm.together([&] {
    if (comm.leads()) {
      file.emplace(path, io::Opening::create);
    }
  });
  std::vector<double> const& edges = job.arguments.bins;
  std::vector<std::int64_t> counts;
  analyse(job, account, [&] { counts = job.index.pair_counts({}, edges, queries_of(job)); });
  job.fingerprints.require_unchanged();
  comm.together([&] {
    if (!file) {
      return;
    }
    bool const tabs = io::output_format(path, io::Content::bins, {}) == io::OutputFormat::tsv;
    char const separator = tabs ? '\t' : ',';
    std::string text = fmt::format("low{0}high{0}count\n", separator);
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      text += fmt::format("{1}{0}{2}{0}{3}\n", separator, edges[bin], edges[bin + 1], counts[bin]);
    }
    file->write_at(0, text);
    file->sync();
    file->commit();
  });
  std::int64_t const pairs = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  account.findings = {{"pairs", pairs}};
  account.found = fmt::format("counted {} pairs in {} bins", pairs, counts.size());
}

} // namespace

void run_analysis(Runtime const& runtime, Arguments const& given) {
  bool const clusters = given.command == Command::cluster;
  auto const plan = [&](Job const& job) {
    return clusters ? job.index.plan_clusters(job.inputs.radii, job.arguments.min_samples)
                    : job.index.plan_pair_counts(job.arguments.bins, queries_of(job));
  };
  run_job(runtime, given, plan, clusters ? find_clusters : count_pairs);
}

} // namespace kith::app
