#!/usr/bin/env bash
# check.sh BUILD MPIEXEC [CMAKE_OPTION...]: unpacks the build's archive elsewhere, runs the program
# from there, and builds and runs a consumer and the manual's C++ against it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cpack --config "$build/CPackConfig.cmake" -B archive
mkdir -p moved consumer/pages
tar -xf archive/kith-*.tar.gz -C moved --strip-components=1
rm -r archive
if grep -rF -e "$build" -e "$(realpath "$here/../..")/" moved --include='*.cmake'; then
  echo "the installed package names the checkout or the build folder" >&2
  exit 1
fi
printf '0,0\n3,4\n' >points.csv
moved/bin/kith search --ref points.csv -k 1 | grep -E '^0,[01],1,5$'

python3 -B "$here/../python/manual.py" consumer/pages
cmake -S "$here" -B consumer "-Dkith_ROOT=$work/moved" "${@:3}"
cmake --build consumer --parallel 2
"$2" -n 2 consumer/simulation
for page in consumer/page-*; do
  "$2" -n 1 "$page"
done
