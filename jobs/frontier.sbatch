#!/usr/bin/env bash
# A search on OLCF's Frontier, with a rank for each of a node's eight GPU dies. Never run there.
#
#   sbatch --account=PROJECT --nodes=4 jobs/frontier.sbatch --deck my-search.toml
#
#SBATCH --job-name=kith
#SBATCH --partition=batch
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=7
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
KITH_ROOT=${KITH_ROOT:-$SLURM_SUBMIT_DIR}
KITH=${KITH:-$KITH_ROOT/build-hip/bin/kith}
# shellcheck source=jobs/requeue.sh
source "$KITH_ROOT/jobs/requeue.sh"

# Each rank sees only its nearest GPU, so Kith passes messages through the host.
search_or_requeue --gpus-per-task=1 --gpu-bind=closest -- "$@"
