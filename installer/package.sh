#!/usr/bin/env bash
# Installs what is missing, and builds a Debian package in build/.
set -euo pipefail
# shellcheck source=installer/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages dpkg-dev file
build understudy understudy-cli
cd "$root/build"
rm -f understudy_*.deb
cpack >&2
echo "$PWD"/understudy_*.deb
