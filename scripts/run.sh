#!/usr/bin/env bash
# Installs what is missing, builds Kith, and runs `kith ARGS`. Without ARGS it runs a demo.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"

set_up build kith-program kith-demo-data
if (($# == 0)); then
  cd "$root"
  "$build/bin/kith-demo-data" build/demo
  set -- search --deck inputs/demo.toml
fi
exec "$build/bin/kith" "$@"
