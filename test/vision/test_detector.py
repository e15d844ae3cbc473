import numpy as np
import pytest

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.vision.class_names import chosen_class_ids, class_names
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.detectors.detr import DetrLayout
from hat_tracker_ros.vision.devices import Host

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def eager_detr(frames):
    """transformers' own model and post-processing, at a size that the export never saw."""
    import torch
    import transformers

    name = DetectorConfig().model
    model = transformers.DetrForObjectDetection.from_pretrained(name).eval()
    with torch.no_grad():
        outputs = model(torch.from_numpy(DetrLayout(Host(), (640, 640)).prepare(frames[0])[0]))
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    found = processor.post_process_object_detection(outputs, 0.95, [frames[0].shape[:2]])[0]
    names = [model.config.id2label[label] for label in found["labels"].tolist()]
    return found["boxes"].numpy().clip(0, (768, 576, 768, 576)), found["scores"].numpy(), names


@pytest.mark.parametrize(
    ("inference", "least_iou", "score_error"),
    [
        ({"backend": "onnxruntime"}, 0.995, 1e-3),
        ({"precision": "f32"}, 0.995, 1e-3),
        ({}, 0.8, 0.03),
    ],
)
def test_exported_detr_agrees_with_transformers(
    inference, least_iou, score_error, eager_detr, frames
):
    boxes, scores, names = eager_detr
    detector = Detector(DetectorConfig(), InferenceConfig(**inference))
    found = detector.detect(frames[0], 0.9)
    overlap = iou(boxes, found.boxes)
    nearest = found[overlap.argmax(1)]
    assert names.count("person") >= 3
    assert overlap.max(1).min() > least_iou
    assert nearest.scores == pytest.approx(scores, abs=score_error)
    assert [detector.class_names[index] for index in nearest.class_ids] == names


def test_detr_input_is_transformers_own(frames):
    import transformers

    size = {"shortest_edge": 768, "longest_edge": 768}
    processor = transformers.AutoImageProcessor.from_pretrained(DetectorConfig().model, size=size)
    expected = processor(images=frames[0][..., ::-1].copy(), return_tensors="np")["pixel_values"]
    assert np.abs(DetrLayout(Host(), (768, 768)).prepare(frames[0])[0] - expected).max() < 1e-4


@pytest.mark.parametrize("left", [0, 200], ids=["landscape", "portrait"])
def test_yolox_finds_the_people_that_detr_does(left, yolox, eager_detr, frames):
    boxes, _, names = eager_detr
    people = boxes[np.array(names) == "person"] - [left, 0, left, 0]
    image = frames[0][:, left : 768 - left // 3]
    detector = Detector(DetectorConfig(model=str(yolox), classes=["Person"]), InferenceConfig())
    found = detector.detect(image, 0.5)
    assert len(found) >= 2 and set(found.class_ids) == {0}
    assert iou(people, found.boxes).max(1).min() > 0.7


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (900, 2, 3), (2160, 3840, 3)])
def test_blank_images_of_any_shape_give_no_tracks(shape, default_pipeline):
    default_pipeline.start_over()
    assert len(default_pipeline.process(np.zeros(shape, np.uint8), 0.0)) == 0


def test_a_model_that_is_no_detector_is_refused(osnet):
    with pytest.raises(InputError, match=r"not a YOLOX.*\(1, 512\)"):
        Detector(DetectorConfig(model=str(osnet)), InferenceConfig())


def test_class_names_come_from_the_model_and_typos_get_a_hint():
    assert class_names({"names": "{0: 'Traffic cone'}"}, 1) == ["Traffic cone"]
    assert class_names({}, 2) == ["0", "1"]
    assert chosen_class_ids(("traffic_light", "car"), class_names({}, 80)) == [2, 9]
    with pytest.raises(InputError, match=r"no class 'persons'; did you mean person\?"):
        chosen_class_ids(("persons",), class_names({}, 80))
