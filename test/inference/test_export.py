"""A first use of the default detector. It also runs on Ubuntu 22.04's and JetPack 6's libraries."""

import onnx
import pytest

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.vision.detector import Detector

pytestmark = pytest.mark.slow


def test_a_new_export_finds_people_and_fills_no_tensor_without_axes(frames, tmp_path):
    inference = InferenceConfig(backend="onnxruntime", cache_dir=str(tmp_path))
    detector = Detector(DetectorConfig(classes=["person"]), inference)
    assert len(detector.detect(frames[0], 0.95)) == 3
    (path,) = tmp_path.glob("*.onnx")
    graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    path.unlink()  # pytest would keep its 170 MB
    shapes = {value.name: value.type.tensor_type.shape.dim for value in graph.value_info}
    fills = [node.input[0] for node in graph.node if node.op_type == "ConstantOfShape"]
    assert fills and not [
        name
        for name in fills
        if shapes[name][0].HasField("dim_value") and shapes[name][0].dim_value == 0
    ]
