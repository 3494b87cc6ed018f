#!/usr/bin/env bash
# Builds a wheel from the last commit, through a git URL, installs it into a clean environment
# outside the checkout, and searches with the package and the program. It compiles everything anew.
set -euo pipefail
root=$(realpath "$(dirname "$(realpath "$0")")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

python3 -m venv clean
clean/bin/pip wheel --no-deps --wheel-dir wheels "$@" \
  "git+file://$root@$(git -C "$root" rev-parse HEAD)"
clean/bin/pip install --quiet wheels/*.whl
clean/bin/python - <<'PYTHON'
import kith

distances, indices = kith.Index([[0, 0], [3, 4]]).search(k=1)
assert distances.tolist() == [[5], [5]] and indices.tolist() == [[1], [0]]
PYTHON
printf '0,0\n3,4\n' >points.csv
clean/bin/kith search --ref points.csv -k 1 | grep -E '^0,[01],1,5$'
clean/bin/kith search --ref points.csv -k 1 --out found.parquet
clean/bin/kith info found.parquet:distances
echo "kith: $(basename wheels/*.whl) works"
