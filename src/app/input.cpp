#include "app/input.hpp"

#include "base/narrow.hpp"
#include "base/transfer.hpp"

#include <fmt/core.h>

namespace kith::app {

Input::Input(Runtime const& runtime, std::vector<std::string> const& paths,
             io::ReadOptions const& options)
    : comm_(runtime.comm) {
  comm_.together([&] { reader_ = io::open_set(paths, options); });
  comm_.require_same({{paths.front(), fmt::format("{} x {} {}", rows(), reader_->columns(),
                                                  name_of(reader_->type()))}});
  for (std::string const& note : reader_->notes()) {
    runtime.say("note: " + note);
  }
}

void Input::read(Range rows, void* out) const {
  if (!scaling_) {
    if (rows.count > 0) {
      reader_->read(rows.first, rows.count, out);
    }
    return;
  }
  std::vector<char> stored(narrow<std::size_t>(std::min(rows.count, slice_rows()) *
                                               point_bytes(reader_->type(), columns())));
  for (std::int64_t step = 0; step < runs_in(rows.count, slice_rows()); ++step) {
    Range const slice = rows.run(step, slice_rows());
    reader_->read(slice.first, slice.count, stored.data());
    scale_on_host({stored.data(), reader_->type(), slice.count, columns()}, *scaling_,
                  static_cast<double*>(out) + slice.relative_to(rows).first * columns());
  }
}

void Input::start_upload(ExecutionSpace const& space, Range rows, char* out) const {
  if (!on_gpu) {
    read(rows, out);
    return;
  }
  for (std::int64_t step = 0; step < runs_in(rows.count, slice_rows()); ++step) {
    Range const slice = rows.run(step, slice_rows());
    if (auto const bytes = narrow<std::size_t>(slice.count * row_bytes());
        staging_[0].size() < bytes) {
      staging_[0] = PinnedBytes(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Input::staging"), bytes);
    }
    read(slice, staging_[0].data());
    space.fence();
    copy_to_device(space, {staging_[0].data(), type(), slice.count, columns()},
                   out + (slice.first - rows.first) * row_bytes());
    std::swap(staging_[0], staging_[1]);
  }
}

void Input::read_to_device(ExecutionSpace const& space, Range rows, char* out) const {
  start_upload(space, rows, out);
  space.fence();
}

Buffer Input::load_share(ExecutionSpace const& space, std::function<void()> const& check) const {
  Range const mine = share();
  Buffer rows;
  comm_.together([&] { rows = Buffer("Kith::Input::references", mine.count, row_bytes(), false); });
  for (Range const slice : slices()) {
    comm_.together([&] { start_upload(space, slice, rows.device(slice.first - mine.first)); });
    check();
  }
  space.fence();
  return rows;
}

RowPass Input::pass(std::function<void()> const& check) const {
  return [this, check](std::function<void(Points const&, std::int64_t)> const& take) {
    Buffer slice;
    comm_.together([&] {
      slice =
          Buffer("Kith::Input::slice", std::min(slice_rows(), share().count), row_bytes(), false);
    });
    for (Range const rows : slices()) {
      comm_.together([&] {
        read_to_device({}, rows, slice.device());
        take(slice.points(type(), rows.count), rows.first);
      });
      check();
    }
  };
}

std::vector<Range> Input::slices() const {
  std::vector<Range> slices;
  for (std::int64_t step = 0; step < runs_in(runs_in(rows(), comm_.size()), slice_rows()); ++step) {
    slices.push_back(share().run(step, slice_rows()));
  }
  return slices;
}

void Input::blame(BadValue const& bad) const {
  std::string place;
  comm_.together([&] { place = comm_.leads() ? reader_->place(bad.row(), bad.column()) : ""; });
  throw SharedError(place + ": " + bad.problem());
}

} // namespace kith::app
