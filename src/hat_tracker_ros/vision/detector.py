"""Finding objects in an image."""

import numpy as np

from hat_tracker_ros.config import DetectorConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.engine import FREE
from hat_tracker_ros.inference.store import open_model
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.class_names import chosen_class_ids, class_names
from hat_tracker_ros.vision.image_model import image_input_shape, trial_run
from hat_tracker_ros.vision.layouts import DetrLayout, Layout, YoloxLayout


class Detector:
    def __init__(self, config: DetectorConfig, inference: InferenceConfig) -> None:
        self.engine = open_model(config.model, "detector", inference)
        self._layout, class_count = self._recognise(config)
        self.score_scale = self._layout.score_scale
        self.class_names = class_names(self.engine.metadata, class_count)
        self.choose_classes(config.classes)

    def choose_classes(self, wanted: tuple[str, ...]) -> None:
        chosen = chosen_class_ids(wanted, self.class_names)
        self._is_wanted = np.isin(np.arange(len(self.class_names)), chosen)

    def detect(self, image: Array, min_score: float) -> Detections:
        """Find the wanted classes in a BGR image. Scores, `min_score` too, are the model's own."""
        size = np.array(image.shape[1::-1])
        outputs = self.engine.run(self._layout.prepare(image))
        found = self._layout.decode(outputs, size, min_score)
        found.boxes = np.clip(found.boxes, 0, np.tile(size, 2))
        return found[self._is_wanted[found.class_ids]]

    def _recognise(self, config: DetectorConfig) -> tuple[Layout, int]:
        """Return the model's layout and number of classes."""
        name = f"detector.model: {config.model}"
        _, height, width = image_input_shape(self.engine, name)
        if self.engine.metadata.get("layout") == "detr":
            logits = trial_run(self.engine, (1, 3, 64, 64), name)[0]
            return DetrLayout(config.input_size), logits.shape[2] - 1
        free_side = config.input_size // 32 * 32
        height, width = (free_side if side == FREE else side for side in (height, width))
        outputs = trial_run(self.engine, (1, 3, height, width), name)
        layout = YoloxLayout(width, height)
        if not layout.fits(outputs):
            raise InputError(
                f"{name} is not a YOLOX detector: its output has shape {outputs[0].shape}, "
                "not 1 x anchors x (5 + classes)"
            )
        return layout, outputs[0].shape[2] - 5
