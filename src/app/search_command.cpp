#include "app/commands.hpp"
#include "app/cores.hpp"
#include "app/file_queries.hpp"
#include "core/narrow.hpp"
#include "io/output/output_file.hpp"

#include <fmt/core.h>

namespace kith::app {
namespace {

/// The two sets of points. Without --query they are one.
struct Inputs {
  Input references;
  std::optional<Input> own_queries;

  Inputs(Runtime const& runtime, Arguments const& arguments)
      : references(runtime, arguments.references, {arguments.columns}) {
    if (!arguments.queries.empty()) {
      io::ReadOptions options{arguments.columns};
      options.like = references.reader().selection();
      own_queries.emplace(runtime, arguments.queries, options);
    }
  }

  Input const& queries() const { return own_queries ? *own_queries : references; }
};

Request check_request(Communicator const& comm, Arguments const& arguments, Inputs const& inputs) {
  Request request{arguments.metric, arguments.k};
  if (!inputs.own_queries) {
    request.self = arguments.include_self ? Self::first : Self::exclude;
  }
  comm.together([&] {
    std::int64_t const theirs = inputs.queries().reader().columns();
    if (std::int64_t const ours = inputs.references.reader().columns(); theirs != ours) {
      throw Error(
          fmt::format("the queries in {} have {} columns, but the references in {} have {}.",
                      arguments.queries.front(), theirs, arguments.references.front(), ours));
    }
    request.check(inputs.references.rows());
  });
  return request;
}

Account plan_search(Runtime const& runtime, Arguments const& arguments, Inputs const& inputs,
                    Request const& request) {
  io::Reader const& references = inputs.references.reader();
  io::Reader const& queries = inputs.queries().reader();
  Problem const problem{references.rows(),     queries.rows(),    references.columns(),
                        request.list_length(), references.type(), queries.type()};
  bool const wide = references.holds_float64() || queries.holds_float64();
  return {runtime, arguments, problem, make_plan(runtime, arguments, problem),
          arguments.distance_type.value_or(wide ? ElementType::float64 : ElementType::float32)};
}

Outputs open_outputs(Account const& account) {
  Arguments const& arguments = account.arguments;
  Settings identity;
  account.runtime.comm.together([&] {
    if (account.runtime.comm.leads()) {
      identity = identity_of(arguments, account.distance_type);
    }
  });
  io::ResultShape const shape{
      account.problem.queries,
      arguments.k,
      account.problem.references - 1,
      account.distance_type,
      {{"k", std::to_string(arguments.k)}, {"metric", std::string(name_of(arguments.metric))}}};
  return {account.runtime, destinations_of(arguments), shape, identity, arguments.resume};
}

void search(Inputs const& inputs, Request const& request, Outputs& outputs, Account& account) {
  Communicator const& comm = account.runtime.comm;
  Problem const& problem = account.problem;
  Plan const& plan = account.plan;
  Seconds& seconds = account.seconds;
  ExecutionSpace const space;

  account.resumed = outputs.done();
  Supervisor supervisor(comm, outputs, account.arguments, problem.queries);
  FileQueries client(space, inputs.queries(), request, outputs, supervisor, account);

  Input const& input = inputs.references;
  Range const share = input.share();
  Options options = plan.options;
  options.index_offset = share.first;
  options.working_memory = narrow<std::size_t>(plan.working_bytes);
  options.borrow = true;
  Buffer rows;
  std::unique_ptr<RankReferences> references;
  if (plan.chunk == 0) {
    timed(seconds.read, [&] { rows = input.load_share(space, [&] { supervisor.check(); }); });
    timed(seconds.build, [&] {
      references = std::make_unique<ResidentReferences>(
          comm, space, rows.points(problem.reference_type, share.count), options);
    });
  } else {
    StreamedReferences::Source const source{
        share,
        problem.reference_type,
        problem.dimension,
        plan.chunk,
        [&](Range chunk, void* out) {
          use_threads(account.runtime.threads);
          input.read(chunk, out);
        },
        [&](double pass) { supervisor.check(pass * static_cast<double>(client.under_way())); }};
    references = std::make_unique<StreamedReferences>(comm, source, options);
  }

  double const read_before = seconds.read;
  timed(seconds.search, [&] {
    search_in_batches(comm, space, *references, client, plan.shape,
                      {account.resumed, problem.queries - account.resumed}, plan.batch);
  });
  seconds.search -= seconds.read - read_before + seconds.write;
  double const busiest = comm.reduced(references->busy_seconds(), Reduction::maximum);
  seconds.exchange = comm.size() == 1 ? 0 : std::max(0.0, seconds.search - busiest);
  timed(seconds.write, [&] { outputs.commit(); });
}

} // namespace

void run_search(Runtime const& runtime, Arguments const& arguments) {
  Communicator const& comm = runtime.comm;
  Stopwatch const watch;
  Inputs const inputs(runtime, arguments);
  double const opening = watch.seconds();
  Request request = check_request(comm, arguments, inputs);
  Account account = plan_search(runtime, arguments, inputs, request);
  account.seconds.read = opening;
  request.metric = account.plan.options.metric;

  std::optional<io::OutputFile> report;
  comm.together([&] {
    if (comm.leads()) {
      check_names(arguments);
      if (!arguments.report.empty()) {
        report.emplace(arguments.report, io::Opening::create);
      }
    }
  });

  if (arguments.dry_run) {
    runtime.print(account.plan_text());
  } else {
    Outputs outputs = open_outputs(account);
    try {
      search(inputs, request, outputs, account);
    } catch (BadValue const& bad) {
      outputs.discard(); // The input has to change, so this search will never be resumed.
      (bad.role() == Role::reference ? inputs.references : inputs.queries()).blame(bad);
    }
  }
  account.seconds.total = watch.seconds();

  std::string const json = account.json();
  comm.together([&] {
    if (report) {
      report->write_at(0, json);
      report->commit();
    }
  });
  if (!arguments.dry_run && !arguments.quiet) {
    runtime.say(account.closing_line());
  }
}

} // namespace kith::app
