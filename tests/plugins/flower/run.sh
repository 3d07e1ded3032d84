#!/usr/bin/env bash
# Sets Flower up as a user would, and runs three sites over it. Usage: run.sh [BUILD_FOLDER]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "${1:-$here/../../../build}")
export UNDERSTUDY_FLOWER=${UNDERSTUDY_FLOWER:-$build/flower-environment}
export UNDERSTUDY_HOME=$build/tests/home/flower UNDERSTUDY_CLI=$build/bin/understudy-cli
export FLWR_HOME=$UNDERSTUDY_HOME/flower-state PYTHONPATH=$build/share/understudy/flower

"$UNDERSTUDY_CLI" flower setup
exec "$UNDERSTUDY_FLOWER/bin/python" -B "$here/three_sites.py" -v "${@:2}"
