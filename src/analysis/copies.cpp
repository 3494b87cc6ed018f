// Frequent rows, by the summary of Misra and Gries in each bucket of a hash table. A row is found
// if it makes up over a fifth of those in its bucket, in whatever order they come.

#include "analysis/copies.hpp"

#include "base/narrow.hpp"
#include "base/transfer.hpp"
#include "base/views.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace kith {
namespace {

/// A search with a mask is slower, so it must spare this many pairs for each point.
constexpr double least_spared = 16;
constexpr std::int64_t most_buckets = 1 << 14;
constexpr std::int64_t fetched_bytes = 1 << 16;

class FrequentRows {
public:
  FrequentRows(std::int64_t rows, std::int64_t row_bytes, std::int64_t bytes) {
    std::int64_t const bucket_bytes = narrow<std::int64_t>(sizeof(Bucket)) + 4 * row_bytes;
    buckets_.resize(narrow<std::size_t>(
        std::clamp<std::int64_t>(std::min(rows, bytes / bucket_bytes), 1, most_buckets)));
  }

  /// How many earlier rows are known to equal this one.
  std::int64_t add(std::string_view row) {
    std::size_t const hash = std::hash<std::string_view>()(row);
    Bucket& bucket = buckets_[hash % buckets_.size()];
    Entry* vacant = nullptr;
    for (Entry& entry : bucket) {
      if (entry.hash == hash && entry.row == row) {
        ++entry.votes;
        return entry.seen++;
      }
      vacant = entry.votes == 0 ? &entry : vacant;
    }
    if (vacant != nullptr) {
      vacant->hash = hash;
      vacant->votes = vacant->seen = 1;
      vacant->row = row;
    } else {
      for (Entry& entry : bucket) {
        --entry.votes;
      }
    }
    return 0;
  }

private:
  struct Entry {
    std::size_t hash = 0;
    std::int64_t votes = 0;
    std::int64_t seen = 0;
    std::string row;
  };
  using Bucket = std::array<Entry, 4>;

  std::vector<Bucket> buckets_;
};

} // namespace

std::optional<HostMask> without_copies(Communicator const& comm, ExecutionSpace const& space,
                                       RowPass const& pass, std::int64_t rows, std::int64_t total,
                                       std::int64_t kept, std::int64_t bytes) {
  HostMask mask;
  comm.together([&] {
    mask = HostMask(Kokkos::view_alloc(Kokkos::WithoutInitializing, "Kith::Copies::mask"),
                    narrow<std::size_t>(rows));
    std::fill_n(mask.data(), rows, true);
  });
  std::optional<FrequentRows> frequent;
  double spared = 0;
  pass([&](Points const& part, std::int64_t first) {
    std::int64_t const row_bytes = point_bytes(part.type, part.columns);
    if (!frequent) {
      frequent.emplace(rows, row_bytes, bytes);
    }
    std::int64_t const step = divide_up(fetched_bytes, row_bytes);
    for (std::int64_t done = 0; done < part.rows; done += step) {
      Points const piece = part.slice(done, std::min(step, part.rows - done));
      std::vector<char> const values =
          fetch(space, static_cast<char const*>(piece.data), piece.rows * row_bytes);
      for (std::int64_t i = 0; i < piece.rows; ++i) {
        std::int64_t const earlier =
            frequent->add({values.data() + i * row_bytes, narrow<std::size_t>(row_bytes)});
        if (earlier >= kept) {
          mask[first + done + i] = false;
          spared += static_cast<double>(earlier);
        }
      }
    }
  });
  if (comm.reduced(spared, Reduction::sum) <= least_spared * static_cast<double>(total)) {
    return std::nullopt;
  }
  return mask;
}

} // namespace kith
