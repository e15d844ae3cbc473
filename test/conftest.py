import functools
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import hat_tracker_ros.inference  # noqa: F401  (turns the libraries' telemetry off)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared(root):
    folder = Path(os.environ.get("HAT_TRACKER_DATA", root.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the labelled data and test models in {folder} (HAT_TRACKER_DATA)")
    return folder


@pytest.fixture(scope="session")
def yolox(shared):
    return shared / "models" / "yolox_nano.onnx"


@pytest.fixture(scope="session")
def osnet(shared):
    return shared / "models" / "osnet_x0_25_msmt17.onnx"


@pytest.fixture(scope="session")
def footage():
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = path / "hat_tracker_ros" / "vtest.avi"
    if not path.is_file():
        pytest.skip("needs vtest.avi, which scripts/support/fetch_footage downloads")
    return path


@pytest.fixture(scope="session")
def frames(footage):
    """The first second and a half of real footage: BGR images at 10 Hz."""
    import cv2

    capture = cv2.VideoCapture(str(footage))
    return [capture.read()[1] for _ in range(15)]


@pytest.fixture(scope="session")
def clip(frames, tmp_path_factory):
    from hat_tracker_ros.offline.writers import video_writer

    path = tmp_path_factory.mktemp("clip") / "walkers.mp4"
    with video_writer(path, 10) as add_image:
        for index, image in enumerate(frames[:6]):
            add_image(image, index / 10)
    return path


@pytest.fixture(scope="session")
def default_pipeline():
    """Also makes sure that the default models are in the cache."""
    from hat_tracker_ros.pipeline import Pipeline

    return Pipeline()


@pytest.fixture(scope="session")
def hub_embedder():
    """The settings of one that is exported, and so in the cache."""
    from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
    from hat_tracker_ros.vision.embedder import Embedder
    from model_helpers import HUB_EMBEDDER

    Embedder(config := EmbedderConfig(model=HUB_EMBEDDER), InferenceConfig())
    return config


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Small models with random weights, as folders, by a detector's type or `embedder`."""
    from random_models import save_detector, save_embedder

    @functools.cache
    def saved(kind):
        folder = tmp_path_factory.mktemp("models") / kind
        return save_embedder(folder) if kind == "embedder" else save_detector(kind, folder, True)

    return saved


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Runs the GPU engines' code on torch's CPU device. Gives the stand-in TensorRT's switches."""
    import torch

    import fake_tensorrt
    from hat_tracker_ros.inference import backends

    class Stream:
        cuda_stream = 7

        def wait_stream(self, other):
            pass

    monkeypatch.setitem(sys.modules, "tensorrt", fake_tensorrt)
    monkeypatch.setattr(fake_tensorrt, "_state", SimpleNamespace(builds=0, fails=None, spoil=None))
    monkeypatch.setattr(backends, "GPU", "cpu")
    monkeypatch.setattr(backends, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(backends, "torch_obstacle", lambda: "")
    monkeypatch.setattr(backends, "gpu_name", lambda: "no GPU")
    monkeypatch.setattr(torch.cuda, "Stream", Stream)
    monkeypatch.setattr(torch.cuda, "current_stream", Stream)
    # On a computer with TensorRT, other tests need these with the real one.
    names = [f"hat_tracker_ros.inference.tensorrt_{part}" for part in ("engine", "plan")]
    real = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    yield fake_tensorrt._state
    for name in names:
        sys.modules.pop(name, None)
    sys.modules.update(real)


@pytest.fixture
def fault(tmp_path, monkeypatch):
    """The file that faulty_node.py obeys."""
    (tmp_path / "fault").touch()
    monkeypatch.setenv("FAULT", str(tmp_path / "fault"))
    return tmp_path / "fault"
