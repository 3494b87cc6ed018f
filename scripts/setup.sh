# shellcheck shell=bash
# The set-up that the other scripts share. docs/building.md describes it and its variables.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${KITH_BUILD_DIR:-$root/build}")
cache=$(realpath -m "${KITH_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-$build}/.cache}/kith}")
python_tools=$cache/python
# nproc obeys OpenMP's variables, which are meant for the search.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}

# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/kokkos.sh
source "$root/scripts/kokkos.sh"
# shellcheck source=scripts/arrow.sh
source "$root/scripts/arrow.sh"

say() {
  echo "kith: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

# lock FILE: keeps other runs out until this subshell ends. Some parallel file systems cannot.
lock() {
  mkdir -p "$(dirname "$1")"
  exec 9>>"$1"
  flock 9 2>/dev/null || true
}

cached() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

# The variables with which a user chooses Kokkos and the compiler.
choices() {
  local name
  for name in CXX CMAKE_PREFIX_PATH Kokkos{,Kernels}_{ROOT,DIR}; do
    [[ -z ${!name:-} ]] || echo "$name=${!name}"
  done
}

# A build keeps its Kokkos until the user chooses another, or the Kokkos or the checkout has moved.
is_configured() {
  [[ -e $build/CMakeCache.txt && (-e $build/build.ninja || -e $build/Makefile) &&
    $(cached CMAKE_CACHEFILE_DIR) -ef $build && -d $(cached Kokkos_DIR) ]] &&
    [[ -z $(choices) || $(choices) == "$(cat "$build/setup/choices" 2>/dev/null)" ]]
}

# find_kokkos LACKING: prints the CMake options that select Kokkos, one to a line. LACKING is what
# install_missing has left, to be named with the rest.
find_kokkos() {
  local lacking=$1 options
  mapfile -t options < <(kokkos_options)
  if ((${#options[@]} == 0)) && have_program apt-get; then
    lacking+=$'\n'$(install_missing kokkos)
    [[ ${lacking//$'\n'/} ]] || mapfile -t options < <(own_kokkos_options)
  fi
  ((${#options[@]})) || lacking+=$'\nkokkos\nkokkos-kernels'
  fail_if_missing "$lacking"
  printf '%s\n' "${options[@]}"
}

# configure_afresh LACKING
configure_afresh() {
  local found options
  found=$(find_kokkos "$1")
  mapfile -t options <<<"$found"
  rm -rf "$build"/{CMakeCache.txt,CMakeFiles,build.ninja,Makefile} "$build"/setup/*.ready
  cmake -S "$root" -B "$build" -G "$(generator)" "${options[@]}" \
    -DKITH_BUILD_TESTS=OFF -DKITH_BUILD_PYTHON=OFF
  choices >"$build/setup/choices"
}

# Makes $python_tools an environment with requirements.txt in it.
install_python_tools() (
  local wanted=$root/scripts/requirements.txt
  lock "$python_tools.lock"
  if ! cmp -s "$wanted" "$python_tools/requirements.txt"; then
    python3 -m venv --clear "$python_tools"
    "$python_tools/bin/pip" install --quiet --disable-pip-version-check -r "$wanted"
    cp "$wanted" "$python_tools/requirements.txt"
  fi
)

mention_unused_gpu() {
  [[ $(cached KITH_KOKKOS_DEVICES) =~ CUDA|HIP|SYCL ]] && return
  if [[ -e /dev/kfd ]] || compgen -G '/dev/nvidia[0-9]*' >/dev/null ||
    nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
    say "this machine has a GPU, but this build uses only the CPU. To use the GPU, set" \
      "CMAKE_PREFIX_PATH to a Kokkos and Kokkos Kernels built with CUDA or HIP, and run this" \
      "again. See docs/building.md."
  fi
}

# set_up STAGE [TARGET...]: makes ready the stage, build or test, and builds the targets, or all.
# It reads no standard input and writes no standard output, which belong to the program.
set_up() (
  local stage=$1 ready=$build/setup/$1.ready lacking options targets=("${@:2}")
  exec </dev/null >&2
  lock "$build/setup/lock"
  read -ra options <<<"${KITH_CMAKE_OPTIONS:-}"
  if ! is_configured || [[ ! $ready -nt $root/scripts/dependencies.txt ]]; then
    lacking=$(install_missing "build|$stage")
    is_configured || configure_afresh "$lacking"
    fail_if_missing "$lacking"
    mapfile -t -O "${#options[@]}" options < <(arrow_options)
    touch "$ready"
  fi
  if [[ $stage == test ]]; then
    install_python_tools
    if [[ $(cached KITH_BUILD_TESTS) != ON ||
      $(cached Python_EXECUTABLE) != "$python_tools/bin/python" ]]; then
      options=(-DKITH_BUILD_TESTS=ON -DKITH_BUILD_PYTHON=ON
        "-DPython_EXECUTABLE=$python_tools/bin/python" "${options[@]}")
    fi
  fi
  if ((${#options[@]})); then
    cmake -S "$root" -B "$build" "${options[@]}"
  fi
  cmake --build "$build" --parallel "$jobs" --target "${targets[@]:-all}" |
    sed -u -E '/^ninja: no work to do|Built target /d'
  mention_unused_gpu
)
