#pragma once

// Each page of an output has one writer. An NFS client writes back whole pages from its cache, so
// two nodes that write different bytes of a page can undo each other's work. A process therefore
// writes only the pages that it fills, and sends any part of a page to that page's owner. This
// needs no locks, and on Lustre no two nodes contend for a page.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kith::io {

/// A multiple of the page size of x86, ARM and POWER nodes.
constexpr std::int64_t page_bytes = 65536;

using WriteAt = std::function<void(std::int64_t offset, std::string_view bytes)>;

/// The parts of pages that one process has to pass on.
class PageParts {
public:
  /// Writes the pages that these bytes fill, alone or with the part before them. Holds the rest.
  void write_or_hold(std::int64_t offset, std::string_view bytes, WriteAt const& write);

  /// Gives up the parts, as a message for each process. A page's owner depends on its place alone,
  /// so it is the same in every batch.
  std::vector<std::string> take(int processes);
  /// Writes the parts in such a message.
  static void write_message(std::string_view message, WriteAt const& write);

private:
  void hold(std::int64_t offset, std::string_view bytes, WriteAt const& write);

  std::map<std::int64_t, std::string> parts_; ///< By the offset at which each ends.
};

} // namespace kith::io
