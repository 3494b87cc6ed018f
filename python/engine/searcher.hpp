#pragma once

#include "engine/array.hpp"

#include <kith/options.hpp>
#include <kith/restriction.hpp>

#include <functional>
#include <map>
#include <string>

namespace kith::python {

/// What a search returns: (distances, indices), (distances, indices, offsets) or (counts).
enum class Kind { nearest, within, count };

struct Question {
  Kind kind = Kind::nearest;
  Array const* queries = nullptr; ///< Without them, the references.
  Self self = Self::exclude;
  std::int64_t k = 0;
  std::vector<double> radii{};
  Restriction restriction{};
  bool float64 = false; ///< The type of the distances.
};

struct Ranks {
  int communicator = 0; ///< The Fortran handle, which is an integer in every MPI.
  std::optional<bool> gpu_aware_mpi{};
  std::int64_t batch = 0;
};

/// An Index or a DistributedIndex. Any thread may call it.
class Searcher {
public:
  virtual ~Searcher() = default;

  /// `pause` is called between the slices of a long search, out of turn, and may throw.
  virtual Arrays ask(Question question, std::function<void()> const& pause) const = 0;
  /// The least, the greatest and the sum of each column.
  virtual std::vector<std::vector<double>> summary() const = 0;
  virtual std::map<std::string, std::int64_t> statistics() const { return {}; }

  std::int64_t size = 0;
  std::int64_t dimension = 0;
  std::int64_t index_offset = 0;
  /// Only an Index has these.
  std::string filter;
  Array references;
};

std::shared_ptr<Searcher> make_index(Array const& references, Options options);
std::shared_ptr<Searcher> make_distributed_index(Array const& references, Options const& options,
                                                 Ranks const& ranks);

/// The name and version of the MPI library that Kith calls. It does not start MPI.
std::string mpi_library();

} // namespace kith::python
