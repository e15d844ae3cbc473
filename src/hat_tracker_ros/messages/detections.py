"""Another detector's `vision_msgs/Detection2DArray` to arrays."""

from typing import Any

import numpy as np

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.limits import MAX_CLASSES, check_detection_count
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import from_centres
from hat_tracker_ros.vision.class_names import CONFUSABLE


class DetectionReader:
    def __init__(self) -> None:
        # Grows as names turn up. The tracker must know the confusable ones from the start.
        self.class_names = [name for group in CONFUSABLE for name in group]
        self._class_ids = {name: index for index, name in enumerate(self.class_names)}

    def read(self, message: Any) -> Detections:
        """Take each detection's best hypothesis."""
        check_detection_count(len(message.detections))
        rows = []
        for detection in message.detections:
            results = (result.hypothesis for result in detection.results)
            best = max(results, key=lambda hypothesis: hypothesis.score, default=None)
            name, score = (best.class_id, best.score) if best else ("", 1.0)
            box, centre = detection.bbox, detection.bbox.center.position
            rows.append((centre.x, centre.y, box.size_x, box.size_y, score, self._id_of(name)))
        table = np.array(rows, float).reshape(-1, 6)
        with np.errstate(invalid="ignore"):  # the tracker skips boxes that are not finite
            return Detections(from_centres(table[:, :2], table[:, 2:4]), table[:, 4], table[:, 5])

    def _id_of(self, name: str) -> int:
        if name not in self._class_ids:
            if len(self.class_names) >= MAX_CLASSES:
                problem = f"the class {name[:40]!r} is over the limit of {MAX_CLASSES:,} names"
                raise FrameError("too_large", f"{problem}; class_id must name a class")
            self._class_ids[name] = len(self.class_names)
            self.class_names.append(name)
        return self._class_ids[name]
