"""A detector's boxes shake. This filters each by its track's latest sightings."""

import numpy as np

from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine
from hat_tracker_ros.tracking.boxes import Boxes, Indices
from hat_tracker_ros.tracking.table import TrackTable

SIGHTINGS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 11, 14, 18])  # back from the latest


class BoxFilter:
    def __init__(self, graph: bytes) -> None:
        self._engine = OnnxRuntimeEngine(graph, threads=1)

    def steady_boxes(self, table: TrackTable, rows: Indices) -> Boxes:
        taps = rows[:, None], np.minimum(SIGHTINGS, table.stamps.shape[1] - 1)
        boxes, stamps = table.boxes[taps], table.stamps[taps]
        latest: Boxes = boxes[:, 0]
        if not len(rows):
            return latest
        size = latest[:, [2, 3, 2, 3]] - latest[:, [0, 1, 0, 1]]
        offsets = ((boxes - latest[:, None]) / size[:, None]).astype(np.float32)
        ages = (stamps[:, :1] - stamps).astype(np.float32)
        (shift,) = self._engine.run(
            offsets, ages, table.box_features[taps], size[:, :2].astype(np.float32)
        )
        # To a thousandth of a pixel, so that rounding moves no box that needs no filter.
        result: Boxes = latest + (shift * size).round(3)
        return result
