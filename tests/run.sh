#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=installer/setup.sh
source "$(dirname "$0")/../installer/setup.sh"

install_packages postgresql odbc-postgresql
build all
cd "$root"
exec ctest --preset default --parallel "$(getconf _NPROCESSORS_ONLN)" "$@"
