# shellcheck shell=bash
# Installing what is missing. Sourced by the scripts, from the project's root.

# What the program is built against, on every processor. nng is apart, since Debian's may be too old.
# shellcheck disable=SC2034
LIBRARY_PACKAGES=(zlib1g-dev libssl-dev libsqlite3-dev libjansson-dev libzip-dev libopenblas-pthread-dev)
LIBRARY_PACKAGES+=(libpng-dev libjpeg-dev libcurl4-openssl-dev libarchive-dev libutf8proc-dev)

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "$0: $*"
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

has_apt() {
    has apt-get && has dpkg-query
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        die "there is no sudo here; ask root to run: $*"
    fi
}

# Whether the thing that a Debian package provides is here, from that package or not.
is_present() {
    case $1 in
    gcc) has cc ;;
    libc6-dev) has cc && cc -E -include stdio.h -x c /dev/null >/dev/null 2>&1 ;;
    ninja-build) has ninja ;;
    g++ | cmake | pkg-config | clang | clang-format | clang-tidy | shellcheck | git | python3 | chromium) has "$1" ;;
    zlib1g-dev) pkg-config --exists zlib ;;
    libssl-dev) pkg-config --exists libcrypto ;;
    libsqlite3-dev) pkg-config --exists sqlite3 ;;
    libjansson-dev) pkg-config --exists jansson ;;
    libutf8proc-dev) pkg-config --exists libutf8proc ;;
    libzip-dev) pkg-config --exists libzip ;;
    libpng-dev) pkg-config --exists libpng ;;
    libjpeg-dev) pkg-config --exists libjpeg ;;
    libcurl4-openssl-dev) pkg-config --exists libcurl ;;
    libarchive-dev) pkg-config --exists libarchive ;;
    libopenmpi-dev) has mpicc && mpicc -E -include mpi.h -x c /dev/null >/dev/null 2>&1 ;;
    binutils) has readelf && has strip ;;
    openmpi-bin) has mpiexec ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    libopenblas-pthread-dev) pkg-config --exists openblas ;;
    libnng-dev) [[ -n $(system_nng_version) ]] ;;
    dataset-fashion-mnist) [[ -d ${FEDMEME_DATA:-/usr/share/datasets}/fashion-mnist ]] ;;
    *) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1") == installed ]] ;;
    esac 2>/dev/null
}

# Installs those of the named Debian packages that are missing; on another system, lists them.
need_packages() {
    local package missing=()
    for package; do
        is_present "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    has_apt || die "install what these Debian packages provide, and run this again: ${missing[*]}"
    say "Installing with apt-get: ${missing[*]}"

    # One broken source should not stop an install that the others can serve.
    as_root apt-get update -qq >&2 || say "apt-get update failed; trying with the lists that are here"
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the name of a conda client, if there is one.
conda_client() {
    local client
    for client in micromamba mamba conda; do
        if has "$client"; then
            echo "$client"
            return 0
        fi
    done
    return 1
}

# conda_create FOLDER PACKAGE...: a new environment from conda-forge. Leaves none if it fails.
conda_create() {
    local folder=$1 client
    shift
    client=$(conda_client) || return 1

    say "Installing from conda-forge into $folder: $*"
    rm -rf "$folder"
    "$client" create -q -y -p "$PWD/$folder" --override-channels -c conda-forge "$@" >/dev/null || {
        rm -rf "$folder"
        return 1
    }
}

# Makes build/nng of an environment, which it removes. It takes only nng and its TLS: the
# environment's libgcc and libstdc++ must not shadow the system's.
take_nng_from() {
    rm -rf build/nng
    mkdir -p build/nng/lib build/nng/include
    cp -a "$1"/lib/lib{nng,mbed}*.so* build/nng/lib
    cp -a "$1/include/nng" build/nng/include
    rm -rf "$1"
}

# Prints "MAJOR.MINOR.PATCH", or nothing if the system has no nng.
system_nng_version() {
    echo NNG_MAJOR_VERSION.NNG_MINOR_VERSION.NNG_PATCH_VERSION |
        cc -E -P -include nng/nng.h -x c - 2>/dev/null | tail -n 1 | tr -d ' ' | grep -E '^[0-9.]+$' || true
}
