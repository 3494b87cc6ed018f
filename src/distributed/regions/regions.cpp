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
  Vector<char> const arrived = route.forward(distributor, values.data(), sizeof(T));
  std::vector<T> dealt;
  distributor.comm.together(
      [&] { dealt = fetch(distributor.space, as<T>(arrived), route.received()); });
  return dealt;
}

} // namespace

Regions::Regions(Communicator const& comm, ExecutionSpace const& space, Points const& slice,
                 Options const& options, bool staged, std::size_t spare_bytes)
    : comm_(comm), staged_(staged),
      spare_bytes_(spare_bytes), slice_{options.index_offset.value_or(0), slice.rows} {
  Distributor distributor(comm, space, staged, statistics_.partition_bytes);
  map_.emplace(distributor, slice, options);
  Vector<Address> addresses;
  comm.together([&] { addresses = map_->homes(space, slice, slice_.first, Role::reference); });
  dealt_ = Route(distributor, std::exchange(addresses, {}), slice_.first);
  Forwarded const region = receive(distributor, dealt_, slice, nullptr);
  points_ = region.storage;
  map_->measure(distributor, region.points);

  Vector<std::uint32_t> rows;
  comm.together([&] {
    rows = uninitialised<Vector<std::uint32_t>>(space, "Kith::Regions::rows", dealt_.received());
  });
  distributor.move(dealt_.rows().data(), dealt_.out(), rows.data(), dealt_.in(),
                   sizeof(std::uint32_t));
  std::vector<std::int64_t> const firsts = comm.gathered(slice_.first);
  comm.together([&] {
    indices_ = indices_of(space, rows.data(), dealt_.in(), firsts);
    Options local = options;
    local.index_offset = 0;
    local.borrow = true;
    shard_.emplace(space, region.points, local);
  });
}

void Regions::restrict_to(ExecutionSpace const& space, Restriction const& restriction,
                          std::int64_t first_group) {
  Distributor distributor(comm_, space, staged_, statistics_.partition_bytes);
  Restriction local{std::nullopt, restriction.groups};
  grouped_ = restriction.groups != Groups::all;
  if (grouped_) {
    local.reference_groups = deal<std::int64_t>(distributor, dealt_, [&] {
      auto const first = restriction.reference_groups.begin() + first_group;
      return std::vector(first, first + slice_.count);
    });
  }
  std::vector<std::uint8_t> allowed;
  if (restriction.allowed) {
    allowed = deal<std::uint8_t>(distributor, dealt_, [&] {
      std::vector<std::uint8_t> marks(narrow<std::size_t>(slice_.count));
      for (std::int64_t const index : *restriction.allowed) {
        if (index >= slice_.first && index < slice_.end()) {
          marks[narrow<std::size_t>(index - slice_.first)] = 1;
        }
      }
      return marks;
    });
    local.allowed.emplace();
  }
  comm_.together([&] {
    for (std::size_t row = 0; row < allowed.size(); ++row) {
      if (allowed[row] != 0) {
        local.allowed->push_back(narrow<std::int64_t>(row));
      }
    }
    eligible_.emplace(space, local, dealt_.received(), 0);
  });
}

Regions::Forwarded Regions::receive(Distributor& distributor, Route const& route,
                                    Points const& points, void const* groups) const {
  Forwarded forwarded;
  forwarded.storage =
      route.forward(distributor, points.data, point_bytes(points.type, points.columns));
  forwarded.points =
      Points(forwarded.storage.data(), points.type, route.received(), points.columns);
  forwarded.points.on_device = true;
  if (grouped_) {
    forwarded.groups = route.forward(distributor, groups, sizeof(std::int64_t));
  }
  return forwarded;
}

} // namespace kith::regions
