#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. ARGS go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"

set_up test
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
