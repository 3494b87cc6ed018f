#pragma once

#include "io/digest.hpp"

#include <kith/element.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kith::io {

/// What an output is for.
enum class Content {
  indices, ///< A format with room for indices and distances holds both, whichever is asked.
  distances,
  counts,   ///< One for each query, in ResultRows::indices.
  clusters, ///< The same for a cluster's number, or -1.
  bins,     ///< Counts of pairs, as a table that no Writer takes.
  classes,  ///< A class number for each query, or -1, in ResultRows::indices.
  values    ///< k numbers for each query, in ResultRows::distances.
};

/// Points that an HDF5 result holds beside the neighbours.
struct PointCopy {
  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// None for a vector of int64, such as the sizes of clusters.
  std::optional<ElementType> type = ElementType::float32;
};

/// Where each frame of a trajectory starts among the queries and among the references. Results
/// count both from the start of their frame. Without frames they are empty.
struct FrameStarts {
  std::vector<std::int64_t> queries{};
  std::vector<std::int64_t> references{};

  struct Place {
    std::int64_t frame = 0;
    std::int64_t first_query = 0;
    std::int64_t first_reference = 0;
  };

  bool empty() const { return queries.empty(); }
  Place of(std::int64_t query) const;
};

/// All that is known of a result before the search.
struct ResultShape {
  std::int64_t queries = 0;
  std::int64_t k = 0;
  std::int64_t largest_index = 0;                   ///< Checked against what the format can hold.
  ElementType distance_type = ElementType::float32; ///< float32 or float64.
  /// Names and values that HDF5 keeps as attributes. Other formats have no place for them.
  std::vector<std::pair<std::string, std::string>> parameters{};
  /// Names by index, for CSV's columns `query_name` and `name`. Several threads call them at once.
  std::function<std::string_view(std::int64_t)> query_name{};
  std::function<std::string_view(std::int64_t)> reference_name{};
  /// Set for a radius search, whose rows vary in length. Only HDF5 needs the true number.
  std::optional<std::int64_t> neighbours{};
  /// The names of the classes by number, or of the values.
  std::vector<std::string> names{};
  /// What binary formats store for each class; none unless all are whole numbers.
  std::vector<std::int64_t> class_values{};
  std::vector<PointCopy> copies{};
  bool shifts = false; ///< Whether neighbours have them. Formats of one array leave them out.
  FrameStarts frames{};
};

/// The results of `count` queries, from query `first` on, as contiguous rows of k on the host.
struct ResultRows {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t const* indices = nullptr;
  void const* distances = nullptr; ///< Of ResultShape::distance_type.
  /// In a radius search: count + 1 places in those arrays, from 0.
  std::int64_t const* offsets = nullptr;
  std::int32_t const* shifts = nullptr; ///< Three for each index.
};

/// One process owns an output: it creates or locks it. Only after that may the others join.
enum class Opening {
  create, ///< Starts the temporary file afresh.
  lock,   ///< Takes the temporary file as it is, to resume it or later to start it afresh.
  join    ///< Writes into the owner's file, and never renames or removes it.
};

/// How the rows of several processes get into one output.
enum class Placement {
  by_row,    ///< Rows have fixed places: each process calls write(), in any order.
  by_offset, ///< CSV or Parquet: each calls encode(), then write_at() with a prefix sum of sizes.
  by_count,  ///< Compressed rows: each calls write_after() with a prefix sum of neighbours.
  in_order   ///< A pipe or device: each calls encode(), and the owner write_at() in order.
};

class OutputFile;

/// An output, which gets its final name only in commit(). Until then an earlier file of that name
/// is intact. Every failure is a kith::Error that names the file.
class Writer {
public:
  /// Removes a temporary file that it created, unless commit() or keep() was called.
  virtual ~Writer() = default;

  virtual Placement placement() const = 0;

  /// Stores rows. Unless placement() is by_row they follow the bytes this process wrote last,
  /// so a lone process that goes in order needs nothing else.
  virtual void write(ResultRows const& rows) = 0;

  /// Stores compressed rows that follow this many neighbours of earlier rows.
  virtual void write_after(std::int64_t neighbours, ResultRows const& rows) = 0;
  /// Stores contiguous points of one of ResultShape::copies, from its row `first` on.
  virtual void write_copy(std::size_t copy, std::int64_t first, std::string_view points) = 0;

  /// The bytes of these rows, without the file's header.
  virtual std::string encode(ResultRows const& rows) const = 0;
  /// Stores encoded rows after `offset` bytes of earlier rows. The header is not counted.
  virtual void write_at(std::int64_t offset, std::string_view bytes) = 0;

  /// Where the header lies, and the rows of the first `queries`. Where rows differ, `length` is
  /// that of these rows: in bytes, or for compressed rows in neighbours.
  virtual std::vector<Span> finished(std::int64_t queries, std::int64_t length) const = 0;

  /// Waits until what this process wrote is on the disk. A full disk may show only here.
  virtual void sync() = 0;
  /// The owner adds what a format has besides the rows, once all who joined have called sync().
  /// commit() does it if it is not done.
  virtual void finish() = 0;
  /// The owner gives the file its final name, once all who joined have called sync().
  virtual void commit() = 0;
  /// Leaves the temporary file in place from now on, for a later run.
  virtual void keep() = 0;
};

/// Opens an output in its output_format(); "-" is CSV on standard output. Refuses at once a place
/// that cannot be written and a result that the format cannot hold. A symbolic link is followed,
/// never replaced.
std::unique_ptr<Writer> open_writer(std::string const& path, Content content,
                                    ResultShape const& shape, Opening opening = Opening::create);
/// The same for a file that is open already.
std::unique_ptr<Writer> open_writer(std::shared_ptr<OutputFile> file, Content content,
                                    ResultShape const& shape);

/// The placement() that a writer would have. It touches no file, and refuses as output_format().
Placement placement_of(std::string const& path, Content content, ResultShape const& shape);

/// Whether open_writer() takes this name for HDF5.
bool names_hdf5(std::string const& path);

/// Where the output lies until commit(); empty for a pipe, a device or standard output.
std::string temporary_path(std::string const& path);

/// Whether two paths lead to one regular file, or would once it is written.
bool same_file(std::string const& first, std::string const& second);

} // namespace kith::io
