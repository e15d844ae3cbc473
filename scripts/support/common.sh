# Sourced by the scripts one folder up.
set -eo pipefail  # not -u: ROS's setup files read unset variables
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
support=$root/scripts/support
footage=${XDG_CACHE_HOME:-$HOME/.cache}/hat_tracker_ros/vtest.avi
export PIP_DISABLE_PIP_VERSION_CHECK=1

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf '%s: %s\n' "$(basename "$0")" "$*" >&2; exit 1; }
has_module() { "$1" -c "import $2" 2>/dev/null; }
ros_is_sourced() { [[ -n ${ROS_DISTRO:-} ]] && has_module python3 rclpy; }

require_build_tools() {
    for tool in cmake make c++; do
        command -v $tool >/dev/null || fail "$tool is missing: sudo apt install build-essential cmake"
    done
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "needs Python 3.10 or later"
}

# make_venv PYTHON FOLDER [venv options]
make_venv() {
    has_module "$1" ensurepip || fail "Python's venv module is missing: sudo apt install python3-venv"
    "$1" -m venv "${@:3}" "$2"
    "$2/bin/python" -m pip install --quiet --upgrade pip tomli
}

# install_dependencies VENV [EXTRA...]
install_dependencies() { "$1/bin/python" "$support/install_dependencies.py" "${@:2}"; }

# logged LOG COMMAND...: quiet unless it fails
logged() {
    "${@:2}" >"$1" 2>&1 || { tail -n 40 "$1" >&2; fail "$(basename "$2") failed; the whole log is $1"; }
}
