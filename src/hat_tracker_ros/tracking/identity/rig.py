"""What the trackers of one robot's cameras have in common."""

import itertools
from collections.abc import Iterator

from hat_tracker_ros.tracking.identity.directory import Directory
from hat_tracker_ros.tracking.identity.views import Views

TARGET_VIEWS, BYSTANDER_VIEWS = 32, 96


class Lock:
    """Who is followed, and all that is known of their look."""

    def __init__(self, track_id: int, group: int) -> None:
        self.id, self.group = track_id, group
        self.views = Views(TARGET_VIEWS)
        self.bystanders = Views(BYSTANDER_VIEWS)  # seen beside the target, so somebody else


class Rig:
    """Trackers that share one never give out the same ID, and follow one target.

    With `share_ids`, an object keeps its ID from one camera to another. Use them on one thread.
    """

    def __init__(self, share_ids: bool = False, id_source: Iterator[int] | None = None) -> None:
        self.id_source = id_source or itertools.count(1)
        self.directory = Directory() if share_ids else None
        self.lock: Lock | None = None
        self.unlocked_because = "not_chosen"

    def let_go(self, reason: str) -> None:
        if self.lock:
            self.lock, self.unlocked_because = None, reason
