#!/usr/bin/env bash
# Builds the .run custom op package with CANN.
source "$(dirname "$0")/environment.sh"

usage="usage: $0 --soc SOC[,...] [--ops OPERATOR[,...]] [--output FOLDER]"
fail() {
    printf '%s\n' "$@" >&2
    exit 2
}

socs=${ASCQUANT_SOC:-} ops=${ASCQUANT_OPS:-} output=$root/dist
options=$(getopt --name "$0" --options h --longoptions soc:,ops:,output:,help -- "$@") || fail "$usage"
eval "set -- $options"
while [ "$1" != -- ]; do
    case $1 in
        --soc) socs=$2 ;;
        --ops) ops=$2 ;;
        --output) output=$2 ;;
        *) echo "$usage" && exit ;;
    esac
    shift 2
done
[ $# -eq 1 ] || fail "Unexpected argument: $2" "$usage"
[ -n "$socs" ] || fail "Name the SoC to build for." "$usage"

python=${PYTHON:-python3}
"$python" -B "$root/cmake/cann.py" "$socs"
mkdir -p -- "$output"
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cmake -S "$root" -B "$build" -DASCQUANT_SOC="$socs" -DASCQUANT_OPS="$ops" -DPython_EXECUTABLE="$(command -v "$python")" >&2
cmake --build "$build" --target npu_package --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
package=$(basename "$build"/npu/*.run)
mv -- "$build/npu/$package" "$output/$package"
echo "$output/$package"
