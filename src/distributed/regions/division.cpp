#include "distributed/regions/division.hpp"

#include "base/narrow.hpp"
#include "base/transfer.hpp"
#include "engine/memory.hpp"

namespace kith::regions {

Division::Division(Communicator const& comm, Job job, ExchangeOptions const& exchange,
                   std::int64_t memory, std::size_t spare_bytes)
    : comm_(comm), job_(std::move(job)), exchange_(exchange), memory_(memory),
      spare_bytes_(spare_bytes), node_ranks_(comm.node().size()) {
  comm.together(
      [&] { job_.options = resolve(job_.options, job_.reference_type, job_.shape.dimension); });
}

bool Division::has_room() const {
  return job_.reference_bytes(false) * node_ranks_ <=
         narrow<std::int64_t>(free_device_memory() / 2);
}

// Ranks may have been given different algorithms and filters.
bool Division::is_due() const {
  bool due = false;
  comm_.together(
      [&] { due = job_.options.algorithm == Algorithm::tree && is_allowed() && has_room(); });
  return comm_.all(due);
}

void Division::divide(ExecutionSpace const& space, Points const& slice) {
  regions_ =
      std::make_unique<Regions>(comm_, space, slice, job_.options, job_.shape.staged, spare_bytes_);
}

std::int64_t Division::prepare(ExecutionSpace const& space, Points const& slice,
                               BatchShape const& shape, std::int64_t queries, std::int64_t most) {
  if (queries == 0) { // They may then have any number of columns.
    return 0;
  }
  job_.shape = shape;
  answered_ += queries;
  auto const fits = [&](std::int64_t piece) {
    return job_.batch_bytes(piece) + piece * (point_bytes(shape.type, shape.dimension) + 16) <=
           memory_;
  };
  bool wanted = false;
  comm_.together([&] {
    wanted = is_allowed() && fits(1) &&
             (exchange_.regions.has_value() || job_.pays(answered_, regions_ != nullptr)) &&
             (regions_ || has_room());
  });
  if (!comm_.all(wanted)) {
    return 0;
  }
  if (!regions_) {
    divide(space, slice);
  }
  most = std::min(most, largest_piece(job_.options, job_.share, shape));
  most = exchange_.batch > 0 ? std::min(most, runs_in(exchange_.batch, comm_.size())) : most;
  return comm_.reduced(greatest(1, most, fits), Reduction::minimum);
}

void for_each_piece(Communicator const& comm, ExecutionSpace const& space, Points const& mine,
                    std::int64_t first, std::vector<std::int64_t> const* groups, std::int64_t piece,
                    std::function<void(Range rows, BatchQueries const&)> const& turn) {
  std::int64_t const steps = comm.reduced(runs_in(mine.rows, piece), Reduction::maximum);
  for (std::int64_t step = 0; step < steps; ++step) {
    Range const rows = Range{0, mine.rows}.run(step, runs_in(mine.rows, steps));
    Points points = mine.slice(rows.first, rows.count);
    Vector<char> storage;
    Vector<std::int64_t> ids;
    comm.together([&] {
      if (!points.on_device || !is_contiguous(points)) {
        storage = uninitialised<Vector<char>>(space, "Kith::Regions::queries", bytes_of(points));
        points = copy_to_device(space, points, storage.data());
      }
      if (groups != nullptr) {
        ids = upload(space, "Kith::Regions::groups", values_of(*groups, rows));
      }
    });
    turn(rows, {points, first + rows.first, ids.data()});
  }
}

} // namespace kith::regions
