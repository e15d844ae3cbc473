"""Whether ONNX Runtime can start. A crash cannot be caught, so it is tried in another process."""

import signal
import subprocess
import sys

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.install_advice import pip_advice

# Some releases crash on import, and others on their first model.
_TRIAL = (
    "import onnxruntime, onnxruntime.datasets as examples;"
    "onnxruntime.InferenceSession(examples.get_example('sigmoid.onnx'))"
)


def require_onnxruntime() -> None:
    command = [sys.executable, "-c", _TRIAL]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode > 0:
        raise InputError(f"ONNX Runtime cannot start: {last_line(result.stderr)}")
    if result.returncode < 0:
        has_fix = sys.version_info >= (3, 11)  # 1.27 needs that
        raise InputError(
            f"ONNX Runtime crashes as it starts ({signal.strsignal(-result.returncode)}). On Arm, "
            "releases before 1.27 can do so while CPU cores are offline, as in a Jetson's low "
            "power modes: bring all cores online (on a Jetson, sudo nvpmodel -m 0)"
            + f", or {pip_advice('onnxruntime>=1.27')}"
            * has_fix
        )


if __name__ == "__main__":
    try:
        require_onnxruntime()
    except InputError as error:
        sys.exit(str(error))
