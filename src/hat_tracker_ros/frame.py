"""A frame on its way through the camera engine, and what comes of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hat_tracker_ros.spatial.positions import Located
from hat_tracker_ros.tracking import (
    Detections,
    ScoreScale,
    Target,
    TargetState,
    TrackEvent,
    Tracks,
    TrackState,
    TrackStates,
)
from hat_tracker_ros.tracking.boxes import Array


@dataclass
class Frame:
    """Each stage fills in what it has found."""

    number: int  # the source's own, from 1
    stamp: float  # the tracker's time, in seconds
    image: Array | None
    detections: Detections | None = None
    score_scale: ScoreScale = field(default_factory=ScoreScale)  # of the detections
    header: Any = None  # anything with the fields of a std_msgs/Header
    arrival: int = 0  # nanoseconds, on the node's or the recorder's clock
    camera_motion: Array | None = None  # from the frame before
    uploaded: Any = None  # the image on the embedder's GPU, if the detector has put it there
    seconds: dict[str, float] = field(default_factory=dict)  # taken by each stage
    image_size: tuple[int, int] | None = None  # outlasts the image
    embeddings: Array | None = None  # of all strong detections, where they are to be saved
    rotation: int = 0  # degrees clockwise by which the source's image was turned for tracking
    canvas: Array | None = None  # what to draw on: the source's image, or else the nearest in time
    unwanted: dict[str, int] = field(default_factory=dict)  # boxes of classes that were left out

    def __post_init__(self) -> None:
        if self.image is not None:
            self.image_size = self.image.shape[1], self.image.shape[0]


class Result(NamedTuple):
    frame: Frame
    tracks: Tracks
    states: TrackStates
    located: Located | None = None  # only with depth, or the floor
    events: Sequence[TrackEvent] = ()
    target: Target = Target(TargetState.NONE)
    bearing: float = math.nan  # of the target

    def without_ended(self) -> "Result":
        """What still holds once the events and ends have been told."""
        is_live, located = self.states.states != TrackState.ENDED, self.located
        located = located and located._replace(positions=located.positions[is_live], measured=None)
        return self._replace(states=self.states[is_live], located=located, events=())
