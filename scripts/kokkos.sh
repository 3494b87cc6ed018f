# shellcheck shell=bash
# Finds Kokkos and Kokkos Kernels, or builds them for OpenMP from the distribution's source package
# of Trilinos, which holds both. Part of setup.sh.

# Prints the CMake options that select the two, one to a line, if both are installed.
kokkos_options() {
  local found
  found=$(probe Kokkos KokkosKernels)
  if [[ $found == "Kokkos "*$'\n'"KokkosKernels "* ]]; then
    sed -E 's/^([^ ]+) /-D\1_DIR=/' <<<"$found"
  elif [[ $found == "Kokkos "* ]]; then
    say "not using the Kokkos in ${found#* }: no Kokkos Kernels was found to go with it."
  fi
}

# download_trilinos FOLDER: the system's sources rarely list source packages, so apt is given a
# private copy that does, with its own state. This needs no root.
download_trilinos() (
  local list parts file
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  cd "$1" || exit
  mkdir -p parts lists/partial cache
  for file in "$list" "$parts"*.list "$parts"*.sources; do
    if [[ -r $file ]]; then
      sed -E -e '/^\s*deb-src\s/d' -e 's/^\s*deb\s/deb-src /' -e 's/^Types:.*/Types: deb-src/I' \
        "$file" >"parts/${file//\//_}"
    fi
  done
  cat >apt.conf <<EOF
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$PWD/parts";
Dir::State::Lists "$PWD/lists";
Dir::Cache "$PWD/cache";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
EOF
  # Other vendors' repositories may have no source packages.
  apt-get -q -c apt.conf update || true
  apt-get -q -c apt.conf source --download-only trilinos
)

# build_part WORK PREFIX NAME OPTION...
build_part() {
  cmake -S "$1/$3" -B "$1/build-$3" -G "$(generator)" -Wno-dev --no-warn-unused-cli \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=17 -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    "-DCMAKE_INSTALL_PREFIX=$2" "${@:4}" &&
    cmake --build "$1/build-$3" --parallel "${jobs:?}" --target install
}

# build_kokkos PREFIX
build_kokkos() {
  local work=$1.work log=$1.log blas
  # The pthread build of OpenBLAS would fight Kokkos's threads for the cores. Linking this one by
  # its folder also puts that folder on the run-time path.
  blas=$(compgen -G '/usr/lib/*/openblas-openmp' | head -n 1)
  say "building Kokkos and Kokkos Kernels, once, into $1"
  rm -rf "$1" "$work"
  mkdir -p "$work"
  if ! {
    download_trilinos "$work" &&
      tar -xf "$work"/trilinos_*.orig.tar.?z -C "$work" --strip-components=2 --wildcards \
        --no-wildcards-match-slash '*/packages/kokkos' '*/packages/kokkos-kernels' &&
      build_part "$work" "$1" kokkos -DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_SERIAL=ON &&
      build_part "$work" "$1" kokkos-kernels "-DKokkos_ROOT=$1" \
        -DKokkosKernels_ADD_DEFAULT_ETI=OFF -DKokkosKernels_ENABLE_ALL_COMPONENTS=OFF \
        -DKokkosKernels_ENABLE_COMPONENT_BLAS=ON -DKokkosKernels_ENABLE_TPL_BLAS=ON \
        -DBLAS_LIBRARIES=openblas "-DBLAS_LIBRARY_DIRS=$blas"
  } >"$log" 2>&1; then
    tail -n 15 "$log" >&2
    say "Kokkos could not be built. The whole log is in $log."
    return 1
  fi
  rm -rf "$work"
  touch "$1/complete"
}

# Like kokkos_options, for Kith's own copy, which it builds the first time.
own_kokkos_options() {
  local prefix
  # A home folder may be shared by machines and compilers that cannot use each other's libraries.
  prefix=${cache:?}/kokkos-$({ uname -m && "${CXX:-c++}" --version; } | cksum | cut -d ' ' -f 1)
  lock "$prefix.lock"
  if [[ -e $prefix/complete ]] || build_kokkos "$prefix"; then
    Kokkos_ROOT=$prefix KokkosKernels_ROOT=$prefix kokkos_options
  fi
}
