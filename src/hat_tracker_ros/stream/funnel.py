"""At which step one camera's boxes were lost, when they give no tracks."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from hat_tracker_ros.config import Config
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.tracking.boxes import are_sound, centres
from hat_tracker_ros.tracking.tracker import MAX_FRAME_INTERVAL, REWIND_SECONDS

_FRACTION = 1.5  # a box within this many pixels of the corner is in shares of the image
_MAX_OUTSIDE = 0.1  # the share of boxes whose centre may lie outside the image
_CLASSES_SHOWN = 8


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    unwanted: Counter[str] = field(default_factory=Counter)  # by class
    best_score: float = -math.inf


class Funnel:
    """Covers all frames, or the last one to two `span`s of seconds. Any thread may ask it."""

    def __init__(self, span: float = math.inf) -> None:
        self.span, self.has_tracked = span, False
        self._tallies = Tally(), Tally()
        self._stamp: float | None = None
        self._age = self.seconds = 0.0  # of the newer tally; of all frames
        self._image_size, self._needed_score = (0, 0), 0.0

    def add(self, frame: Frame, track_count: int, config: Config) -> None:
        found, step = frame.detections, frame.stamp - (self._stamp or frame.stamp)
        assert found is not None
        passed = min(abs(step), MAX_FRAME_INTERVAL)
        self._stamp, self._age, self.seconds = (
            frame.stamp,
            self._age + passed,
            self.seconds + passed,
        )
        if self._age > self.span:
            self._tallies, self._age = (self._tallies[1], Tally()), 0.0
        boxes, tally = found.boxes[are_sound(found.boxes)], self._tallies[1]
        self._needed_score = frame.score_scale.to_own(config.tracker.birth_score)
        self._image_size = frame.image_size or self._image_size
        beyond = (centres(boxes) > self._image_size).any(axis=1) & any(self._image_size)
        counts = Counter(
            frames=1,
            tracks=track_count,
            boxes=len(found),
            sound=len(boxes),
            fractions=int((np.abs(found.boxes) <= _FRACTION).all(axis=1).sum()),
            outside=int(beyond.sum()),
            strong=int((found.scores >= self._needed_score).sum()),
            breaks=not -REWIND_SECONDS <= step <= MAX_FRAME_INTERVAL,
        )
        best = np.fmax.reduce(found.scores, initial=tally.best_score)
        # Replaced whole, so that another thread never sees one half made.
        tally = Tally(tally.counts + counts, tally.unwanted + Counter(frame.unwanted), best)
        self._tallies = self._tallies[0], tally
        self.has_tracked |= track_count > 0

    @property
    def counts(self) -> Counter[str]:
        return self._tallies[0].counts + self._tallies[1].counts

    def explain_range(self) -> str | None:
        """Boxes in the wrong unit may still give tracks."""
        counts = self.counts
        if counts["fractions"] > counts["boxes"] / 2 and counts["sound"]:
            return "the boxes are fractions of the image; they must be in its pixels"
        if counts["outside"] > max(_MAX_OUTSIDE * counts["sound"], 2):
            size = "{} x {}".format(*self._image_size)
            problem = f"{counts['outside']} of {counts['sound']} boxes lie outside the {size} image"
            return f"{problem}; they must be in its pixels, not at another scale"
        return None

    def explain_loss(self, config: Config) -> str | None:
        """None if there were tracks, or no boxes."""
        counts, (older, newer) = self.counts, self._tallies
        unwanted, boxes = older.unwanted + newer.unwanted, counts["boxes"]
        if counts["tracks"] or not (boxes or unwanted):
            return None
        causes = []
        if unwanted:
            names = ", ".join(repr(name[:40]) for name, _ in unwanted.most_common(_CLASSES_SHOWN))
            setting = f"detector.classes {list(config.detector.classes)}"
            causes.append(f"{setting} left out {unwanted.total()} boxes, of the classes {names}")
        if boxes and not counts["sound"]:
            causes.append(f"all {boxes} boxes have no area, or are out of range")
        elif boxes and not counts["strong"]:
            best = max(older.best_score, newer.best_score)
            causes.append(
                f"the best of {boxes} boxes scores {best:.3g}, and a track needs "
                f"{self._needed_score:.3g}; if they are real objects, lower tracker.birth_score, "
                "or for another detector set detector.top_score"
            )
        elif boxes and counts["breaks"] >= max((counts["frames"] - 1) / 2, 1):
            causes.append(
                f"the stamps go back, or are over {MAX_FRAME_INTERVAL:g} s apart, so no box is "
                "seen twice; check the stamps or the frame rate"
            )
        elif boxes:
            causes.append(f"none of {boxes} boxes was seen twice in a row; check the stamps")
        return f"no tracks: {'; '.join(causes)}"
