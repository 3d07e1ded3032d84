#!/usr/bin/env bash
# Installs what is missing, builds Understudy and opens its window.
# With arguments it runs the command line instead.
set -euo pipefail
# shellcheck source=installer/setup.sh
source "$(dirname "$0")/setup.sh"

if (($#)); then
    build understudy-cli
    exec "$root/build/bin/understudy-cli" "$@"
fi

build understudy understudy-cli
if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} || $OSTYPE != linux* ]]; then
    exec "$root/build/bin/understudy"
fi

echo "There is no display for the window, so here is a run on a practice table." >&2
mkdir -p "$root/build/practice"
exec "$root/build/bin/understudy-cli" synth practice:clinic --epsilon 1 \
    --out "$root/build/practice/clinic.csv"
