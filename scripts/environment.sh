# Sourced by the other scripts.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install NAME EXTRAS [PIP OPTION...]: builds ascquant, incrementally, into .venv-NAME and puts that on the PATH.
install() {
    local venv=$root/.venv-$1 build=$root/build/$1 extras=$2
    shift 2
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    export PATH=$venv/bin:$PATH
    echo "Installing ascquant into $venv" >&2
    SKBUILD_BUILD_DIR=$build pip install --quiet "$@" "$root$extras" >&2
}
