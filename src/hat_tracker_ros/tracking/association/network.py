"""TrackSSM and the link scorer at run time: one exported graph, with no torch."""

import base64
from pathlib import Path
from typing import NamedTuple, Protocol

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine
from hat_tracker_ros.tracking.association.scene import Scene
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.steady import BoxFilter

# Names the graph's inputs and outputs, Scene and NetworkOutput; what lies between is free.
WEIGHTS_FORMAT = "hat_tracker_ros/weights/1"
BOX_FILTER = "box_filter"  # the metadata that holds its graph; older files have none
INPUT_NAMES = [name.replace("box_", "").replace("features", "traits") for name in Scene._fields]
SHIPPED_WEIGHTS = {
    name: Path(__file__).parents[1] / "weights" / f"{name}.onnx"
    for name in ("default", "synthetic")
}


class NetworkOutput(NamedTuple):
    predicted_boxes: Array  # tracks x 4
    expected_errors: Array  # tracks x 4: of cx, cy, w and h, in pixels
    link_logits: Array  # for each pair: are they the same object?
    birth_logits: Array  # for each detection: is it an object that no track has?


class Network(Protocol):
    history_length: int
    box_filter: BoxFilter | None

    def run(self, scene: Scene) -> NetworkOutput: ...


class ExportedNetwork:
    def __init__(self, weights: str) -> None:
        """`weights` is the name of a shipped set, or a file."""
        path = self.path = SHIPPED_WEIGHTS.get(weights) or Path(weights).expanduser()
        if not path.is_file():
            raise InputError(f"tracker.weights must be default, synthetic or a file, got {weights}")
        # Too small for threads to pay, and it must not take cores from the detector.
        self._engine = OnnxRuntimeEngine(path, threads=1)
        found = self._engine.metadata.get("format", "none")
        if found != WEIGHTS_FORMAT:
            raise InputError(
                f"tracker.weights: {path} has the format {found}; this release reads "
                f"{WEIGHTS_FORMAT}, which `hat-tracker train` writes"
            )
        self.history_length = self._engine.input_shapes[0][1]
        graph = self._engine.metadata.get(BOX_FILTER)
        # The synthetic one adds no terms to a user's own weights.
        self.box_filter: BoxFilter | None = (
            BoxFilter(base64.b64decode(graph)) if graph else ExportedNetwork("synthetic").box_filter
        )

    def run(self, scene: Scene) -> NetworkOutput:
        return NetworkOutput(*self._engine.run(*scene))
