"""ONNX files of each layout, made to give known numbers. The image is 128 x 64, the input 64."""

import numpy as np
import pytest
import torch

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.onnx_export import save_onnx
from hat_tracker_ros.vision.detector import Detector

IMAGE = np.zeros((64, 128, 3), np.uint8)
BOX = [32, 16, 64, 48]
ANCHORS = 64 + 16 + 4
ULTRALYTICS = {"task": "detect", "names": "{0: 'cone', 1: 'sofa'}", "imgsz": "[64, 64]"}
RT_DETR = ULTRALYTICS | {"head": "RTDETRDecoder"}


class Fixed(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = torch.tensor(table, dtype=torch.float32)[None]

    def forward(self, images):
        return self.table + 0 * images.mean()


class TopK(torch.nn.Module):
    """Three classes, and one box that scores under two of them."""

    def forward(self, images, sizes):
        scores = torch.tensor([[0.6, 0.9, 0.0, 0.0, 0.0, 0.0]]) + 0 * images.mean()
        corners = torch.tensor([[0.25, 0.25, 0.5, 0.75], [0, 0, 0.1, 0.1]]) * sizes.repeat(1, 2)
        scores, places = scores.topk(4)
        return places - places // 3 * 3, corners[places // 3], scores


def table(rows, *filled):
    values = np.zeros((rows, len(filled[0])))
    values[: len(filled)] = filled
    return values


@pytest.fixture
def detector_of(tmp_path):
    def make(module, metadata, free=False, classes=("*",), **inference):
        inputs = {"pixels": torch.zeros(1, 3, 64, 64)}
        axes, outputs = [{2: "height", 3: "width"} if free else {}], ["out"]
        if isinstance(module, TopK):
            inputs["orig_target_sizes"] = torch.ones(1, 2, dtype=torch.int64)
            axes, outputs = [{0: "N"}] * 2, ["labels", "boxes", "scores"]
        save_onnx(module, inputs, outputs, axes, metadata, tmp_path / "model.onnx")
        config = DetectorConfig(model=str(tmp_path / "model.onnx"), classes=classes)
        return Detector(
            config, InferenceConfig(cache_dir=str(tmp_path), precision="f32", **inference)
        )

    return make


RAW = table(ANCHORS, [24, 32, 16, 16, 0.1, 0.9], [24, 32, 16, 17, 0, 0.8]).T
WITH_MASKS = np.vstack([RAW, np.ones((32, ANCHORS))])
END_TO_END = table(30, [16, 24, 32, 40, 0.9, 1], [16, 24, 32, 40, 0.6, 0])
YOLOX = table(ANCHORS, [3, 2, np.log(2), np.log(2), 1, 0, 0.9])
YOLOX_DECODED = table(ANCHORS, [24, 16, 16, 16, 1, 0, 0.9], *[[40, 0, 1, 1, 0, 0, 0]] * 80)
CASES = {
    "yolox": (Fixed(YOLOX), {}, "1"),
    "yolox, decoded": (Fixed(YOLOX_DECODED), {"names": "['cone', 'sofa']"}, "sofa"),
    "yolox, one class": (Fixed(np.delete(YOLOX, 5, axis=1)), {}, "0"),
    "ultralytics": (Fixed(RAW), ULTRALYTICS, "sofa"),
    "ultralytics, no metadata": (Fixed(RAW), {}, "1"),
    "ultralytics, masks": (Fixed(WITH_MASKS), ULTRALYTICS | {"task": "segment"}, "sofa"),
    "ultralytics, end to end": (Fixed(END_TO_END), ULTRALYTICS | {"end2end": "True"}, "sofa"),
    "ultralytics, with NMS": (Fixed(END_TO_END), ULTRALYTICS, "sofa"),
    "ultralytics RT-DETR": (Fixed(table(9, [0.375, 0.5, 0.25, 0.5, 0.9, 1])), RT_DETR, "sofa"),
    "the same, older": (Fixed(table(9, [0.375, 0.5, 0.25, 0.5, 0.2, 0.9])), RT_DETR, "sofa"),
    "rt-detr": (TopK(), {}, "1"),
}


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime", "tensorrt"])
@pytest.mark.parametrize("case", CASES)
def test_each_layout_gives_the_one_box_on_each_engine(case, backend, detector_of, pretend_gpu):
    module, metadata, name = CASES[case]
    detector = detector_of(module, metadata, backend=backend)
    found = detector.detect(IMAGE, 0.5)
    assert found.boxes == pytest.approx(np.array([BOX]), abs=1e-3)
    assert found.scores == pytest.approx([0.9])
    assert detector.class_names[found.class_ids[0]] == name
    assert len(detector.detect(IMAGE, 0.95)) == 0


@pytest.mark.parametrize("nms", [True, False])
def test_a_built_in_cut_of_weak_boxes_is_named(nms, detector_of, caplog):
    detector_of(Fixed(END_TO_END), ULTRALYTICS | {"args": repr({"batch": 1, "nms": nms})})
    assert ("nms=True, which drops scores below 0.25" in caplog.text) == nms


def test_suppression_keeps_overlapping_boxes_of_two_classes(detector_of):
    raw = table(ANCHORS, [24, 32, 16, 16, 0.8, 0], [24, 32, 16, 16, 0, 0.9]).T
    assert detector_of(Fixed(raw), ULTRALYTICS).detect(IMAGE, 0.5).class_ids.tolist() == [1, 0]


def test_size_classes_and_other_spellings_come_from_the_model(detector_of):
    detector = detector_of(Fixed(RAW), ULTRALYTICS, free=True, classes=["Couch"])
    assert detector.detect(IMAGE, 0.5).boxes == pytest.approx(np.array([BOX]), abs=1e-3)
    assert detector_of(TopK(), {}).class_names == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("values", "metadata", "message"),
    [
        (END_TO_END, {}, "30 rows of 6 values, and has no metadata"),
        (RAW, ULTRALYTICS | {"task": "obb"}, "the task obb"),
        (RAW, ULTRALYTICS | {"names": "cone"}, "`names` are no list"),
        (YOLOX, {"names": "['cone']"}, "do not list its 2 classes"),
        (np.ones((7, 9)), {}, r"not a YOLOX, Ultralytics or RT-DETR.*\(1, 7, 9\)"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused(values, metadata, message, detector_of):
    with pytest.raises(InputError, match=message):
        detector_of(Fixed(values), metadata)


@pytest.mark.parametrize("scores", [[0.5], [0.1, 0.5] + [0] * 78], ids=["one class", "80"])
def test_yolov5_multiplies_objectness_and_class(scores, detector_of):
    detector = detector_of(Fixed(table(3 * ANCHORS, [24, 32, 16, 16, 0.8, *scores])), {})
    found = detector.detect(IMAGE, 0.1)
    assert (found.boxes.tolist(), found.scores.tolist()) == ([BOX], [pytest.approx(0.4)])
    assert found.class_ids.tolist() == [np.argmax(scores)]
    assert len(detector.class_names) == len(scores) and not detector.takes_any_size


def test_a_file_that_openvino_rejects_runs_on_the_next_engine(detector_of, tmp_path):
    pytest.importorskip("openvino")
    import onnx

    detector_of(Fixed(table(3 * ANCHORS, [24, 32, 16, 16, 0.8, 0.5])), {})
    model = onnx.load(path := tmp_path / "model.onnx")
    (output,) = model.graph.output
    # An operator of ONNX Runtime's that OpenVINO lacks. It changes nothing.
    scaler = onnx.helper.make_node(
        "Scaler", [output.name], ["same"], domain="ai.onnx.ml", offset=[0.0], scale=[1.0]
    )
    model.graph.node.append(scaler)
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 1))
    output.name = "same"
    onnx.save(model, path)
    config, cache = DetectorConfig(model=str(path)), str(tmp_path)
    detector = Detector(config, InferenceConfig(cache_dir=cache))
    assert detector.detect(IMAGE, 0.1).boxes.tolist() == [BOX]
    assert detector.engine.description == "onnxruntime f32"
    assert "not openvino: cannot load" in detector.model.reason
    with pytest.raises(InputError, match="cannot load"):
        Detector(config, InferenceConfig(cache_dir=cache, backend="openvino"))
