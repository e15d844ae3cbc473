"""Install the project's dependencies into this venv, keeping the system's torch, NumPy and OpenCV.

Usage: VENV/bin/python install_dependencies.py [EXTRA...]
"""

import importlib.metadata
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli

KEPT = ("numpy", "torch", "torchvision")
# These ask for NumPy 1.21.6 and work on Ubuntu 22.04's 1.21.5; pip would pick ancient releases.
STRICT_ABOUT_NUMPY = ("lap", "onnxruntime")


def from_system(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    return bool(spec and spec.origin) and not Path(spec.origin).is_relative_to(sys.prefix)


def pip_install(*arguments: str) -> None:
    # Compiling only what is later imported saves a fifth of the space.
    if subprocess.call([sys.executable, "-m", "pip", "install", "--no-compile", *arguments]):
        sys.exit(
            "pip could not install the dependencies; its reason is above. "
            'If that is the system\'s torch, see "Without internet" in docs/robot.md'
        )


def main() -> None:
    project = tomli.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"]
    for extra in sys.argv[1:]:
        wanted += project["optional-dependencies"][extra]

    # apt's OpenCV has no pip metadata, so it cannot be pinned, only left out.
    provided = ("opencv",) if from_system("cv2") else ()
    pins = [f"{name}=={importlib.metadata.version(name)}" for name in KEPT if from_system(name)]
    if pins or provided:
        print(f"Keeping the system's {', '.join([*pins, *provided])}", flush=True)
    if "numpy==1.21.5" in pins:
        pip_install("--no-deps", *(name for name in wanted if name.startswith(STRICT_ABOUT_NUMPY)))
        provided += STRICT_ABOUT_NUMPY

    with tempfile.NamedTemporaryFile("w", suffix=".txt") as constraints:
        print(*pins, sep="\n", file=constraints, flush=True)
        missing = (name for name in wanted if not name.startswith(provided))
        pip_install("--prefer-binary", "--constraint", constraints.name, *missing)


if __name__ == "__main__":
    main()
