#!/usr/bin/env bash
# A search on NERSC's Perlmutter, with a rank for each of a node's four GPUs. Never run there.
#
#   sbatch --account=PROJECT --nodes=4 jobs/perlmutter.sbatch --deck my-search.toml
#
#SBATCH --job-name=kith
#SBATCH --constraint=gpu
#SBATCH --qos=regular
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --gpus-per-node=4
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
KITH_ROOT=${KITH_ROOT:-$SLURM_SUBMIT_DIR}
KITH=${KITH:-$KITH_ROOT/build-cuda/bin/kith}
# shellcheck source=jobs/requeue.sh
source "$KITH_ROOT/jobs/requeue.sh"

# Every rank sees all four GPUs, which GPU-aware MPI needs, and takes one by its rank on the node.
search_or_requeue --cpu-bind=cores --gpu-bind=none -- "$@"
