import resource
import shutil
import subprocess
import sys

import pytest

import fake_tensorrt
from hat_tracker_ros.cli.main import main
from hat_tracker_ros.config import DetectorConfig, EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.store import cache_folder
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.embedder import Embedder

without_gpu = pytest.mark.skipif(backends.has_nvidia_driver(), reason="needs there to be no GPU")
pytestmark = pytest.mark.slow


@without_gpu
@pytest.mark.parametrize("backend", backends.GPU_BACKENDS)
def test_a_named_engine_that_is_missing_is_an_error(backend, hub_embedder):
    with pytest.raises(InputError, match=f"backend is {backend}.*no NVIDIA driver"):
        Embedder(hub_embedder, InferenceConfig(backend=backend))


@without_gpu
def test_without_a_gpu_torch_is_never_imported_and_the_log_says_why(default_pipeline):
    code = (
        "import logging, sys; logging.basicConfig(level='INFO');"
        "from hat_tracker_ros.pipeline import Pipeline; Pipeline(detect=False);"
        "assert not {'torch', 'onnx', 'huggingface_hub'} & set(sys.modules)"
    )
    log = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "the fastest here; not tensorrt or torch: there is no NVIDIA driver" in log.stderr


def test_an_old_tensorrt_gives_way_to_torch(hub_embedder, pretend_gpu, monkeypatch):
    monkeypatch.setattr(fake_tensorrt, "__version__", "8.6.2")
    embedder = Embedder(hub_embedder, InferenceConfig(precision="f32"))
    assert embedder.engine.description == "torch f32"
    assert "TensorRT 8.6.2 is older than 10.3" in embedder.model.reason


def test_a_copied_export_without_its_weights_never_waits_for_the_network(
    hub_embedder, pretend_gpu, monkeypatch, tmp_path
):
    monkeypatch.setattr(fake_tensorrt, "__version__", "8.6.2")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", pytest.fail)
    embedder = Embedder(hub_embedder, InferenceConfig())
    assert embedder.engine.description.startswith("openvino")
    assert "not its weights" in embedder.model.reason


@without_gpu
def test_prepare_reports_the_engines_their_fixes_and_the_times(yolox, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["prepare", "--set", f"detector.model={yolox}"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "GPU none found" in lines
    assert f"onnxruntime {backends.version('onnxruntime')}" in lines
    assert any(line.startswith("tensorrt missing: there is no NVIDIA driver (") for line in lines)
    timed = [line.split()[0] for line in lines if line.endswith(" ms")]
    assert timed == ["detector", "camera_motion", "embedder", "tracker"]


def test_bf16_is_checked_once_and_dropped_if_it_disagrees(osnet, tmp_path, monkeypatch):
    def opened(cache):
        inference = InferenceConfig(backend="openvino", cache_dir=str(tmp_path / cache))
        return Embedder(EmbedderConfig(model=str(osnet)), inference)

    if opened("first").engine.description != "openvino bf16":
        pytest.skip("needs a CPU with bf16")
    monkeypatch.setattr("hat_tracker_ros.vision.self_check.MIN_COSINE", 1.1)
    assert opened("first").engine.description == "openvino bf16"
    (tmp_path / "unwritable").touch()
    for cache in ("second", "second", "unwritable"):
        embedder = opened(cache)
        assert embedder.engine.description == "openvino f32"
        assert "not openvino bf16: an embedding has a cosine" in embedder.model.reason


def test_a_damaged_int8_model_is_made_again_and_a_full_disk_only_costs_speed(
    default_pipeline, tmp_path
):
    if "int8" not in default_pipeline.engines["detector"]:
        pytest.skip("needs OpenVINO and a CPU with VNNI")
    (exported,) = cache_folder(InferenceConfig()).glob("detector-facebook--detr-resnet-50-v?.onnx")
    (tmp_path / exported.name).symlink_to(exported)
    shutil.copytree(exported.parent / "precisions", tmp_path / "precisions")
    damaged = tmp_path / f"{exported.stem}-int8.onnx"
    damaged.write_bytes(b"cut short")
    settings = DetectorConfig(input_size=320), InferenceConfig(cache_dir=str(tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        detector = Detector(*settings)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "int8" not in detector.engine.description
    assert f"not openvino int8: cannot make {damaged}" in detector.model.reason
    assert "int8" in Detector(*settings).engine.description
