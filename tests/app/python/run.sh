#!/usr/bin/env bash
# Tests the Python package in a new environment, away from the checkout.
# By default it builds the wheel. With --quick it takes the package in build/python, which
# -DUNDERSTUDY_PYTHON=ON makes. Other arguments go to pytest.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(realpath "$here/../../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python3 -m venv environment
pip=(environment/bin/pip --quiet --disable-pip-version-check)
if [[ ${1:-} == --quick ]]; then
    shift
    export PYTHONPATH=$root/build/python
else
    "${pip[@]}" wheel --no-deps --wheel-dir wheels "$root"
    "${pip[@]}" install wheels/understudy-*.whl
fi
"${pip[@]}" install pytest numpy pandas polars pyarrow
environment/bin/python -B -m pytest -q -p no:cacheprovider "$here" "$@"
