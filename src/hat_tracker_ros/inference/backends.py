"""Which engines can run on this computer, and the fix for those that cannot."""

import ctypes
import importlib.util
from typing import NamedTuple

from hat_tracker_ros.errors import last_line
from hat_tracker_ros.install_advice import pip_advice


class Choice(NamedTuple):
    backend: str
    precision: str

    def __str__(self) -> str:
        return f"{self.backend} {self.precision}"


# The fastest first. A model takes the first that runs here and agrees with FP32 on the CPU.
CHOICES = (
    Choice("tensorrt", "f16"),
    Choice("tensorrt", "f32"),
    Choice("torch", "f16"),
    Choice("torch", "f32"),
    Choice("openvino", "int8"),
    Choice("openvino", "bf16"),
    Choice("openvino", "f32"),
    Choice("onnxruntime", "f32"),
)
BACKENDS = tuple(dict.fromkeys(choice.backend for choice in CHOICES))
GPU_BACKENDS = ("tensorrt", "torch")
OLDEST_TENSORRT = (10, 3)
GPU = "cuda"


def obstacle(backend: str) -> str:
    """What keeps an engine from running, with its fix; empty if nothing does."""
    if backend not in GPU_BACKENDS:
        return "" if _is_installed(backend) else f"it is not installed ({pip_advice(backend)})"
    # Importing torch takes seconds, so the quick questions come first.
    if not has_nvidia_driver():
        return "there is no NVIDIA driver (in a container, pass --gpus all or --runtime nvidia)"
    if backend == "tensorrt" and (found := _tensorrt_obstacle()):
        return found
    return torch_obstacle()


def version(backend: str) -> str:
    return str(importlib.import_module(backend).__version__)


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def torch_obstacle() -> str:
    try:
        import torch
    except (ImportError, OSError) as error:
        fix = f"{pip_advice('torch')}; on a Jetson, install NVIDIA's build instead"
        return f"torch cannot be imported: {last_line(error)} ({fix})"
    fix = "install a CUDA build of torch that suits the driver; on a Jetson, NVIDIA's"
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is a CPU build ({fix})"
    return "" if torch.cuda.is_available() else f"torch {torch.__version__} sees no GPU ({fix})"


def gpu_name() -> str:
    import torch

    major, minor = torch.cuda.get_device_capability()
    return f"{torch.cuda.get_device_name()}, compute capability {major}.{minor}"


def _tensorrt_obstacle() -> str:
    fix = f"{pip_advice('tensorrt')}; on a Jetson, apt install python3-libnvinfer instead"
    if not _is_installed("tensorrt"):
        return f"TensorRT is not installed ({fix})"
    try:
        found = version("tensorrt")
    except (ImportError, OSError) as error:
        return f"TensorRT cannot be imported: {last_line(error)} ({fix})"
    if tuple(map(int, found.split(".")[:2])) < OLDEST_TENSORRT:
        return f"TensorRT {found} is older than 10.3 (upgrade it; on a Jetson, to JetPack 6.1)"
    return ""


def _is_installed(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    return bool(spec and spec.origin)  # a bare folder of that name has no origin
