#!/usr/bin/env bash
# A search on any Slurm cluster, with one rank for each GPU. From Kith's folder, or with KITH_ROOT
# set to it:
#
#   sbatch --nodes=4 jobs/slurm.sbatch --deck my-search.toml
#
# For a CPU build, take out the two GPU options, give each rank a socket's cores, and set KITH to
# build/bin/kith. If srun cannot start MPI programs here, set SLURM_MPI_TYPE=pmix.
#
#SBATCH --job-name=kith
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
KITH_ROOT=${KITH_ROOT:-$SLURM_SUBMIT_DIR}
KITH=${KITH:-$KITH_ROOT/build-cuda/bin/kith}
# shellcheck source=jobs/requeue.sh
source "$KITH_ROOT/jobs/requeue.sh"

# Alone, --gpus-per-task would hide the node's other GPUs from a rank, which rules out GPU-aware MPI.
search_or_requeue --gpu-bind=none -- "$@"
