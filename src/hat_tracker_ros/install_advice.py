"""The command that adds a package to the running Python, however that was set up."""

import importlib.metadata
import shlex
import sys
import sysconfig
from pathlib import Path

_NO_PIP = (
    f"{sys.executable} belongs to the system, which refuses pip: run scripts/install in the "
    "checkout, or install hat_tracker_ros into a venv"
)


def pip_advice(*requirements: str) -> str:
    is_managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").is_file()
    if is_managed and sys.prefix == sys.base_prefix:
        return _NO_PIP
    return _run(sys.executable, "-m", "pip", "install", *requirements)


def extra_advice(extra: str, setting: str = "") -> str:
    """`setting` is the KEY=VALUE that names a model, if the extra is only wanted to export that."""
    venv = Path(sys.prefix)
    scripts = venv.parent / "scripts"
    if venv.name == ".venv-robot" and scripts.is_dir():
        # Unlike plain pip, these keep the system's NumPy, OpenCV and torch.
        if setting:
            return _run(scripts / "install", "--set", setting)
        return _run(sys.executable, scripts / "support" / "install_dependencies.py", extra)
    try:
        return pip_advice(*_requirements(extra))
    except importlib.metadata.PackageNotFoundError:  # colcon installs no metadata
        return f"run scripts/install in the checkout, or pip install its extra {extra} in a venv"


def _requirements(extra: str) -> list[str]:
    """Spelled out: pip may take the project's own name for somebody else's package."""
    from packaging.requirements import Requirement

    found = []
    for wanted in map(Requirement, importlib.metadata.requires("hat_tracker_ros") or ()):
        marker, wanted.marker = wanted.marker, None
        if marker and marker.evaluate({"extra": extra}) and not marker.evaluate({"extra": ""}):
            found.append(str(wanted))
    return found


def _run(*command: str | Path) -> str:
    return f"run {shlex.join(map(str, command))}"
