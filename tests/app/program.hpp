#pragma once

#include "support/answer.hpp"
#include "support/generate.hpp"
#include "support/oracle.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <set>
#include <string>

namespace kith::test {

struct Outcome {
  int status = 0; ///< The exit code, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// Runs the program as a user does, from a shell, in a folder that lasts for one test.
/// The program is the one beside this test, and the launcher is $KITH_MPIEXEC or mpiexec.
class Program : public ::testing::Test {
protected:
  Program();
  ~Program() override;

  /// The command line of a run: without a launcher if `ranks` is 0.
  static std::string command(std::string const& arguments, int ranks = 0);
  static std::string launcher();

  /// Starts a shell command, and returns the number of its process.
  int start(std::string const& line) const;
  Outcome wait(int process) const;
  Outcome shell(std::string const& line) const { return wait(start(line)); }
  Outcome run(std::string const& arguments, int ranks = 0) const {
    return shell(command(arguments, ranks));
  }
  /// Runs it, expects success, and returns its standard output.
  std::string succeed(std::string const& arguments, int ranks = 0) const;

  void write(std::string const& name, std::string const& bytes) const;
  void write_npy(std::string const& name, PointSet const& points) const;
  std::string read(std::string const& name) const;
  nlohmann::json read_json(std::string const& name) const;
  /// From a .npy file of indices and one of distances.
  Answer read_answer(std::string const& indices, std::string const& distances,
                     std::int64_t k) const;
  /// The names in the folder.
  std::set<std::string> files() const;

  std::filesystem::path folder;
};

::testing::AssertionResult holds(std::string const& text, std::string const& wanted);

/// Whether a run ended with this status and exactly one error from Kith, which holds `wanted`.
::testing::AssertionResult failed(Outcome const& outcome, int status, std::string const& wanted);

} // namespace kith::test
