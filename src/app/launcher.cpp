#include "app/launcher.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace kith::app {
namespace {

/// The value of the first of these environment variables that is set.
std::optional<long> first_set(std::initializer_list<char const*> names) {
  for (char const* const name : names) {
    if (char const* const value = std::getenv(name)) {
      return std::strtol(value, nullptr, 10);
    }
  }
  return std::nullopt;
}

/// An MPI library learns its rank from the launcher through PMI or PMIx, or through variables such
/// as these. A batch script's own shell has SLURM_PROCID, so only a job step counts.
std::optional<long> launcher_rank() {
  auto const rank =
      first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID",
                 "ALPS_APP_PE", "MV2_COMM_WORLD_RANK", "JSM_NAMESPACE_RANK", "FLUX_TASK_RANK"});
  return !rank && first_set({"SLURM_STEP_NUM_TASKS"}) ? first_set({"SLURM_PROCID"}) : rank;
}

/// How many processes the innermost launcher started, if it says. Slurm's count comes last, since
/// another launcher that is run in a job step inherits it.
std::optional<long> launcher_size() {
  if (auto const size = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"})) {
    return size;
  }
  char const* const job = std::getenv("PMIX_NAMESPACE");
  bool const another =
      first_set({"PMI_ID", "PALS_RANKID", "ALPS_APP_PE", "JSM_NAMESPACE_RANK", "FLUX_TASK_RANK"}) ||
      (job != nullptr && std::string_view(job).substr(0, 5) != "slurm");
  auto const tasks = first_set({"SLURM_STEP_NUM_TASKS"});
  return another && tasks == 1 ? std::nullopt : tasks;
}

/// A lone task needs no MPI, and in a step without PMI, such as `srun --pty bash`, it would abort.
bool needs_mpi() {
  auto const rank = launcher_rank();
  return rank && (*rank > 0 || launcher_size() != 1);
}

} // namespace

bool launched_first() {
  return launcher_rank().value_or(0) == 0;
}

MpiSession::MpiSession(int& argc, char**& argv)
    : started_(first_set({"KITH_MPI"}).value_or(needs_mpi() ? 1 : 0) != 0) {
  if (started_) {
    int provided = 0;
    check_mpi(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided));
  }
  world_ =
      started_ ? std::make_unique<Communicator>(MPI_COMM_WORLD) : std::make_unique<Communicator>();
}

MpiSession::~MpiSession() {
  world_.reset();
  if (started_) {
    MPI_Finalize();
  }
}

void MpiSession::check_launcher() const {
  long const launched = launcher_size().value_or(1);
  if (started_ && launched > 1 && world_->size() == 1) {
    throw SharedError(fmt::format(
        "the launcher started {} processes, but MPI sees only one. Use the mpirun of the MPI that "
        "Kith was built with, or srun --mpi=pmix. For separate runs, set KITH_MPI=0.",
        launched));
  }
}

void MpiSession::abort(int status) const {
  if (world_->size() > 1) {
    MPI_Abort(MPI_COMM_WORLD, status);
  }
}

} // namespace kith::app
