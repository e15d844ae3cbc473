"""The TensorRT engine's logic, on a stand-in that runs the ONNX on the CPU."""

import importlib
import inspect
import logging
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

import fake_tensorrt
from hat_tracker_ros.config import DetectorConfig, EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.export import export
from hat_tracker_ros.inference.store import cache_folder
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.embedder import Embedder
from hat_tracker_ros.vision.sample import sample_scene
from hat_tracker_ros.vision.self_check import detections_differ

pytestmark = pytest.mark.slow


@pytest.fixture
def open_embedder(hub_embedder, pretend_gpu, tmp_path):
    (exported,) = cache_folder(InferenceConfig()).glob("embedder-timm--mobilenetv3_small_100*.onnx")

    def opened(**settings):
        inference = InferenceConfig(**{"cache_dir": str(tmp_path), **settings})
        return Embedder(EmbedderConfig(model=str(exported)), inference)

    return opened


def test_an_engine_is_built_once_with_progress_and_embeds_as_the_cpu_does(
    open_embedder, pretend_gpu, monkeypatch, caplog
):
    # By its dotted name, the package could give the copy of an earlier test.
    plan = importlib.import_module("hat_tracker_ros.inference.tensorrt_plan")
    monkeypatch.setattr(plan, "_PROGRESS_SECONDS", 0)
    with caplog.at_level(logging.INFO):
        open_embedder()
        embedder = open_embedder()
    assert (embedder.engine.description, pretend_gpu.builds) == ("tensorrt f16", 1)
    assert "Timing tactics 2/2" in caplog.text
    image, boxes = sample_scene(1920, 1080, people=37)
    expected = open_embedder(backend="onnxruntime").embed(image, boxes)
    for count in (37, 0, 1):
        cosines = (embedder.embed(image, boxes[:count]) * expected[:count]).sum(axis=1)
        assert cosines == pytest.approx(np.ones(count), abs=0.005)


def test_an_engine_is_rebuilt_when_damaged_or_made_for_something_else(
    open_embedder, pretend_gpu, tmp_path, monkeypatch
):
    def builds():
        before = pretend_gpu.builds
        assert open_embedder(precision="f32").engine.description == "tensorrt f32"
        return pretend_gpu.builds - before

    assert builds() == 1
    (plan,) = tmp_path.glob("*.plan")
    plan.write_bytes(plan.read_bytes()[:-100])
    assert (builds(), builds()) == (1, 0)
    pretend_gpu.fails = "load once"
    assert builds() == 1
    monkeypatch.setattr(backends, "gpu_name", lambda: "another GPU")
    assert builds() == 1
    monkeypatch.setattr(fake_tensorrt, "__version__", "11.4.0")
    assert (builds(), builds()) == (1, 0)


@pytest.mark.parametrize(
    ("spoil", "cause"), [(lambda x: x * np.nan, "NaN"), (lambda x: x[:, ::-1], "cosine of")]
)
def test_an_engine_that_disagrees_is_never_used(spoil, cause, open_embedder, pretend_gpu):
    pretend_gpu.spoil = spoil
    for _ in range(2):  # nor when it comes from the cache
        embedder = open_embedder()
        assert embedder.engine.description == "tensorrt f32"
        assert "not tensorrt f16" in embedder.model.reason and cause in embedder.model.reason
    assert pretend_gpu.builds == 2


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("parse", "unsupported operator"),
        ("build", "cannot build"),
        ("context", "out of memory"),
        ("run", "failed to run"),
    ],
)
def test_a_failure_is_an_error_if_named_and_else_gives_way(step, cause, open_embedder, pretend_gpu):
    pretend_gpu.fails = step
    with pytest.raises(InputError, match=f"inference.backend is tensorrt.*{cause}"):
        open_embedder(backend="tensorrt", precision="f32")
    embedder = open_embedder(precision="f32")
    assert embedder.engine.description == "openvino f32"
    assert cause in embedder.model.reason and "ONNX file needs TensorRT" in embedder.model.reason
    assert embedder.embed(*sample_scene()).any()


