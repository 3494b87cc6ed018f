#pragma once

#include <kith/communicator.hpp>

#include <memory>

namespace kith::app {

/// Whether this process is the first that its launcher started, or was started by none.
bool launched_first();

/// MPI, started only for several processes: starting it takes longer than a small search.
class MpiSession {
public:
  MpiSession(int& argc, char**& argv);
  ~MpiSession();
  MpiSession(MpiSession const&) = delete;
  MpiSession& operator=(MpiSession const&) = delete;

  bool started() const { return started_; }
  Communicator const& world() const { return *world_; }

  /// Throws if the launcher started several processes and MPI sees one: each would do the whole
  /// job, into the same files.
  void check_launcher() const;

  /// Ends all ranks, after an error that the others cannot know of.
  void abort(int status) const;

private:
  bool started_;
  std::unique_ptr<Communicator const> world_;
};

} // namespace kith::app
