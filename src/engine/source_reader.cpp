#include "engine/source_reader.hpp"

#include "base/narrow.hpp"

namespace kith {

void SourceReader::start_upload(ExecutionSpace const& space, Range rows, char* out) {
  if (rows.count == 0) {
    return;
  }
  if (!on_gpu) {
    source_.read(rows.first, rows.count, out);
    return;
  }
  for (std::int64_t step = 0; step < divide_up(rows.count, part_rows()); ++step) {
    Range const part = rows.part(step, part_rows());
    if (auto const bytes = narrow<std::size_t>(part.count * row_bytes());
        staging_[0].size() < bytes) {
      staging_[0] = PinnedBytes(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Source::staging"), bytes);
    }
    source_.read(part.first, part.count, staging_[0].data());
    space.fence();
    copy_to_device(space, {staging_[0].data(), source_.type, part.count, source_.columns},
                   out + (part.first - rows.first) * row_bytes());
    std::swap(staging_[0], staging_[1]);
  }
}

OwnedPoints SourceReader::read(ExecutionSpace const& space, Range rows, std::string const& label) {
  OwnedPoints points(space, label, source_.type, rows.count, source_.columns);
  start_upload(space, rows, points.storage.data());
  space.fence();
  return points;
}

void SourceReader::for_each_range(Communicator const& comm, Pauses const& pauses,
                                  std::function<void(Range)> const& take) const {
  Range const mine = slice_of(comm, source_.rows);
  std::int64_t const steps = divide_up(divide_up(source_.rows, comm.size()), part_rows());
  for (std::int64_t step = 0; step < steps; ++step) {
    comm.together([&] { take(mine.part(step, part_rows())); });
    pauses.pause();
  }
}

OwnedPoints SourceReader::read_slice(Communicator const& comm, ExecutionSpace const& space,
                                     Pauses const& pauses) {
  Range const mine = slice_of(comm, source_.rows);
  OwnedPoints points;
  comm.together([&] {
    points = {space, "Kith::Source::references", source_.type, mine.count, source_.columns};
  });
  for_each_range(comm, pauses, [&](Range part) {
    start_upload(space, part, points.storage.data() + (part.first - mine.first) * row_bytes());
  });
  space.fence();
  return points;
}

void SourceReader::for_each_part(Communicator const& comm, ExecutionSpace const& space,
                                 Pauses const& pauses,
                                 std::function<void(Points const&, std::int64_t)> const& take) {
  OwnedPoints buffer;
  for_each_range(comm, pauses, [&](Range part) {
    if (buffer.points.rows < part.count || buffer.points.columns == 0) {
      buffer = {space, "Kith::Source::part", source_.type, part.count, source_.columns};
    }
    start_upload(space, part, buffer.storage.data());
    space.fence();
    take(buffer.points.slice(0, part.count), part.first);
  });
}

} // namespace kith
