# shellcheck shell=bash
# Functions that the scripts for running and testing share. Their messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs whichever of the named Debian packages are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so install the equivalents of installer/packages.txt by hand." >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

install_dependencies() {
    local packages
    mapfile -t packages < <(grep -vE '^(#|$)' "$root/installer/packages.txt")
    install_packages "${packages[@]}"
}

# Builds the named targets in build/.
build() {
    install_dependencies
    [[ -f $root/build/build.ninja ]] || cmake -S "$root" --preset default >&2
    cmake --build "$root/build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@" >&2
}
