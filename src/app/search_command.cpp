// The commands search, radius, classify and regress, which differ only in what they make of a
// batch's lists.

#include "app/commands.hpp"
#include "app/cores.hpp"
#include "app/file_box.hpp"
#include "app/file_queries.hpp"
#include "app/results.hpp"
#include "app/supervisor.hpp"
#include "base/narrow.hpp"
#include "distributed/regions/regions.hpp"
#include "io/output/output_file.hpp"
#include "metrics/check_values.hpp"

#include <fmt/core.h>

namespace kith::app {
namespace {

constexpr std::int64_t slice_neighbours = 1 << 20;

Account plan_search(Runtime const& runtime, Arguments const& arguments, Inputs const& inputs,
                    Request const& request) {
  bool const within = arguments.command == Command::radius;
  runtime.comm.together([&] {
    Options geometry{request.metric};
    geometry.box = arguments.box;
    geometry.images = arguments.images;
    within ? check_radii(geometry, inputs.radii, inputs.queries().rows())
           : request.check(inputs.references.rows());
    check_groups(inputs.restriction, inputs.references.rows(), inputs.queries().rows(),
                 request.self);
    if (arguments.learns() && inputs.truth().empty() &&
        (arguments.k.size() > 1 || arguments.confusion)) {
      throw Error("the queries have no labels to score. Give --query-labels FILE, or ask only for "
                  "predictions at one k.");
    }
  });
  io::Reader const& references = inputs.references.reader();
  io::Reader const& queries = inputs.queries().reader();
  bool const values = arguments.command == Command::regress || !arguments.probabilities.empty();
  Problem const problem{
      references.rows(),
      queries.rows(),
      references.columns(),
      within ? 0 : request.list_length(),
      arguments.scale ? ElementType::float64 : references.type(),
      arguments.scale ? ElementType::float64 : queries.type(),
      values ? narrow<std::int64_t>(inputs.label_names.size()) : 0,
      narrow<std::int64_t>(8 * (inputs.known.classes.size() + inputs.known.targets.size()))};
  bool const wide = references.holds_float64() || queries.holds_float64() || arguments.learns();
  return {runtime,
          arguments,
          problem,
          make_plan(runtime, arguments, problem),
          arguments.distance_type.value_or(wide ? ElementType::float64 : ElementType::float32),
          destinations_of(arguments, !inputs.truth().empty())};
}

/// A search, from opening its outputs to giving them their names. Calls are collective.
class Run {
public:
  Run(Inputs& inputs, Fingerprints& fingerprints, Request const& request, Account& account)
      : comm_(account.runtime.comm), arguments_(account.arguments), inputs_(inputs),
        fingerprints_(fingerprints), request_(request), account_(account),
        shape_(shape_of(account, inputs)), source_(comm_, inputs, account.seconds.read) {}

  void run() {
    try {
      search();
    } catch (BadValue const& bad) {
      (bad.role() == Role::reference ? inputs_.references : inputs_.queries()).blame(bad);
    }
  }

private:
  void search() {
    Seconds& seconds = account_.seconds;
    outputs_.emplace(account_.runtime, arguments_, fingerprints_, account_.destinations, shape_,
                     !inputs_.truth().empty());
    if (!outputs_->needs_count()) {
      supervise();
    }
    check_queries();
    load_references();

    double const read_before = seconds.read;
    timed(seconds.search, [&] {
      if (outputs_->needs_count()) {
        outputs_->set_count(count_all());
        supervise();
      }
      if (arguments_.command == Command::radius) {
        find_within();
      } else if (arguments_.learns()) {
        predict();
      } else {
        account_.distance_type == ElementType::float64 ? write_nearest<double>()
                                                       : write_nearest<float>();
      }
    });
    seconds.search -= seconds.read - read_before + seconds.write;
    double const busiest = comm_.reduced(
        regions_ ? regions_->busy_seconds() : references_->busy_seconds(), Reduction::maximum);
    account_.sent = regions_ ? regions_->statistics() : ExchangeStatistics();
    seconds.exchange = comm_.size() == 1 ? 0 : std::max(0.0, seconds.search - busiest);
    timed(seconds.write, [&] {
      for (std::size_t copy = 0; copy < shape_.copies.size(); ++copy) {
        copy_points(copy, copy == 0 ? inputs_.references : inputs_.queries());
      }
      outputs_->commit();
    });
  }

  void supervise() {
    account_.resumed = outputs_->done();
    supervisor_.emplace(comm_, *outputs_, fingerprints_, arguments_, account_.problem.queries);
  }

