#include "distributed/regions/regions.hpp"

#include "base/narrow.hpp"

namespace kith::regions {
namespace {

/// `rows` are in their slices, whose first indices are `firsts`.
Vector<std::int64_t> indices_of(ExecutionSpace const& space, std::uint32_t const* rows,
                                Spans const& spans, std::vector<std::int64_t> const& firsts) {
  auto indices =
      uninitialised<Vector<std::int64_t>>(space, "Kith::Regions::indices", rows_in(spans));
  for (std::size_t rank = 0; rank < spans.size(); ++rank) {
    std::int64_t const start = spans[rank].first;
    std::int64_t const first = firsts[rank];
    Kokkos::parallel_for(
        "Kith::Regions::indices", range(space, spans[rank].count),
        KOKKOS_LAMBDA(std::int64_t i) { indices[start + i] = first + rows[start + i]; });
  }
  space.fence();
  return indices;
}

/// Sends a value of each reference of the slices to its region.
template <class T>
std::vector<T> deal(Distributor& distributor, Route const& route,
                    std::function<std::vector<T>()> const& mine) {
  Vector<T> values;
  distributor.comm.together(
      [&] { values = upload(distributor.space, "Kith::Regions::values", mine()); });
  Vector<T> const arrived = route.forward<T>(distributor, values.data());
  std::vector<T> dealt;
  distributor.comm.together(
      [&] { dealt = fetch(distributor.space, arrived.data(), route.received()); });
  return dealt;
}

} // namespace

Region::Region(Context const& context, Points const& references, std::int64_t first_index)
    : slice{first_index, references.rows} {
  Communicator const& comm = context.comm;
  ExecutionSpace const& space = context.space;
  Options options = context.planner->options();
  Distributor distributor(comm, space, context.planner->machine().staged,
                          &statistics.partition_bytes);
  map.emplace(distributor, references, options);
  Vector<Address> addresses;
  comm.together(
      [&] { addresses = map->addresses(space, references, first_index, Role::reference); });
  dealt = Route(distributor, std::exchange(addresses, {}), first_index);
  OwnedPoints const points = dealt.forward(distributor, references);
  map->measure(distributor, points.points);

  Vector<std::uint32_t> rows;
  comm.together([&] {
    rows = uninitialised<Vector<std::uint32_t>>(space, "Kith::Regions::rows", dealt.received());
  });
  distributor.move(dealt.rows().data(), dealt.out(), rows.data(), dealt.in(),
                   sizeof(std::uint32_t));
  std::vector<std::int64_t> const firsts = comm.gathered(first_index);
  comm.together([&] {
    indices = indices_of(space, rows.data(), dealt.in(), firsts);
    options.index_offset = 0;
    options.borrow = true;
    shard.emplace(space, points.points, options, points.storage);
    shard->assume_checked();
  });
}

Regions::Regions(Context const& context, Region& region, RestrictedRows const& restricted,
                 Shape const& shape, std::int64_t piece)
    : region_(region), staged_(context.planner->machine().staged),
      grouped_(restricted.restriction.groups != Groups::all), limits_(piece, context.comm.size()) {
  Restriction const& restriction = restricted.restriction;
  Distributor distributor(context.comm, context.space, staged_, &region.statistics.partition_bytes);
  local_.groups = restriction.groups;
  if (grouped_) {
    local_.reference_groups = deal<std::int64_t>(distributor, region.dealt,
                                                 [&] { return restricted.groups(context.space); });
  }
  if (!restriction.allows_all()) {
    marks_ = deal<std::uint8_t>(distributor, region.dealt,
                                [&] { return restricted.marks(context.space); });
    local_.mask = {reinterpret_cast<bool const*>(marks_.data()), region.dealt.received()};
  }
  context.comm.together([&] {
    RestrictedRows rows{local_, region.dealt.received(), 0, 0};
    rows.estimate(context.space);
    Shape own = shape;
    own.queries = divide_up(shape.queries, context.comm.size());
    timed(context.seconds->build, [&] { search_.emplace(context, *region.shard, rows, own); });
  });
}

OwnedQueries Regions::receive(Distributor& distributor, Route const& route,
                              Queries const& queries) const {
  OwnedQueries received;
  received.hold(route.forward(distributor, queries.points));
  if (grouped_) {
    received.hold_groups(route.forward(distributor, queries.groups));
  }
  return received;
}

} // namespace kith::regions
