# shellcheck shell=bash
# Trying an installed fedmeme as its user would. Sourced after packages.sh. Each function takes the
# prefix, works in the current folder, and uses nothing of a checkout.

unset LD_LIBRARY_PATH DESTDIR
export FEDMEME_OFFLINE=1

# quietly COMMAND...: shows what it printed only if it fails.
quietly() {
    local printed
    printed=$("$@" 2>&1) || die "$* failed:"$'\n'"$printed"
}

# expect TEXT COMMAND...: it must succeed, and print the text.
expect() {
    local printed
    printed=$("${@:2}" 2>&1) || die "${*:2} failed:"$'\n'"$printed"
    [[ $printed == *"$1"* ]] || die "${*:2} did not print \"$1\", but:"$'\n'"$printed"
}

write_experiment() {
    cp "$1/share/doc/fedmeme/docs/visits.csv" .
    echo '{"data": {"source": "visits.csv", "label": "diagnosis", "ignore": ["visit_id"]},
           "nodes": 2, "rounds": 3, "model": "linear"}' >visits.json
}

# check_stands_alone PREFIX FOLDER...: no file names one of the folders, or looks for libraries
# anywhere but beside itself. The module for MPI may look where that is.
check_stands_alone() {
    local folder file
    for folder in "${@:2}"; do
        ! grep -rlF "$folder/" "$1" >&2 || die "those files refer to $folder"
    done
    for file in "$1/bin/fedmeme" "$1"/lib*/libfedmeme.so "$1"/lib*/fedmeme/lib*; do
        [[ -e $file ]] || continue
        ! readelf -d "$file" | grep -E 'R(UN)?PATH' | grep -Ev '\[[$]ORIGIN[^:]*\]' >&2 ||
            die "$file has that run path"
    done
}

# A simulation, and an aggregator with two nodes under TLS, which must end with the same model.
check_runs() (
    local fedmeme=$1/bin/fedmeme url='' node
    write_experiment "$1"
    expect "Run 1 finished" "$fedmeme" sim visits.json

    quietly "$fedmeme" data split visits.json -o shares
    quietly "$fedmeme" certs init
    quietly "$fedmeme" certs issue hub --host 127.0.0.1

    trap 'jobs -p | xargs -r kill' EXIT
    : >hub.log
    timeout 120 "$fedmeme" aggregator visits.json --listen tls+tcp://127.0.0.1:0 --certs ca/hub \
        &>hub.log &
    local daemons=($!)
    until url=$(grep -om 1 'tls+tcp://127.0.0.1:[1-9][0-9]*' hub.log); do
        kill -0 "${daemons[0]}" || die "the aggregator did not start: $(cat hub.log)"
        sleep 0.1
    done

    for node in 1 2; do
        quietly "$fedmeme" certs issue "node-$node"
        timeout 120 "$fedmeme" node --connect "$url" --certs "ca/node-$node" --id "$node" \
            --data shares/node-"$node".* --state "state-$node" &>"node-$node.log" &
        daemons+=($!)
    done
    for node in "${daemons[@]}"; do
        wait "$node" || die "a daemon failed: $(tail hub.log node-?.log)"
    done
    expect $'\n2,1' "$fedmeme" runs sql --format csv \
        "SELECT count(model_sha256), count(DISTINCT model_sha256) FROM runs"
)

# try_examples PREFIX FOLDER: the program and the plugin that were built there.
try_examples() {
    expect pneumonia "$2/train_and_predict" visits.json \
        hospital Eastfield age 61 temperature 39 pulse 90 oxygen 93 cough wet
    expect finished "$1/bin/fedmeme" sim visits.json --plugin "$2/feddyn.so" --set algorithm=feddyn
}

check_examples() (
    local examples=$1/share/doc/fedmeme/examples flags libraries
    write_experiment "$1"

    quietly cmake -S "$examples" -B by-cmake -G Ninja "-DCMAKE_PREFIX_PATH=$1"
    expect "fedmeme_DIR:PATH=$1/" cat by-cmake/CMakeCache.txt
    quietly cmake --build by-cmake
    try_examples "$1" by-cmake

    PKG_CONFIG_LIBDIR=$(dirname "$(find "$1"/lib* -name fedmeme.pc -print -quit)")
    export PKG_CONFIG_LIBDIR PKG_CONFIG_PATH=
    read -ra flags < <(pkg-config --cflags fedmeme)
    read -ra libraries < <(pkg-config --libs fedmeme)
    mkdir by-pkg-config
    quietly cc -shared -fPIC "${flags[@]}" "$examples/feddyn.c" -o by-pkg-config/feddyn.so
    quietly cc "${flags[@]}" "$examples/train_and_predict.c" "${libraries[@]}" \
        "-Wl,-rpath,$(pkg-config --variable=libdir fedmeme)" -o by-pkg-config/train_and_predict
    try_examples "$1" by-pkg-config
)

# bash_offers PREFIX LINE: prints in brackets what Tab would offer at the end of the line.
# shellcheck disable=SC1091,SC2034,SC2317
bash_offers() (
    set +eu
    compopt() { :; }
    source "$1/share/bash-completion/completions/fedmeme"
    COMP_WORDBREAKS=$' \t\n"\'@><=;|&(:' COMP_LINE=$2 COMP_POINT=${#2}
    _fedmeme "$1/bin/fedmeme"
    echo "[${COMPREPLY[*]}]"
)

check_completion() {
    write_experiment "$1"
    expect "[sim]" bash_offers "$1" "fedmeme si"
    expect "[fedprox]" bash_offers "$1" "fedmeme sim visits.json --set algorithm=fedpro"
    expect "[visits.json]" bash_offers "$1" "fedmeme sim visits.j"
    expect "[visits.csv]" bash_offers "$1" "fedmeme sim --set data.source=visits.c"
    expect "[text json]" bash_offers "$1" "fedmeme node --log "
}
