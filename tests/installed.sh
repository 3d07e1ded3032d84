#!/usr/bin/env bash
# Installs a build into a scratch folder, runs it from there, and builds a plugin against it.
# Usage: installed.sh BUILD-FOLDER
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
example=$(cd "$(dirname "$0")" && pwd)/plugins/example
cmake --install "$1" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved"
cd "$scratch"
export UNDERSTUDY_HOME=$scratch/home
cli=moved/bin/understudy-cli

ldd $cli | grep -F "$scratch/moved" >/dev/null
$cli synth practice:clinic --epsilon 1 --out clinic.xlsx >/dev/null
test -s clinic.xlsx
test -s moved/share/understudy/flower/understudy_flower/__main__.py
test -s moved/share/understudy/manual/guide.md
grep -qF -- '\-\-epsilon' moved/share/man/man1/understudy-cli.1

cmake -S "$example" -B plugin -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved" >/dev/null
cmake --build plugin
UNDERSTUDY_PLUGIN_PATH=$scratch/plugin $cli methods | grep '^class-shares'
