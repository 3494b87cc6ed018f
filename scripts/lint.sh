#!/usr/bin/env bash
# Runs the linters named in ARGS, or all: format, layers, shell, python, nvcc, tidy.
# tidy reads the build folder that scripts/test.sh leaves.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"
cd "$root"

# each PATTERN... -- COMMAND...: runs xargs with COMMAND on the project's files that match.
each() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 -r "${@:2}"
}

lint_format() {
  each '*.cpp' '*.hpp' '*.cu' '*.cuh' -- clang-format --dry-run --Werror
}

lint_layers() {
  scripts/check-layers.sh
}

lint_shell() {
  each '*.sh' '*.sbatch' '*.slurm' '*.pbs' .ci/run -- shellcheck --external-sources
}

lint_python() {
  install_python_tools
  each '*.py' '*.pyi' -- "$python_tools/bin/ruff" check
  each '*.py' '*.pyi' -- "$python_tools/bin/ruff" format --check
  each '*.py' '*.pyi' ':!tests' -- "$python_tools/bin/mypy"
}

# The tensor-core kernels include no Kokkos header, so a machine without a GPU can compile them.
lint_nvcc() {
  if ! have_program nvcc; then
    say "there is no nvcc, so the CUDA kernels were not compiled."
    return
  fi
  local file architecture
  for file in src/filters/cuda/*.cu; do
    architecture=-arch=sm_80
    [[ $file != */wgmma_filter.cu ]] || architecture=-gencode=arch=compute_90a,code=sm_90a
    nvcc -std=c++17 -Isrc -Iinclude -Werror all-warnings "$architecture" -c "$file" -o /dev/null
  done
}

lint_tidy() {
  [[ -e $build/compile_commands.json ]] || fail "there is no build yet. Run scripts/test.sh first."
  # The compiler checks the warnings. Here they would only count those in Kokkos's headers.
  each '*.cpp' -- -n 1 -P "$jobs" clang-tidy -p "$build" --quiet --extra-arg=-w 2>&1 |
    sed -u -E '/^[0-9]+ warnings? generated/d'
}

lacking=$(install_missing lint)
fail_if_missing "$lacking"
(($#)) || set -- format layers shell python nvcc tidy
for linter; do
  declare -F "lint_$linter" >/dev/null || fail "there is no linter \"$linter\"."
  SECONDS=0
  "lint_$linter"
  say "$linter passed in $SECONDS s"
done