  void check(double queries_under_way = 0) {
    if (supervisor_) {
      supervisor_->check(queries_under_way);
    }
  }

  /// A bad query must not be found hours later, or after part of the result has been printed.
  void check_queries() {
    Problem const& problem = account_.problem;
    if (inputs_.self() || problem.queries <= account_.plan.batch) {
      return;
    }
    Definition const definition =
        definition_of(account_.plan.options, problem.query_type, problem.dimension);
    timed(account_.seconds.read, [&] {
      inputs_.queries().pass([&] { check(); })([&](Points const& part, std::int64_t first) {
        check_values(space_, part, definition, Role::query, first);
      });
    });
  }

  void load_references() {
    Problem const& problem = account_.problem;
    Plan const& plan = account_.plan;
    Input const& input = inputs_.references;
    Range const share = input.share();
    Options options = plan.options;
    options.index_offset = share.first;
    options.working_memory = narrow<std::size_t>(plan.working_bytes);
    options.borrow = true;
    if (arguments_.scale) {
      timed(account_.seconds.read, [&] { inputs_.fit_scale(*arguments_.scale, [&] { check(); }); });
    }
    if (plan.chunk == 0) {
      timed(account_.seconds.read, [&] { rows_ = input.load_share(space_, [&] { check(); }); });
      Points const slice = rows_.points(problem.reference_type, share.count);
      std::size_t const spare = options.working_memory / 4; // What a shard leaves to its caller.
      timed(account_.seconds.build, [&] {
        if (plan.regions) {
          regions_.emplace(comm_, space_, slice, options, plan.shape.staged, spare);
          rows_ = {};
        } else {
          auto resident =
              std::make_unique<ResidentReferences>(comm_, space_, slice, options, spare);
          resident->shard().lend(plan.budget - plan.reference_bytes - plan.batch_bytes -
                                 plan.working_bytes);
          references_ = std::move(resident);
        }
      });
    } else {
      StreamedReferences::Source const source{
          share,
          problem.reference_type,
          problem.dimension,
          plan.chunk,
          [this](Range chunk, void* out) {
            use_threads(account_.runtime.threads);
            inputs_.references.read(chunk, out);
          },
          [this](double pass) { check(pass * static_cast<double>(source_.under_way())); }};
      references_ = std::make_unique<StreamedReferences>(comm_, source, options);
    }
    regions_ ? regions_->restrict_to(space_, inputs_.restriction, share.first)
             : references_->restrict_to(space_, inputs_.restriction, share.first);
  }

  /// The queries that are not yet written.
  Range remaining() const {
    return {account_.resumed, account_.problem.queries - account_.resumed};
  }

  Batches batches() {
    return {comm_,
            space_,
            *references_,
            source_,
            account_.plan.shape,
            remaining(),
            account_.plan.batch};
  }

  /// Writes what `make` gives for some of this rank's queries. All up to the end of `rows` are then
  /// done.
  void write(Range rows, BatchQueries const& mine, std::function<HostRows()> const& make) {
    HostRows made{{mine.first, 0}};
    comm_.together([&] {
      if (mine.points.rows > 0) {
        made = make();
      }
    });
    timed(account_.seconds.write, [&] {
      outputs_->write(made.view(), rows.end());
      check();
    });
  }

  /// The most queries that a rank has of a batch.
  std::int64_t piece() const { return runs_in(account_.plan.batch, comm_.size()); }

  /// Writes what `make` gives for each of this rank's pieces and their neighbours.
  template <class Distance, class Make>
  void find_nearest(Make const& make) {
    Plan const& plan = account_.plan;
    if (!plan.regions && !plan.alone) {
      search_nearest(batches(), [&](Batch const& batch, Buffer const& merged) {
        BatchQueries const mine = batch.part(batch.pieces[comm_.rank()]);
        write(batch.pieces.whole(), mine, [&] {
          auto const found = allocate_result<Distance>(space_, mine.points.rows, request_.k);
          finish(space_, request_, mine.points, mine.first,
                 merged.matrix<Neighbour>(mine.points.rows), found);
          return make(mine, found);
        });
      });
      return;
    }
    auto* const alone = dynamic_cast<ResidentReferences*>(references_.get());
    auto const held =
        plan.alone && request_.self ? std::optional(alone->shard().references()) : std::nullopt;
    std::int64_t const steps = runs_in(remaining().count, plan.batch);
    for (std::int64_t step = 0; step < steps; ++step) {
      Range const rows = remaining().run(step, runs_in(remaining().count, steps));
      BatchQueries const mine = source_.piece_of(Partition(rows, comm_.size()), held);
      Neighbours<Distance> found;
      comm_.together(
          [&] { found = allocate_result<Distance>(space_, mine.points.rows, request_.k); });
      regions_
          ? regions_->search(space_, request_, mine, piece(), tree::final_rows(request_, found))
          : alone->search_alone(space_, request_, mine, found);
      // In slices, so that the host's copies are small and use the same pages again.
      bool const sliced = comm_.size() == 1 || outputs_->take_any_order();
      std::int64_t const longest = runs_in(rows.count, comm_.size());
      std::int64_t const length = sliced ? runs_in(slice_neighbours, request_.k) : longest;
      for (std::int64_t first = 0; first < longest; first += length) {
        Range const slice = Range{first, length}.within({0, mine.points.rows});
        std::int64_t const done = first + length >= longest ? rows.count
                                  : comm_.size() == 1       ? slice.end()
                                                            : 0;
        write({rows.first, done}, mine.slice(slice),
              [&] { return make(mine.slice(slice), rows_of(found, slice)); });
      }
    }
  }

