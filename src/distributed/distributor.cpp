#include "distributed/distributor.hpp"

#include "base/copy_bytes.hpp"
#include "base/narrow.hpp"
#include "distributed/transfers.hpp"

namespace kith::regions {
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
      sent_ += all.back().out_bytes;
    }
    if (staged_) {
      if (narrow<std::size_t>(bytes) > staging_.size()) {
        staging_ = {};
        staging_ = decltype(staging_)(
            Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Regions::staging"),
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

} // namespace kith::regions
