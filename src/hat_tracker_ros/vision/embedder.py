"""Describing how each detection looks."""

import hashlib
from pathlib import Path

import numpy as np

from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.engine import FREE, HOST, Engine, ShapeRange, Tensor
from hat_tracker_ros.inference.model import Model
from hat_tracker_ros.tracking import StrangerPrior
from hat_tracker_ros.tracking.boxes import Array, Mask
from hat_tracker_ros.vision.devices import device_of
from hat_tracker_ros.vision.image_model import image_input_shape, trial_run
from hat_tracker_ros.vision.preprocess import IMAGENET, Preprocessor
from hat_tracker_ros.vision.sample import sample_scene
from hat_tracker_ros.vision.self_check import embeddings_differ

CPU_BATCHES = tuple(range(1, 17))  # the largest bounds memory in a crowd
GPU_BATCHES = (4, 16, 32)  # few, since each needs a CUDA graph of its own
USUAL_REID_SHAPE = (256, 128)
SHIPPED = Path(__file__).with_name("weights") / "embedder.onnx"
SHIPPED_PERSON_VALUES = 128  # its first, which were trained on people alone
# Of people, as benchmarks/embedders.py measures them. The key is the start of the file's SHA-256.
_SHIPPED_PRIOR = StrangerPrior(0.72, 0.07)
_PRIORS = {"ca531dc7b2f0efab": StrangerPrior(0.15, 0.13)}  # Open Model Zoo's person ReID 0287
_COHORT = 24


class Embedder:
    def __init__(self, config: EmbedderConfig, inference: InferenceConfig) -> None:
        name = f"embedder.model: {config.model}"
        is_shipped = config.model.lower() == "default"
        if is_shipped and inference.backend == "torch":  # which runs no ONNX file
            inference = inference.model_copy(update={"backend": "auto"})
        self.model = model = Model(
            str(SHIPPED) if is_shipped else config.model, "embedder", inference
        )
        digest = hashlib.sha256(model.on_cpu.path.read_bytes()).hexdigest()[:16]
        self._batch, height, width = image_input_shape(model.on_cpu.input_shapes, name)
        self._crop = (3, *(USUAL_REID_SHAPE if FREE in (height, width) else (height, width)))
        blank = np.zeros((max(self._batch, 1), *self._crop), np.float32)
        output = model.examine(lambda engine: trial_run(engine, [blank], name))[0]
        if output.ndim < 2 or output.shape[1] < 2 or output[0].size != output.shape[1]:
            raise InputError(
                f"{name} is not a ReID model: its output has shape {output.shape}, not N x d"
            )
        self.dimensions: int = output.shape[1]
        batches = GPU_BATCHES if self._batch == FREE else (self._batch,) * 3
        shapes = ShapeRange(*((batch, *self._crop) for batch in batches))
        self._use(model.start(shapes, self._self_check))
        self._person_values = SHIPPED_PERSON_VALUES * is_shipped
        self.thing_prior = self._cohort_prior(name)
        self.stranger_prior = (
            _SHIPPED_PRIOR if is_shipped else _PRIORS.get(digest) or self.thing_prior
        )

    def embed(self, image: Array | Tensor, boxes: Array, are_things: Mask | None = None) -> Array:
        """Return a row for each box of a BGR image; zeros where it is under two pixels across.

        `are_things` marks the boxes that are known to be no people.
        """
        embeddings = np.zeros((len(boxes), self.dimensions), np.float32)
        limits = np.tile(image.shape[:2][::-1], 2)
        corners = np.clip(np.nan_to_num(boxes).round(), 0, limits).astype(int)
        rows = np.flatnonzero((corners[:, 2:] > corners[:, :2] + 1).all(axis=1))
        pixels = self.device.upload(image) if len(rows) else image
        for start in range(0, len(rows), self._batches[-1]):
            batch = rows[start : start + self._batches[-1]]
            crops = [pixels[y1:y2, x1:x2] for x1, y1, x2, y2 in corners[batch].tolist()]
            embeddings[batch] = self._run(self._preprocess(crops, self._crop[2], self._crop[1]))
        if are_things is not None:
            embeddings[are_things, : self._person_values] = 0
        return embeddings

    def _cohort_prior(self, name: str) -> StrangerPrior:
        """From drawn figures. To ReID models they are more alike than people, which is safe."""
        embeddings = self.embed(*sample_scene(75 * _COHORT, 400, _COHORT), np.ones(_COHORT, bool))
        if not np.isfinite(embeddings).all(axis=1).any():
            raise InputError(f"{name} gives only NaN or infinity on {self.engine.description}")
        embeddings = np.nan_to_num(embeddings)
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-12)
        cosines = (embeddings @ embeddings.T)[np.triu_indices(_COHORT, 1)]
        return StrangerPrior(float(cosines.mean()), float(cosines.std()))

    def _run(self, crops: Tensor) -> Array:
        count = len(crops)
        size = next(size for size in self._batches if size >= count)
        if size > count:
            crops = self.device.xp.vstack([crops, self.device.full((size - count, *self._crop), 0)])
        return self.device.download(self.engine.run(crops)[0][:count]).reshape(count, -1)

    def _use(self, engine: Engine) -> None:
        self.engine, self.device = engine, device_of(engine)
        self._preprocess = Preprocessor(self.device, IMAGENET)
        free_batches = CPU_BATCHES if engine.device == HOST else GPU_BATCHES
        self._batches = free_batches if self._batch == FREE else (self._batch,)

    def _self_check(self, reference: Engine, candidate: Engine) -> str:
        """Runs every batch size, so that no CUDA graph is recorded while frames wait."""
        image, boxes = sample_scene()
        self._use(reference)
        expected = self.embed(image, boxes)
        self._use(candidate)
        rows = [np.arange(size) % len(boxes) for size in self._batches]
        found = np.vstack([self.embed(image, boxes[chosen]) for chosen in rows])
        return embeddings_differ(expected[np.concatenate(rows)], found)