  template <class Distance>
  void write_nearest() {
    find_nearest<Distance>(rows_on_host<Neighbours<Distance>>);
  }

  void predict() {
    std::optional<Predictor> predictor;
    comm_.together([&] { predictor.emplace(arguments_, inputs_); });
    find_nearest<double>([&](BatchQueries const& mine, Neighbours<double> const& found) {
      return predictor->predict(mine, found);
    });
    account_.scores = predictor->scores(comm_);
  }

  /// With no room, neighbours are only counted.
  void search_radii(std::int64_t room, decltype(WithinSearch::deliver) const& deliver) {
    std::vector<double> const& radii = inputs_.radii.values;
    WithinSearch const search{request_.metric,
                              request_.self ? std::optional<std::int64_t>(0) : std::nullopt,
                              [&](Range rows) {
                                Radii some = radii.size() == 1 ? radii : values_of(radii, rows);
                                some.rounded = inputs_.radii.rounded;
                                return some;
                              },
                              [room] { return room; },
                              room > 0,
                              [&](Range rows) { return Partition(rows, comm_.size()); },
                              deliver};
    if (regions_) {
      regions_->search_within(
          space_, remaining(), account_.plan.batch, search,
          [&](Partition const& pieces) { return source_.piece_of(pieces, {}); });
    } else {
      search_within(batches(), search);
    }
  }

  std::int64_t count_all() {
    std::int64_t total = 0;
    search_radii(0, [&](Range /*rows*/, BatchQueries const& mine, WithinLists const& lists) {
      total += lists.total + (request_.self == Self::first ? mine.points.rows : 0);
    });
    return comm_.reduced(total, Reduction::sum);
  }

  void find_within() {
    search_radii(account_.plan.room,
                 [&](Range rows, BatchQueries const& mine, WithinLists const& lists) {
                   write(rows, mine, [&] { return within_rows(account_, request_, mine, lists); });
                 });
  }

  void copy_points(std::size_t copy, Input const& input) {
    for (Range const slice : input.slices()) {
      std::string points;
      comm_.together([&] {
        points.resize(narrow<std::size_t>(slice.count * input.row_bytes()));
        input.read(slice, points.data());
      });
      outputs_->write_copy(copy, slice.first, points);
    }
  }

  Communicator const& comm_;
  ExecutionSpace space_;
  Arguments const& arguments_;
  Inputs& inputs_;
  Fingerprints& fingerprints_;
  Request request_;
  Account& account_;
  io::ResultShape shape_;
  FileQueries source_;
  std::optional<Outputs> outputs_;
  std::optional<Supervisor> supervisor_;
  Buffer rows_;
  std::unique_ptr<RankReferences> references_; ///< Null if the ranks have regions.
  std::optional<regions::Regions> regions_;
};

} // namespace

void run_search(Runtime const& runtime, Arguments const& given) {
  Communicator const& comm = runtime.comm;
  Stopwatch const watch;
  Fingerprints fingerprints(comm, given);
  Inputs inputs(runtime, given);
  Arguments const arguments = with_effective_box(runtime, given, inputs);
  double const opening = watch.seconds();
  Request request{arguments.metric, arguments.largest_k()};
  if (inputs.self()) {
    request.self = arguments.include_self ? Self::first : Self::exclude;
  }
  Account account = plan_search(runtime, arguments, inputs, request);
  account.seconds.read = opening;
  account.labels =
      arguments.command == Command::classify ? inputs.classes.names() : inputs.label_names;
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
    Run(inputs, fingerprints, request, account).run();
    runtime.print(account.scores_text());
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
