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

# Unpacks a wheel into the folder $scratch, by Debian's pip. The arguments are its requirement, and
# its checksums for x86-64 and for Arm64. Nothing of Python is used afterwards.
fetch_wheel() {
    local machine checksum
    machine=$(uname -m)
    case $(uname -s)-$machine in
    Linux-x86_64) checksum=$2 ;;
    Linux-aarch64) checksum=$3 ;;
    *) return 1 ;;
    esac
    python3 -m pip --version &>/dev/null || install_packages python3-pip ca-certificates || return
    echo "Fetching $1" >&2
    python3 -m pip download "$1" --dest "$scratch" --no-deps --quiet \
        --only-binary :all: --platform "manylinux_2_28_$machine" --python-version 3.11 \
        --retries 1 --timeout 10 --disable-pip-version-check >&2 &&
        echo "$checksum " "$scratch"/*.whl | sha256sum --check --quiet >&2 &&
        python3 -m zipfile --extract "$scratch"/*.whl "$scratch"
}

# Debian 12 lacks the next two libraries, so they are taken from their makers' wheels.

fetch_onnx_runtime() (
    local version=1.23.2 target=$root/build/lib/understudy/onnxruntime
    [[ ! -f $target/version-$version ]] || return 0
    scratch=$(mktemp -d) || return
    trap 'rm -rf "$scratch"' EXIT
    local files=$scratch/onnxruntime
    fetch_wheel "onnxruntime==$version" \
        da44b99206e77734c5819aa2142c69e64f3b46edc3bd314f6a45a932defc0b3e \
        bbfd2fca76c855317568c1b36a885ddea2272c13cb0e395002c402f2360429a6 &&
        rm -rf "$target" && mkdir -p "$target" &&
        cp "$files/LICENSE" "$files/ThirdPartyNotices.txt" "$target" &&
        cp "$files/capi/libonnxruntime.so.$version" "$target/libonnxruntime.so" &&
        touch "$target/version-$version"
)

fetch_arrow() (
    local version=27.0.0 target=$root/build/arrow
    [[ ! -d $target/pyarrow-$version.dist-info ]] || return 0
    scratch=$(mktemp -d) || return
    trap 'rm -rf "$scratch"' EXIT
    fetch_wheel "pyarrow==$version" \
        0502f77ea3847a587be5733d53be2e6ddc5ebebea47e75bd0803b62fc2c0df94 \
        f31c4913cc787c483612727d6464d8925271902d5d54f508f05f04cb30d0b4a4 &&
        rm -rf "$target" && mkdir -p "$target/pyarrow" &&
        mv "$scratch"/pyarrow/{include,libarrow.so.*,libparquet.so.*} "$target/pyarrow" &&
        mv "$scratch/pyarrow-$version.dist-info" "$target"
)

install_dependencies() {
    local packages
    mapfile -t packages < <(grep -vE '^(#|$)' "$root/installer/packages.txt")
    install_packages "${packages[@]}"
}

# Builds the named targets in build/.
build() {
    install_dependencies
    [[ -n ${UNDERSTUDY_ONNXRUNTIME:-} ]] || fetch_onnx_runtime ||
        echo "ONNX Runtime could not be fetched. Everything but pretrained encoders works." >&2
    fetch_arrow || echo "Arrow could not be fetched. Everything but Parquet and Arrow files works." >&2
    [[ -f $root/build/build.ninja ]] || cmake -S "$root" --preset default >&2
    cmake --build "$root/build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@" >&2
}
