#pragma once

// How ranks write one file together, and read it back. All calls are collective.

#include "io/output/output_file.hpp"
#include <kith/communicator.hpp>

namespace kith::app {

/// Writes each rank's next rows, which follow those of the lower ranks. `length` is that of the
/// earlier rows, as in KeptOutput, and the new one is returned.
std::int64_t write_rows(Communicator const& comm, io::Writer& writer, io::OutputFile& file,
                        std::int64_t length, io::ResultRows const& mine);

/// Completes every rank's writes, by passing the parts of pages to their owners.
void exchange_page_parts(Communicator const& comm, io::OutputFile& file);

/// The checksum of all ranks' bytes, from each one's.
std::uint32_t combined_checksum(Communicator const& comm, std::uint32_t mine);

/// What some spans of a file hold.
struct Inspection {
  std::uint32_t checksum = 0;
  bool complete = true; ///< Whether the file is long enough.
  bool lines = true;    ///< Whether each span ends a line, and has no zero byte.
};

/// Each rank reads a part.
Inspection inspect(Communicator const& comm, io::OutputFile const& file,
                   std::vector<io::Span> const& spans);

} // namespace kith::app
