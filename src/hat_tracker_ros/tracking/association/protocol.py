"""What the tracker asks of every kind of association."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.association.network import NetworkOutput
from hat_tracker_ros.tracking.association.scene import Scene
from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.candidates import Candidates
from hat_tracker_ros.tracking.identity.roster import Roster
from hat_tracker_ros.tracking.table import TrackTable

Matches = tuple[Indices, Indices]  # rows of tracks, and of their candidates


class Problem(NamedTuple):
    """One frame's matching. The scene and the network's output cover the rows `followed`."""

    table: TrackTable
    followed: Indices
    candidates: Candidates
    scene: Scene
    output: NetworkOutput
    config: TrackerConfig
    expected_boxes: Mapping[int, Array]  # by ID


class Association(Protocol):
    needs_embeddings: bool = False

    def crops_to_embed(self, problem: Problem, budget: int) -> Indices:
        """Which candidates' appearance matters. By default that of all the strong ones."""
        return np.flatnonzero(problem.candidates.confidence >= problem.config.high_score)

    def match(self, problem: Problem) -> Matches:
        """The tracks' rows count within `problem.followed`."""

    def identify(self, problem: Problem, seen: Matches, ready: Mask, roster: Roster) -> None:
        """Settle who the tracks seen are, newborn ones too, confirm them, and learn from them.

        `ready` says which of them motion would give an ID.
        """
