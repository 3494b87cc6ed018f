#include "program.hpp"

#include <sched.h>

namespace kith::test {
namespace {

using Start = Program;

TEST_F(Start, HelpIsPrintedOnce) {
  std::string const help = succeed("search --help");
  EXPECT_TRUE(holds(help, "--metric"));
  EXPECT_EQ(succeed("search --help", 2), help);
}

TEST_F(Start, ThreadsSpinBrieflyUnlessTheUserChooses) {
  auto const settings = [&](std::string const& variables) {
    return shell("env -u OMP_WAIT_POLICY OMP_DISPLAY_ENV=verbose " + variables + " " +
                 command("--help"))
        .err;
  };
  if (!holds(settings(""), "GOMP_SPINCOUNT")) {
    GTEST_SKIP() << "needs GNU OpenMP";
  }
  EXPECT_TRUE(holds(settings(""), "GOMP_SPINCOUNT = '1000'"));
  EXPECT_TRUE(holds(settings("GOMP_SPINCOUNT=7"), "GOMP_SPINCOUNT = '7'"));
  EXPECT_TRUE(holds(settings("OMP_WAIT_POLICY=passive"), "GOMP_SPINCOUNT = '0'"));
}

TEST_F(Start, InfoCountsTheRanks) {
  EXPECT_TRUE(holds(succeed("info"), "1 (1 on this node)"));
  EXPECT_TRUE(holds(succeed("info", 3), "3 (3 on this node)"));
}

TEST_F(Start, ALauncherThatMpiDoesNotUnderstandIsRefused) {
  if (!holds(succeed("info"), "Open MPI")) {
    GTEST_SKIP() << "imitates MPICH's launcher, so it needs Open MPI";
  }
  EXPECT_TRUE(failed(shell("PMI_RANK=0 PMI_SIZE=4 " + command("info")), 2, "started 4 processes"));
  EXPECT_EQ(shell("KITH_MPI=0 PMI_RANK=0 PMI_SIZE=4 " + command("info")).status, 0);
}

TEST_F(Start, ALoneTaskStartsNoMpi) {
  if (!holds(succeed("info"), "Open MPI")) {
    GTEST_SKIP() << "needs Open MPI, whose start it can make fail";
  }
  auto const starts_mpi = [&](std::string const& variables) {
    return shell("OMPI_MCA_pml=absent " + variables + " " + command("info")).status != 0;
  };
  std::string const step = "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 ";
  EXPECT_FALSE(starts_mpi(step));
  EXPECT_FALSE(starts_mpi(step + "PMI_RANK=0 PMI_SIZE=1"));
  EXPECT_FALSE(starts_mpi(step + "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0"));
  EXPECT_TRUE(starts_mpi(step + "KITH_MPI=1"));
  EXPECT_TRUE(starts_mpi("SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0"));
  // Another launcher, run from a shell in such a step.
  EXPECT_TRUE(starts_mpi(step + "PALS_RANKID=0"));
  EXPECT_TRUE(holds(shell(step + command("info", 2)).out, "2 (2 on this node)"));
}

TEST_F(Start, RanksShareTheCores) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  int const cores = CPU_COUNT(&mask);
  std::string const info = succeed("info");
  if (!holds(info, "OpenMP") || !holds(info, "Open MPI") || cores < 2) {
    GTEST_SKIP() << "needs the OpenMP back end, Open MPI and two cores";
  }
  auto const threads = [](int count) { return "OpenMP, " + std::to_string(count) + " thread"; };
  std::string const unset = "unset OMP_NUM_THREADS; ";
  EXPECT_TRUE(holds(shell(unset + command("info")).out, threads(cores)));
  EXPECT_TRUE(holds(shell(unset + "OMP_PROC_BIND=spread " + command("info")).out, threads(cores)));
  EXPECT_TRUE(holds(shell(unset + launcher() + " --bind-to none -n 2 " + command("info")).out,
                    threads(cores / 2)));
  EXPECT_TRUE(holds(shell("OMP_NUM_THREADS=5 " + command("info")).out, threads(5)));
  EXPECT_TRUE(holds(shell(launcher() + " --bind-to core -n 1 " + command("info --threads 9")).err,
                    "bound this rank to one core"));
}

} // namespace
} // namespace kith::test
