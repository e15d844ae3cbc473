import resource
import shutil
import subprocess
import sys

import pytest

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.model import Model
from hat_tracker_ros.tracking.association.network import SHIPPED_WEIGHTS
from model_helpers import HUB_EMBEDDER

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    from huggingface_hub import snapshot_download

    snapshot = snapshot_download(HUB_EMBEDDER, allow_patterns=["*.json", "*.safetensors"])
    return shutil.copytree(snapshot, tmp_path_factory.mktemp("models") / "mobilenet")


def test_a_folder_is_exported_once_and_again_if_the_cache_is_spoilt(model_folder, tmp_path):
    def open_folder():
        return Model(str(model_folder), "embedder", InferenceConfig(cache_dir=str(tmp_path)))

    open_folder()
    (cached,) = tmp_path.iterdir()
    whole, written = cached.read_bytes(), cached.stat().st_mtime_ns
    assert open_folder().on_cpu.input_shapes == [(-1, 3, 128, 64)]
    assert cached.stat().st_mtime_ns == written
    for spoilt in (whole[: len(whole) // 2], SHIPPED_WEIGHTS["default"].read_bytes()):
        cached.write_bytes(spoilt)
        open_folder()
        assert cached.read_bytes() == whole


def test_a_failed_export_leaves_no_cache(model_folder, tmp_path):
    with pytest.raises(InputError, match=r"detector\.model: cannot export"):
        Model(str(model_folder), "detector", InferenceConfig(cache_dir=str(tmp_path)))
    assert not list(tmp_path.iterdir())


def test_an_unwritable_cache_is_named(model_folder, tmp_path):
    (tmp_path / "file").touch()
    config = InferenceConfig(cache_dir=str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match=r"cannot write in .*file/cache"):
        Model(str(model_folder), "embedder", config)


def test_two_processes_fill_one_cache_at_once_and_say_so(model_folder, tmp_path):
    code = (
        "import logging, sys; logging.basicConfig(level='INFO');"
        "from hat_tracker_ros.inference.model import InferenceConfig, Model;"
        "Model(sys.argv[1], 'embedder', InferenceConfig(cache_dir=sys.argv[2]))"
    )
    command = [sys.executable, "-c", code, model_folder, tmp_path]
    processes = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    assert all("exporting" in process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert len(list(tmp_path.iterdir())) == 1


def test_a_full_cache_is_named(model_folder, tmp_path):
    config, limits = (
        InferenceConfig(cache_dir=str(tmp_path)),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(InputError, match=f"to {tmp_path}: .*too large"):
            Model(str(model_folder), "embedder", config)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
