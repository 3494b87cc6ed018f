#include "distributed/distributor.hpp"

#include "base/copy_bytes.hpp"
#include "base/narrow.hpp"
#include "distributed/transfers.hpp"

namespace kith {
namespace {

/// What goes to one other rank, and what comes from it.
struct Messages {
  int peer;
  char const* out;
  std::int64_t out_bytes;
  char* in;
  std::int64_t in_bytes;
  char* staged_in = nullptr;
};

/// Where the items of each rank's lists are.
Spans items_of(ExecutionSpace const& space, WithinLists const& lists, Spans const& spans) {
  Vector<Range> const items = upload(space, "Kith::Distributor::spans", spans);
  Vector<std::int64_t> const offsets = lists.offsets;
  auto const count = narrow<std::int64_t>(spans.size());
  Kokkos::parallel_for(
      "Kith::Distributor::spans", range(space, count), KOKKOS_LAMBDA(std::int64_t rank) {
        Range const rows = items[rank];
        items[rank] = {offsets[rows.first], offsets[rows.first + rows.count] - offsets[rows.first]};
      });
  return fetch(space, items.data(), count);
}

} // namespace

std::int64_t rows_in(Spans const& spans) {
  return std::accumulate(spans.begin(), spans.end(), std::int64_t{0},
                         [](std::int64_t sum, Range rows) { return sum + rows.count; });
}

void Distributor::move(void const* from, Spans const& out, void* to, Spans const& in,
                       std::int64_t row_bytes) {
  auto const messages_for = [&](int peer) {
    Range const sent = out[narrow<std::size_t>(peer)];
    Range const received = in[narrow<std::size_t>(peer)];
    return Messages{peer, static_cast<char const*>(from) + sent.first * row_bytes,
                    sent.count * row_bytes, static_cast<char*>(to) + received.first * row_bytes,
                    received.count * row_bytes};
  };
  std::vector<Messages> all;
  comm.together([&] {
    Messages const own = messages_for(comm.rank());
    copy_bytes<MemorySpace, MemorySpace>(space, own.in, own.out, own.out_bytes);
    std::int64_t bytes = 0;
    for (int step = 1; step < comm.size(); ++step) { // So that no rank is everyone's first.
      all.push_back(messages_for((comm.rank() + step) % comm.size()));
      bytes += all.back().out_bytes + all.back().in_bytes;
      if (sent_ != nullptr) {
        *sent_ += all.back().out_bytes;
      }
    }
    if (staged_) {
      if (narrow<std::size_t>(bytes) > staging_.size()) {
        staging_ = {};
        staging_ = decltype(staging_)(
            Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Distributor::staging"),
            narrow<std::size_t>(bytes + bytes / 8)); // The next may be a little longer.
      }
      char* next = staging_.data();
      for (Messages& messages : all) {
        copy_bytes<Kokkos::HostSpace, MemorySpace>(space, next, messages.out, messages.out_bytes);
        messages.out = next;
        messages.staged_in = next + messages.out_bytes;
        next = messages.staged_in + messages.in_bytes;
      }
    }
    space.fence();
  });
  Transfers transfers(comm);
  for (Messages const& messages : all) {
    transfers.receive(messages.peer, staged_ ? messages.staged_in : messages.in, messages.in_bytes);
    transfers.send(messages.peer, messages.out, messages.out_bytes);
  }
  transfers.wait();
  if (staged_) {
    comm.together([&] {
      for (Messages const& messages : all) {
        copy_bytes<MemorySpace, Kokkos::HostSpace>(space, messages.in, messages.staged_in,
                                                   messages.in_bytes);
      }
      space.fence();
    });
  }
}

WithinLists move_lengths(Distributor& distributor, WithinLists const& lists, Spans const& out,
                         Spans const& in) {
  ExecutionSpace const& space = distributor.space;
  Vector<std::int64_t> lengths;
  WithinLists arrived;
  distributor.comm.together([&] {
    lengths = uninitialised<Vector<std::int64_t>>(space, "Kith::Distributor::lengths",
                                                  lists.offsets.size() - 1);
    count_neighbours(space, lists, false, lengths.data());
    arrived.offsets =
        uninitialised<Vector<std::int64_t>>(space, "Kith::Within::offsets", rows_in(in) + 1);
  });
  distributor.move(lengths.data(), out, arrived.offsets.data(), in, sizeof(std::int64_t));
  distributor.comm.together([&] { arrived.total = counts_to_offsets(space, arrived.offsets); });
  return arrived;
}

void move_items(Distributor& distributor, WithinLists const& lists, Spans const& out,
                WithinLists& arrived, Spans const& in) {
  ExecutionSpace const& space = distributor.space;
  Spans items_out;
  Spans items_in;
  distributor.comm.together([&] {
    arrived.items = uninitialised<Vector<Neighbour>>(space, "Kith::Within::items", arrived.total);
    items_out = items_of(space, lists, out);
    items_in = items_of(space, arrived, in);
  });
  distributor.move(lists.items.data(), items_out, arrived.items.data(), items_in,
                   sizeof(Neighbour));
}

} // namespace kith
