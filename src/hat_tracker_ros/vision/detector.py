"""Finding objects in an image."""

import numpy as np

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.inference.engine import FREE, Engine, Tensor
from hat_tracker_ros.inference.model import Model
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.class_names import chosen_class_ids, class_names
from hat_tracker_ros.vision.detectors.infer_layout import infer_layout
from hat_tracker_ros.vision.devices import Host, device_of
from hat_tracker_ros.vision.sample import sample_scene
from hat_tracker_ros.vision.self_check import NOT_FINITE, detections_differ


class Detector:
    def __init__(self, config: DetectorConfig, inference: InferenceConfig) -> None:
        self.model = model = Model(config.model, "detector", inference)
        name = f"detector.model: {config.model}"
        self._make_layout, class_count = model.examine(
            lambda engine: infer_layout(engine, config.input_size, name)
        )
        self.takes_any_size = FREE in model.on_cpu.input_shapes[0][2:]
        self.takes_any_size &= "imgsz" not in model.on_cpu.metadata
        self.class_names = class_names(model.on_cpu.metadata, class_count)
        self.choose_classes(config.classes)
        shapes = self._make_layout(Host()).shapes()
        self.engine = model.start(shapes, self._self_check, self._examples)
        self.device = device_of(self.engine)
        self._layout = self._make_layout(self.device)
        self.score_scale = self._layout.score_scale

    def choose_classes(self, wanted: tuple[str, ...]) -> None:
        chosen = chosen_class_ids(wanted, self.class_names)
        self._is_wanted = np.isin(np.arange(len(self.class_names)), chosen)

    def detect(self, image: Array | Tensor, min_score: float) -> Detections:
        """Find the wanted classes in a BGR image. Scores, `min_score` too, are the model's own."""
        size = np.array(image.shape[:2][::-1])
        outputs = self.engine.run(*self._layout.prepare(self.device.upload(image)))
        found = self._layout.decode(outputs, size, min_score)
        found.boxes = np.clip(found.boxes, 0, np.tile(size, 2))
        return found[self._is_wanted[found.class_ids]]

    def _examples(self) -> Array:
        layout = self._make_layout(Host())
        scenes = (sample_scene(people=people)[0] for people in (2, 5, 12, 25))
        return np.concatenate([layout.prepare(scene)[0] for scene in scenes])

    def _self_check(self, reference: Engine, candidate: Engine) -> str:
        image, _ = sample_scene()
        # One input for both, so that only the engines differ.
        inputs, found = self._make_layout(Host()).prepare(image), []
        for engine in (reference, candidate):
            device = device_of(engine)
            outputs = engine.run(*map(device.upload, inputs))
            if not all(device.xp.isfinite(output).all() for output in outputs):
                return NOT_FINITE
            found.append(self._make_layout(device).decode(outputs, np.array(image.shape[1::-1]), 0))
        return detections_differ(*found)
