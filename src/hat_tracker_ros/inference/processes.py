"""One-off work in a process of its own, so that its libraries do not stay in the node."""

import os
import subprocess
import sys
from pathlib import Path

from hat_tracker_ros.errors import InputError, last_line


def run_module(module: str, arguments: list[str | Path], failure: str) -> None:
    result = subprocess.run(
        [sys.executable, "-m", f"{__package__}.{module}", *arguments],
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        cause = last_line(result.stderr or f"exit status {result.returncode}")
        raise InputError(f"{failure}: {cause}")
