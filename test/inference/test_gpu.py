"""The real GPU engines, wherever they exist: `scripts/test -m gpu`."""

import numpy as np
import pytest

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.inference import backends
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking.boxes import iou
from model_helpers import HUB_EMBEDDER, detect_and_embed

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("backend", backends.GPU_BACKENDS)
def test_half_precision_sees_what_the_cpu_sees(backend, frames, caplog):
    if cause := backends.obstacle(backend):
        pytest.skip(cause)
    on_cpu, on_gpu = (
        Pipeline(load_config(None, [f"inference.backend={name}", f"embedder.model={HUB_EMBEDDER}"]))
        for name in ("onnxruntime", backend)
    )
    assert set(on_gpu.engines.values()) == {f"{backend} f16"}
    # The same shape twice shows a graph that replays stale input.
    for image in (frames[0], frames[14], frames[7][:, 200:700], frames[7]):
        expected, found = (detect_and_embed(pipeline, image) for pipeline in (on_cpu, on_gpu))
        expected = expected[expected.scores > 0.99]
        overlaps = iou(expected.boxes, found.boxes)
        assert len(expected) and overlaps.max(axis=1).min() > 0.9
        embeddings = found.embeddings[overlaps.argmax(axis=1)]
        assert np.sum(embeddings * expected.embeddings, axis=1).min() > 0.95
    assert "without CUDA graphs" not in caplog.text
