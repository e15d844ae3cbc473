"""The families whose real weights are not at hand, on small models with random ones."""

import json

import cv2
import numpy as np
import onnx
import pytest
import torch
import transformers

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference import store
from hat_tracker_ros.inference.export import export
from hat_tracker_ros.inference.half_precision import to_half_precision
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.sample import sample_scene

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["d_fine", "rt_detr_v2", "rf_detr"])
def test_export_and_decoding_agree_with_transformers(kind, models, tmp_path):
    folder, path = models(kind), tmp_path / "model.onnx"
    image = cv2.resize(sample_scene()[0], (128, 128))
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.AutoModelForObjectDetection.from_pretrained(folder).eval()
    with torch.no_grad():
        outputs = model(**processor(images=image[..., ::-1].copy(), return_tensors="pt"))
    expected = processor.post_process_object_detection(outputs, 0, [(128, 384)])[0]
    boxes = expected["boxes"].numpy()
    _, firsts = np.unique(boxes, axis=0, return_index=True)  # each box's best label
    assert len(firsts) >= 3

    export("detector", folder, path, "test")
    wide = np.repeat(image, 3, axis=1)  # stretches back to the same pixels
    for backend in ("onnxruntime", "openvino"):
        inference = InferenceConfig(backend=backend, precision="f32")
        detector = Detector(DetectorConfig(model=str(path)), inference)
        found = detector.detect(wide, 0)
        distances = np.abs(boxes[firsts, None].clip(0, (384, 128) * 2) - found.boxes).max(axis=2)
        nearest = found[distances.argmin(axis=1)]
        assert distances.min(axis=1).max() < 0.1
        assert nearest.scores == pytest.approx(expected["scores"][firsts].numpy(), abs=1e-3)
        assert nearest.class_ids.tolist() == expected["labels"][firsts].tolist()
    assert detector.class_names[:2] == ["person", "bicycle"]
    onnx.checker.check_model(to_half_precision(onnx.load(path)), full_check=True)


def test_a_preset_stands_for_its_hub_name():
    assert store.StoredModel("DETR", "detector", InferenceConfig()).name == DetectorConfig().model
    with pytest.raises(InputError, match=r"dfine is not .* one of detr, dfine-nano"):
        store.StoredModel("dfine", "detector", InferenceConfig())


def test_another_kind_of_model_is_refused_by_its_type(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "yolos"}))
    with pytest.raises(InputError, match="its type is yolos, not one of detr, d_fine"):
        export("detector", tmp_path, tmp_path / "model.onnx", "test")