def test_an_unwritable_cache_is_named_before_any_build(open_embedder, pretend_gpu, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write in .*file/cache"):
        open_embedder(backend="tensorrt", cache_dir=str(tmp_path / "file" / "cache"))
    assert pretend_gpu.builds == 0


def test_one_detr_engine_takes_images_of_any_shape(pretend_gpu, models, tmp_path):
    export("detector", models("detr"), tmp_path / "detr.onnx", "test")
    config = DetectorConfig(model=str(tmp_path / "detr.onnx"), input_size=128)
    on_gpu, on_cpu = (
        Detector(config, InferenceConfig(backend=backend, cache_dir=str(tmp_path)))
        for backend in ("tensorrt", "onnxruntime")
    )
    image = sample_scene()[0]
    for part in (image, image[:, :200], image[:3], image):
        assert detections_differ(on_cpu.detect(part, 0), on_gpu.detect(part, 0)) == ""
    assert (on_gpu.engine.description, pretend_gpu.builds) == ("tensorrt f16", 1)
    with pytest.raises(InputError, match=r"not built for images of shape \(1, 3, 200, 64\)"):
        on_gpu.engine.run(torch.zeros(1, 3, 200, 64))


@pytest.mark.parametrize(
    ("spoil", "engine"),
    [(None, "f16"), (np.zeros_like, "f32"), (lambda x: np.roll(x, 3, axis=1), "f32")],
    ids=["sound", "finds nothing", "boxes shifted"],
)
def test_the_self_check_of_a_real_detector(spoil, engine, pretend_gpu, yolox, tmp_path):
    pretend_gpu.spoil = spoil
    detector = Detector(DetectorConfig(model=str(yolox)), InferenceConfig(cache_dir=str(tmp_path)))
    assert detector.engine.description == f"tensorrt {engine}"
    assert len(detector.detect(sample_scene()[0], 0.5)) == 5


def _names(owner, prefix=""):
    for name, value in vars(owner).items():
        is_ours = owner is not fake_tensorrt or getattr(value, "__module__", "") == "fake_tensorrt"
        if is_ours and not name.startswith("_"):
            yield prefix + name
            if inspect.isclass(value):
                yield from _names(value, f"{prefix}{name}.")


@pytest.mark.parametrize("major", [10, 11])
def test_the_real_bindings_have_every_name_of_the_stand_in(major, root, tmp_path):
    bindings = root / ".venv" / "tensorrt-bindings" / str(major)
    if not bindings.is_dir():
        pytest.skip("needs the bindings, which scripts/support/fetch_tensorrt_bindings downloads")
    # Libraries that do nothing are enough to import them.
    symbols = subprocess.check_output(["nm", "-Du", *bindings.glob("*/tensorrt.so")], text=True)
    wanted = re.findall(r"U (create\w+|get\w*(?:Plugin|Onnx)\w+|initLibNv\w+)", symbols)
    (tmp_path / "idle.c").write_text("".join(f"void {symbol}(void) {{}}" for symbol in wanted))
    for library in ("nvinfer", "nvinfer_plugin", "nvonnxparser"):
        command = ["cc", "-shared", "idle.c", "-o", f"lib{library}.so.{major}"]
        subprocess.run(command, cwd=tmp_path, check=True)
    code = """if True:
        import operator, sys
        import tensorrt_bindings as trt
        operator.attrgetter(*sys.argv[1:])(trt)
        assert list(trt.Dims([1, 3])) == [1, 3]
        assert int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED) in (0, 1)
        sys.modules["tensorrt"] = trt
        from hat_tracker_ros.inference import tensorrt_plan
        tensorrt_plan._Progress()
        print(trt.__version__)
    """
    names = list(_names(fake_tensorrt))
    assert {"IExecutionContext.execute_async_v3", "Logger.Severity.ERROR"} <= set(names)
    paths = {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": f"{bindings}:{root / 'src'}"}
    command = [sys.executable, "-c", code, *names]
    result = subprocess.run(command, env=os.environ | paths, capture_output=True, text=True)
    assert result.stdout.startswith(f"{major}."), result.stderr


def test_the_shipped_embedder_builds_in_half_precision(pretend_gpu, tmp_path):
    embedder = Embedder(EmbedderConfig(), InferenceConfig(cache_dir=str(tmp_path)))
    assert embedder.engine.description == "tensorrt f16", embedder.model.reason
