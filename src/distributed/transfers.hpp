#pragma once

#include <kith/communicator.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kith {

/// Messages in flight. Between two ranks they are matched in the order in which they were posted.
/// The memory they use must outlive this object.
class Transfers {
public:
  /// MPI counts are 32-bit, so longer data goes as several messages of `longest` bytes.
  explicit Transfers(Communicator const& comm, std::int64_t longest = std::int64_t{1} << 30)
      : comm_(comm.handle()), longest_(longest) {}
  /// Waits: ranks fail at the same point, so whatever one has posted is answered.
  ~Transfers();
  Transfers(Transfers const&) = delete;
  Transfers& operator=(Transfers const&) = delete;

  void send(int peer, char const* data, std::int64_t bytes);
  void receive(int peer, char* data, std::int64_t bytes);
  void wait();

private:
  template <class Byte, class Post>
  void split(Post post, int peer, Byte* data, std::int64_t bytes);

  MPI_Comm comm_;
  std::int64_t longest_;
  std::vector<MPI_Request> requests_;
};

/// Whether messages go through copies on the host, given the user's choice, if any. Collective.
bool stages_messages(Communicator const& comm, std::optional<bool> gpu_aware_mpi);

/// Whether the MPI library says that it takes GPU memory. MPI must be running.
bool mpi_takes_gpu_memory();

} // namespace kith
