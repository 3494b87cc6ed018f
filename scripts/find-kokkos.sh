#!/usr/bin/env bash
# Prints the CMake options that select Kokkos and Kokkos Kernels, which it builds if there are none.
# CMake runs it under pip, which must not change the system: missing packages are only named.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"

can_install() {
  false
}

find_kokkos "$(install_missing build)"
