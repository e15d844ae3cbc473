"""TrackSSM at run time: the exported network, with no torch."""

from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine
from hat_tracker_ros.tracking.boxes import Array

WEIGHTS_FORMAT = "hat_tracker_ros/trackssm/1"
SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "trackssm.onnx"


class MotionModel:
    def __init__(self, weights: Path = SHIPPED_WEIGHTS) -> None:
        # Too small for threads to pay, and it must not take cores from the detector.
        self._engine = OnnxRuntimeEngine(weights, threads=1)
        if self._engine.metadata.get("format") != WEIGHTS_FORMAT:
            raise InputError(f"{weights} is not in the format {WEIGHTS_FORMAT}")
        self.history_length = self._engine.input_shapes[0][1]

    def predict(self, boxes: Array, ages: Array) -> tuple[Array, Array]:
        """Return each track's box now, and the expected error of its cx, cy, w, h in pixels.

        `boxes` is tracks x history x 4 and `ages` the seconds since each was seen, newest first.
        """
        if not len(boxes):
            return np.empty((0, 4)), np.empty((0, 4))
        # Relative corners keep float32 exact enough far from the image's origin.
        corner = boxes[:, 0, [0, 1, 0, 1]]
        relative = (boxes - corner[:, None]).astype(np.float32)
        predicted, errors = self._engine.run(relative, ages.astype(np.float32))
        return predicted + corner, errors
