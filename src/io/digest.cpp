#include "io/digest.hpp"

#include "io/basics.hpp"
#include "io/descriptor.hpp"
#include "io/failure.hpp"
#include "io/parallel.hpp"

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <xxhash.h>
#include <zlib.h>

#include <atomic>
#include <cerrno>

namespace kith::io {
namespace {

constexpr std::int64_t piece_bytes = 256 << 10;

} // namespace

void read_span(std::string const& path, int descriptor, Span span,
               std::function<void(std::int64_t, std::string_view)> const& take) {
  std::string piece(to_size(std::min(span.count, piece_bytes)), '\0');
  for (std::int64_t done = 0; done < span.count;) {
    auto const got = ::pread(descriptor, piece.data(),
                             to_size(std::min(span.count - done, piece_bytes)), span.offset + done);
    if (got == 0) {
      return;
    }
    if (got > 0) {
      take(span.offset + done, {piece.data(), to_size(got)});
      done += got;
    } else if (errno != EINTR) {
      fail_with_errno(path, "read the file");
    }
  }
}

std::uint64_t hash_of(std::string const& path, Span span) {
  Descriptor const file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file.get() < 0) {
    fail_with_errno(path, "open the file");
  }
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, static_cast<std::uint64_t>(span.offset));
  read_span(path, file.get(), span, [&](std::int64_t /*offset*/, std::string_view bytes) {
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
  });
  return XXH3_64bits_digest(&state);
}

std::uint32_t checksum_of(std::int64_t offset, std::string_view bytes) {
  // A CRC is linear, so each piece's is carried on to one far end, beyond that of any file.
  constexpr std::int64_t far_end = std::int64_t{1} << 62;
  std::atomic<uLong> checksum{0};
  run_tasks((length_of(bytes) + piece_bytes - 1) / piece_bytes, true, [&](std::int64_t number) {
    std::string_view const piece = bytes.substr(to_size(number * piece_bytes), piece_bytes);
    uLong const own = crc32_z(0, reinterpret_cast<Bytef const*>(piece.data()), piece.size());
    checksum ^= crc32_combine(own, 0, far_end - (offset + number * piece_bytes + length_of(piece)));
  });
  return static_cast<std::uint32_t>(checksum);
}

} // namespace kith::io
