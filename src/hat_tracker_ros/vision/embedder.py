"""Describing how each detection looks."""

import numpy as np

from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.engine import FREE
from hat_tracker_ros.inference.store import open_model
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.image_model import image_input_shape, trial_run
from hat_tracker_ros.vision.preprocess import imagenet_normalised, resize

LARGEST_BATCH = 16  # bounds memory in a crowd
USUAL_REID_SHAPE = (256, 128)


class Embedder:
    def __init__(self, config: EmbedderConfig, inference: InferenceConfig) -> None:
        name = f"embedder.model: {config.model}"
        self.engine = open_model(config.model, "embedder", inference)
        self._batch, *shape = image_input_shape(self.engine, name)
        self._height, self._width = USUAL_REID_SHAPE if FREE in shape else shape
        trial_shape = (max(self._batch, 1), 3, self._height, self._width)
        output = trial_run(self.engine, trial_shape, name)[0]
        if output.ndim < 2 or output.shape[1] < 2 or output[0].size != output.shape[1]:
            raise InputError(
                f"{name} is not a ReID model: its output has shape {output.shape}, not N x d"
            )
        self.dimensions: int = output.shape[1]

    def embed(self, image: Array, boxes: Array) -> Array:
        """Return a row for each box of a BGR image; zeros where it is under two pixels across."""
        embeddings = np.zeros((len(boxes), self.dimensions), np.float32)
        corners = np.clip(np.nan_to_num(boxes).round(), 0, np.tile(image.shape[1::-1], 2)).astype(
            int
        )
        rows = np.flatnonzero((corners[:, 2:] > corners[:, :2] + 1).all(axis=1))
        step = LARGEST_BATCH if self._batch == FREE else self._batch
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            crops = np.zeros((max(len(batch), self._batch), self._height, self._width, 3), np.uint8)
            for crop, (x1, y1, x2, y2) in zip(crops, corners[batch].tolist(), strict=False):
                crop[:] = resize(image[y1:y2, x1:x2], self._width, self._height)
            output = self.engine.run(imagenet_normalised(crops))[0]
            embeddings[batch] = output.reshape(len(crops), -1)[: len(batch)]
        return embeddings
