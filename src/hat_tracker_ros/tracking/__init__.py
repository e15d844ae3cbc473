"""Boxes in, identities out. No ROS, no pixels, no torch."""

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.identity.calibration import StrangerPrior
from hat_tracker_ros.tracking.identity.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.identity.rig import Rig
from hat_tracker_ros.tracking.score_scale import ScoreScale
from hat_tracker_ros.tracking.tracker import Tracker
from hat_tracker_ros.tracking.types import (
    Detections,
    EventKind,
    Target,
    TargetState,
    TrackEvent,
    Tracks,
    TrackState,
    TrackStates,
)

__all__ = [
    "Detections",
    "EventKind",
    "HistoryAwareTransform",
    "Rig",
    "ScoreScale",
    "StrangerPrior",
    "Target",
    "TargetState",
    "TrackEvent",
    "TrackState",
    "TrackStates",
    "Tracker",
    "TrackerConfig",
    "Tracks",
]
