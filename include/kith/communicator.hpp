#pragma once

#include <kith/error.hpp>

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kith {

enum class Reduction { minimum, maximum, sum };

/// Names and values of arguments.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// The ranks of a search. Every call but rank(), size(), leads() and handle() is collective.
class Communicator {
public:
  /// A lone process. It makes no MPI call, so MPI need not have been started.
  Communicator() = default;
  /// A duplicate, so that Kith's messages never meet the caller's.
  explicit Communicator(MPI_Comm comm);
  ~Communicator();
  Communicator(Communicator const&) = delete;
  Communicator& operator=(Communicator const&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Whether this is the rank that does what only one should.
  bool leads() const { return rank_ == 0; }

  /// MPI_COMM_NULL for a lone process.
  MPI_Comm handle() const { return comm_; }

  /// The ranks that share this rank's node.
  Communicator node() const;

  /// Combines the ranks' values, element by element. For double and std::int64_t.
  template <class T>
  void reduce(std::vector<T>& values, Reduction reduction) const;

  template <class T>
  T reduced(T value, Reduction reduction) const {
    std::vector<T> values{value};
    reduce(values, reduction);
    return values.front();
  }

  /// Whether it holds on every rank.
  bool all(bool holds) const {
    return reduced<std::int64_t>(holds ? 1 : 0, Reduction::minimum) != 0;
  }

  /// Every rank's value, in rank order.
  template <class T>
  std::vector<T> gathered(T const& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(static_cast<std::size_t>(size_), value);
    gather_in_place(values.data(), sizeof(T));
    return values;
  }

  /// Gives each rank its element of `values`, and returns those that the ranks give this one.
  template <class T>
  std::vector<T> exchanged(std::vector<T> values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    exchange_in_place(values.data(), sizeof(T));
    return values;
  }

  /// The same for bytes of any length, which may be none.
  std::vector<std::string> exchanged(std::vector<std::string> const& messages) const;

  /// The text of rank `root`.
  std::string broadcast(std::string text, int root = 0) const;

  /// Runs `work`, which must not communicate. If it throws on any rank, all throw the error of the
  /// lowest such rank, as a BadValue or a SharedError. A lone process throws it as it is.
  void together(std::function<void()> const& work) const;

  /// Throws on every rank unless all have the same settings.
  void require_same(Settings const& settings) const;

private:
  struct Adopt {};
  Communicator(Adopt, MPI_Comm comm);
  void gather_in_place(void* values, std::size_t bytes_each) const;
  void exchange_in_place(void* values, std::size_t bytes_each) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

/// What to tell a user of an exception. Running out of memory gets advice.
std::string message_of(std::exception const& error);

/// The MPI library's name and version.
std::string mpi_version();

/// Throws unless `status`, the result of an MPI call, is success.
void check_mpi(int status);

} // namespace kith
