# shellcheck shell=bash
# Provides Apache Arrow's C++ library, for Parquet. Part of setup.sh.

# Debian 12 has no package of it, but Apache's own wheel of pyarrow holds the libraries and headers.
fetch_arrow() (
  local folder=$1 work
  lock "$folder.lock"
  [[ ! -d $folder ]] || return 0
  work=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  say "fetching Apache Arrow, for Parquet"
  python3 -m venv "$work/tools" &&
    "$work/tools/bin/pip" install --quiet --disable-pip-version-check --retries 1 --no-compile \
      --no-deps --only-binary :all: --target "$work/packages" 'pyarrow>=21,<28' &&
    mv "$work/packages" "$folder"
)

# Prints the CMake option that selects Kith's own Arrow, unless the system has one.
arrow_options() {
  local folder=${cache:?}/pyarrow
  if [[ ${KITH_CMAKE_OPTIONS:-} =~ KITH_WITH_ARROW=OFF|ApacheArrow_ROOT || $(probe ApacheArrow) ]]; then
    return
  fi
  if fetch_arrow "$folder" >&2; then
    echo "-DApacheArrow_ROOT=$folder"
  else
    say "Apache Arrow could not be fetched, so this build has no Parquet. See docs/building.md."
  fi
}
