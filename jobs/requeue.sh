# shellcheck shell=bash
# The part that the Slurm scripts share. They set `#SBATCH --signal=B:USR1@SECONDS`.

# search_or_requeue SRUN_OPTION... -- SEARCH_OPTION...
# Runs `kith search --resume`. Near the time limit it stops the search and requeues the job.
search_or_requeue() {
  local srun_options=() warned=false status=0
  while [[ $1 != -- ]]; do
    srun_options+=("$1")
    shift
  done
  shift

  # Some versions of srun do not inherit --cpus-per-task. A shell runs traps only while it waits.
  srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit "${srun_options[@]}" \
    "$KITH" search --resume "$@" &
  local step=$!
  trap 'warned=true; kill -USR1 "$step"' USR1
  wait "$step" || status=$?
  if $warned; then # The signal cut that wait short.
    status=0
    wait "$step" || status=$?
  fi

  # The limit ends a job that is too short to finish even one batch.
  if $warned && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < ${KITH_MOST_REQUEUES:-20})); then
    scontrol requeue "$SLURM_JOB_ID"
  fi
  return "$status"
}
