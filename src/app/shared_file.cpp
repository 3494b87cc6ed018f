#include "app/shared_file.hpp"

#include "base/narrow.hpp"
#include "base/partition.hpp"
#include "io/basics.hpp"

#include <numeric>

namespace kith::app {
namespace {

/// About the most that the leader holds of other ranks' rows on their way to a pipe.
constexpr std::int64_t relayed_bytes = 16 << 20;

/// Where each rank's part starts, and lastly where all end.
std::vector<std::int64_t> starts_of(Communicator const& comm, std::int64_t first,
                                    std::int64_t mine) {
  std::vector<std::int64_t> starts = comm.gathered(mine);
  starts.insert(starts.begin(), first);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// The leader writes every rank's bytes. It takes those of a few ranks at a time, so that it never
/// holds the whole batch.
void relay(Communicator const& comm, io::Writer& writer, std::vector<std::int64_t> const& starts,
           std::string bytes) {
  auto const ranks = narrow<std::size_t>(comm.size());
  auto const rank = narrow<std::size_t>(comm.rank());
  comm.together([&] {
    if (comm.leads()) {
      writer.write_at(starts.front(), bytes);
    }
  });
  for (std::size_t first = 1, end = 1; first < ranks; first = end) {
    while (end < ranks && starts[end] - starts[first] < relayed_bytes) {
      ++end;
    }
    std::vector<std::string> messages(ranks);
    if (first <= rank && rank < end) {
      messages.front().swap(bytes);
    }
    messages = comm.exchanged(messages);
    comm.together([&] {
      for (std::size_t from = first; comm.leads() && from < end; ++from) {
        writer.write_at(starts[from], messages[from]);
      }
    });
  }
}

} // namespace

std::int64_t write_rows(Communicator const& comm, io::Writer& writer, io::OutputFile& file,
                        std::int64_t length, io::ResultRows const& mine) {
  auto const rank = narrow<std::size_t>(comm.rank());
  std::vector<std::int64_t> starts{length};
  if (writer.placement() == io::Placement::by_row) {
    comm.together([&] { writer.write(mine); });
  } else if (writer.placement() == io::Placement::by_count) {
    starts = starts_of(comm, length, mine.count > 0 ? mine.offsets[mine.count] : 0);
    comm.together([&] { writer.write_after(starts[rank], mine); });
  } else {
    std::string bytes;
    comm.together([&] { bytes = writer.encode(mine); });
    starts = starts_of(comm, length, io::length_of(bytes));
    if (writer.placement() == io::Placement::in_order) {
      relay(comm, writer, starts, std::move(bytes));
    } else {
      comm.together([&] { writer.write_at(starts[rank], bytes); });
    }
  }
  exchange_page_parts(comm, file);
  return starts.back();
}

void exchange_page_parts(Communicator const& comm, io::OutputFile& file) {
  if (comm.size() > 1 && !file.is_stream()) {
    std::vector<std::string> messages;
    comm.together([&] { messages = file.take_page_parts(comm.size()); });
    messages = comm.exchanged(messages);
    comm.together([&] {
      for (std::string const& message : messages) {
        file.write_page_parts(message);
      }
    });
  }
}

std::uint32_t combined_checksum(Communicator const& comm, std::uint32_t mine) {
  auto const all = comm.gathered(mine);
  return std::accumulate(all.begin(), all.end(), std::uint32_t{0}, std::bit_xor<>());
}

Inspection inspect(Communicator const& comm, io::OutputFile const& file,
                   std::vector<io::Span> const& spans) {
  Inspection mine;
  comm.together([&] {
    for (io::Span const& span : spans) {
      Range const part = Partition({span.offset, span.count}, comm.size())[comm.rank()];
      std::int64_t end = part.first;
      file.read({part.first, part.count}, [&](std::int64_t offset, std::string_view bytes) {
        end = offset + io::length_of(bytes);
        mine.checksum ^= io::checksum_of(offset, bytes);
        mine.lines = mine.lines && bytes.find('\0') == std::string_view::npos &&
                     (end < span.offset + span.count || bytes.back() == '\n');
      });
      mine.complete = mine.complete && end == part.end();
    }
  });
  return {combined_checksum(comm, mine.checksum), comm.all(mine.complete), comm.all(mine.lines)};
}

} // namespace kith::app
