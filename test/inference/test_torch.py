"""The torch engine and the GPU's pre- and post-processing, on torch's CPU device."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.inference import torch_engine
from hat_tracker_ros.inference.networks import load_network
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.vision.devices import Host
from hat_tracker_ros.vision.preprocess import BYTES_BGR, IMAGENET, Preprocessor
from hat_tracker_ros.vision.sample import sample_scene
from hat_tracker_ros.vision.torch_device import TorchDevice
from model_helpers import detect_and_embed

SCENE = sample_scene()[0]
pytestmark = pytest.mark.slow


@given(st.lists(st.integers(1, 480), min_size=4, max_size=4), st.booleans())
def test_torch_prepares_images_as_opencv_does(sides, normalised):
    height, width, new_height, new_width = sides
    colours, one_level = (IMAGENET, 1 / 57) if normalised else (BYTES_BGR, 1)
    expected, found = (
        Preprocessor(device, colours)(
            [device.upload(SCENE[:height, :width])], new_width, new_height
        )
        for device in (Host(), TorchDevice("cpu"))
    )
    assert np.abs(expected - found.numpy()).max() < 2.5 * one_level  # OpenCV rounds at each step


def test_hub_models_give_the_cpus_results_from_one_upload(
    default_pipeline, hub_embedder, pretend_gpu, frames, monkeypatch
):
    settings = [
        "inference.precision=f32",
        "detector.input_size=320",
        f"embedder.model={hub_embedder.model}",
    ]
    on_cpu, on_gpu = (
        Pipeline(load_config(None, [*settings, f"inference.backend={backend}"]))
        for backend in ("onnxruntime", "torch")
    )
    uploads, downloads, upload, download = [], [], TorchDevice.upload, TorchDevice.download
    monkeypatch.setattr(TorchDevice, "upload", lambda d, x: uploads.append(x) or upload(d, x))
    monkeypatch.setattr(TorchDevice, "download", lambda d, x: downloads.append(x) or download(d, x))
    expected, found = (detect_and_embed(pipeline, frames[0]) for pipeline in (on_cpu, on_gpu))
    assert on_gpu.engines == {"detector": "torch f32", "embedder": "torch f32"}
    assert [(x.dtype, x.shape) for x in uploads if isinstance(x, np.ndarray)] == [
        (np.uint8, frames[0].shape)
    ]
    assert [x.shape[1] for x in downloads] == [6, 416]
    embedded = expected.embeddings.any(axis=1)
    assert embedded.sum() >= 2
    nearest = found[np.abs(expected.boxes[embedded, None] - found.boxes).max(2).argmin(1)]
    assert nearest.boxes == pytest.approx(expected.boxes[embedded], abs=2)
    assert (nearest.embeddings * expected.embeddings[embedded]).sum(axis=1).min() > 0.95


@pytest.mark.parametrize("kind", ["detr", "d_fine", "rt_detr_v2", "rf_detr", "embedder"])
def test_half_precision_is_near_full(kind, models, pretend_gpu):
    role, images = "embedder" if kind == "embedder" else "detector", torch.rand(1, 3, 128, 128)
    network = load_network(role, models(kind))
    found = torch_engine.TorchEngine(role, models(kind), "f16").run(images)[-1]
    assert found.dtype == torch.float32
    distances = torch.cdist(found.flatten(0, -2), network.module(images)[-1].flatten(0, -2))
    assert distances.min(dim=1).values.median() < 0.02


def test_graphs_are_kept_by_shape_and_a_failed_capture_costs_only_speed(
    models, pretend_gpu, monkeypatch, caplog
):
    captured = []

    def capture(forward, example):
        captured.append(example.shape[2])
        if example.shape[2] == 96:
            raise RuntimeError("operation not permitted when stream is capturing")
        return forward

    monkeypatch.setattr(torch_engine, "capture", capture)
    engine = torch_engine.TorchEngine("detector", models("detr"), "f32")
    engine._captures = True
    for side in (32, 64, 32, 96, 128):
        assert engine.run(torch.zeros(1, 3, side, 64))[1].shape == (1, 20, 4)
    assert captured == [32, 64, 96]
    assert "without CUDA graphs" in caplog.text
