"""What one camera's pixels and outside detections go through, whichever source they come from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hat_tracker_ros.config import DetectorConfig
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.limits import check_detection_count, check_image_size
from hat_tracker_ros.stream.rotation import turn_upright
from hat_tracker_ros.tracking.score_scale import ScoreRange
from hat_tracker_ros.vision.class_names import is_wanted
from hat_tracker_ros.vision.gain import Gain


class Intake:
    """`class_names` are those of outside detections, and may grow."""

    def __init__(self, class_names: Sequence[str], rotation: int) -> None:
        self._class_names, self._rotation = class_names, rotation
        self._scores, self._gain = ScoreRange(), Gain()
        self._image_size: tuple[int, int] | None = None

    def take(self, frame: Frame, config: DetectorConfig) -> Frame:
        """Give the frame 8-bit upright pixels, the wanted classes alone, and a score scale."""
        if frame.image is not None:
            check_image_size(*frame.image.shape[1::-1])
            frame.image = frame.canvas = self._gain.to_bytes(frame.image)
        elif frame.canvas is not None:
            frame.canvas = self._gain.to_bytes(frame.canvas)
        if (found := frame.detections) is not None:
            check_detection_count(len(found))
            # Unwanted classes show the detector's range too.
            frame.score_scale = self._scores.scale(found.scores, config.top_score)
            known = self._class_names  # the library's users need not name their classes
            names = [
                known[key] if 0 <= key < len(known) else "" for key in found.class_ids.tolist()
            ]
            unwanted = {name for name in set(names) if name and not is_wanted(name, config.classes)}
            if unwanted:
                frame.unwanted = Counter(name for name in names if name in unwanted)
                frame.detections = found[np.array([name not in unwanted for name in names])]
        # Detections that missed their image are still in its pixels.
        self._image_size = frame.image_size or self._image_size
        if self._rotation and self._image_size:
            turn_upright(frame, self._rotation, self._image_size)
        return frame
