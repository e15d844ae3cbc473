"""Tracks in metres as RViz markers, in the overlay's colours."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.target import located_row
from hat_tracker_ros.messages.tracks_3d import box_sizes, orientation_of
from hat_tracker_ros.tracking import TrackState
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.drawing import TRAIL_FRAMES, TRAIL_SECONDS, track_colour, track_label

_PARTS = {"box": "CUBE", "label": "TEXT_VIEW_FACING", "velocity": "ARROW", "trail": "LINE_STRIP"}
# A marker outlives three frames, so it does not blink, nor stay when the camera or node has died.
_MIN_LIFE, _MAX_LIFE = 3, 60
_IDS = 2**31
_TEXT_HEIGHT = 0.2  # metres
_UNSURE_VELOCITY = 3.0  # summed variance in (m/s)^2, as in a track's first frames

Trail = deque[tuple[float, Any]]


class Markers:
    """Draws one camera's tracks, and remembers which are on show and where they have been."""

    def __init__(self, package: Callable[[str], Any]) -> None:
        self._visualization, self._geometry = map(package, ("visualization_msgs", "geometry_msgs"))
        self._std, self._builtin = map(package, ("std_msgs", "builtin_interfaces"))
        self._trails: dict[int, Trail] = {}
        self._time, self._shows_target = float("inf"), False

    def remove_all(self) -> Any:
        marker = self._visualization.Marker
        return self._visualization.MarkerArray(markers=[marker(action=marker.DELETEALL)])

    def draw(self, header: Any, result: Result, class_names: Sequence[str]) -> Any:
        now, marker = result.frame.stamp, self._visualization.Marker
        life = round(min(max(3 * (now - self._time), _MIN_LIFE), _MAX_LIFE))
        new = partial(marker, header=header, lifetime=self._builtin.Duration(sec=life))
        before, self._trails, self._time = self._trails, {}, now
        markers = []
        for track_id, parts in self._tracks(result, class_names, before):
            markers += [
                new(ns=name, id=track_id % _IDS, type=getattr(marker, kind), **fields)
                for (name, kind), fields in zip(_PARTS.items(), parts, strict=True)
            ]
        for gone in before.keys() - self._trails.keys():
            markers += [new(ns=name, id=gone % _IDS, action=marker.DELETE) for name in _PARTS]
        if (row := located_row(result)) is not None:
            markers.append(new(ns="target", type=marker.ARROW, **self._pointer(result, row)))
        elif self._shows_target:
            markers.append(new(ns="target", action=marker.DELETE))
        self._shows_target = row is not None
        return self._visualization.MarkerArray(markers=markers)

    def _tracks(
        self, result: Result, class_names: Sequence[str], before: dict[int, Trail]
    ) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        """Each shown track's ID, and the fields of its parts."""
        states, located, geometry = result.states, result.located, self._geometry
        assert located
        positions = located.positions
        orientation, sizes = orientation_of(geometry, located), box_sizes(located).tolist()
        up = np.array(located.axes.up)
        for row in np.flatnonzero(positions.known & (states.states != TrackState.ENDED)):
            track_id, (x, y, z), height = int(states.ids[row]), sizes[row], np.abs(up) @ sizes[row]
            centre, velocity = positions.means[row].reshape(2, 3)
            here, solid = self._point(centre), self._colour(track_id, 1.0)
            is_lost = states.states[row] == TrackState.LOST
            is_sure = positions.covariances[row, 3:, 3:].trace() < _UNSURE_VELOCITY
            box = {
                "pose": geometry.Pose(position=here, orientation=orientation),
                "scale": geometry.Vector3(x=x, y=y, z=z),
                "color": self._colour(track_id, 0.15 if is_lost else 0.45),
            }
            label = {
                "text": track_label(track_id, class_names[states.class_ids[row]]),
                "pose": geometry.Pose(
                    position=self._point(centre + up * (height / 2 + _TEXT_HEIGHT))
                ),
                "scale": geometry.Vector3(x=_TEXT_HEIGHT / 3, z=_TEXT_HEIGHT),  # x: of a space
            }
            arrow = {
                "points": [here, self._point(centre + velocity * is_sure)],  # a second's travel
                "scale": geometry.Vector3(x=0.04, y=0.1),
            }
            trail = {
                "points": self._trail(track_id, here, before),
                "scale": geometry.Vector3(x=0.03),
            }
            yield track_id, [{"color": solid} | part for part in (box, label, arrow, trail)]

    def _pointer(self, result: Result, row: int) -> dict[str, Any]:
        """A white arrow that points down at the target, above its label."""
        located = result.located
        assert located
        up = np.array(located.axes.up)
        height = np.abs(up) @ box_sizes(located)[row]
        tip = located.positions.means[row, :3] + up * (height / 2 + 2 * _TEXT_HEIGHT)
        return {
            "points": [self._point(tip + up / 2), self._point(tip)],
            "scale": self._geometry.Vector3(x=0.1, y=0.3),
            "color": self._std.ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0),
        }

    def _trail(self, track_id: int, here: Any, before: dict[int, Trail]) -> list[Any]:
        trail = self._trails[track_id] = before.get(track_id, deque(maxlen=TRAIL_FRAMES))
        trail.append((self._time, here))
        recent = [point for then, point in trail if self._time - then <= TRAIL_SECONDS]
        return recent if len(recent) > 1 else [here, here]  # a line needs two

    def _point(self, xyz: Array) -> Any:
        x, y, z = xyz.tolist()
        return self._geometry.Point(x=x, y=y, z=z)

    def _colour(self, track_id: int, opacity: float) -> Any:
        blue, green, red = track_colour(track_id)
        return self._std.ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=opacity)
