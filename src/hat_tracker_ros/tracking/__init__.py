"""Boxes in, identities out. No ROS, no pixels, no torch."""

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.identity.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.score_scale import ScoreScale
from hat_tracker_ros.tracking.tracker import Tracker
from hat_tracker_ros.tracking.types import Detections, Tracks, TrackState, TrackStates

__all__ = [
    "Detections",
    "HistoryAwareTransform",
    "ScoreScale",
    "TrackState",
    "TrackStates",
    "Tracker",
    "TrackerConfig",
    "Tracks",
]
