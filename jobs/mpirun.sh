#!/usr/bin/env bash
# A search on one machine under Open MPI, with one rank for each NVIDIA GPU, or with RANKS ranks:
#
#   jobs/mpirun.sh --deck my-search.toml
#
# With TIME_LIMIT set (8h, say) it stops cleanly by then. The same command goes on from there.
set -euo pipefail
KITH=${KITH:-$(dirname "$0")/../build-cuda/bin/kith}
if [[ -z ${RANKS:-} && -n ${CUDA_VISIBLE_DEVICES:-} ]]; then
  RANKS=$(tr , '\n' <<<"$CUDA_VISIBLE_DEVICES" | wc -l)
fi
RANKS=${RANKS:-$(nvidia-smi --list-gpus | grep -c ^GPU)}

# Each rank takes a GPU by its number, and an equal share of the cores.
exec mpirun -n "$RANKS" --bind-to none \
  timeout --foreground --preserve-status --signal=USR1 "${TIME_LIMIT:-0}" \
  "$KITH" search --resume "$@"
