"""Which saved observations a run may use: those of the same input, models, settings and code."""

import os
from pathlib import Path

import cv2
import numpy as np
import PIL

from hat_tracker_ros.config import Config
from hat_tracker_ros.files import short_key
from hat_tracker_ros.offline.cache_file import CacheFile
from hat_tracker_ros.offline.frames import Selection, Source
from hat_tracker_ros.stream.models import Models

_SUFFIX = ".observations"
_CODE = ("inference", "messages", "offline", "stream", "vision", "tracking/score_scale.py")


class Cache:
    """A file's name has one key for what decides the detections, and one for the rest."""

    def __init__(
        self, folder: Path, source: Source, selection: Selection, config: Config, loaded: Models
    ) -> None:
        models = {role: (one.digest(), loaded.engines[role]) for role, one in loaded.loaded.items()}
        tracker = config.tracker
        detections = short_key(
            _code(),
            [_file_state(path) for path in source.inputs if path.is_file()],
            selection,
            models.get("detector"),
            config.detector.model_dump(exclude={"max_rate"}),
            config.inference.precision,
            tracker.low_score,
            config.cameras.rotation,
        )
        rest = short_key(
            models.get("embedder"), config.embedder, tracker.high_score, tracker.camera_motion
        )
        self._similar = f"*-{detections}-*{_SUFFIX}"
        self.path = folder / f"{source.name[:40]}-{detections}-{rest}{_SUFFIX}"

    def observations(self) -> CacheFile | None:
        return CacheFile.open(self.path)

    def detections(self) -> CacheFile | None:
        """Observations with the right detections, but other embeddings or camera motion."""
        paths = (path for path in self.path.parent.glob(self._similar) if path != self.path)
        return next(filter(None, map(CacheFile.open, paths)), None)


def _file_state(path: Path) -> tuple[object, ...]:
    """Saves reading the file. Unlike the modification time, ctime cannot be set back."""
    status = path.stat()
    return os.path.realpath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _code() -> list[object]:
    places = [Path(__file__).parents[1] / name for name in _CODE]
    files = [file for place in places for file in sorted(place.rglob("*.py")) or [place]]
    return [*map(Path.read_bytes, files), cv2.__version__, np.__version__, PIL.__version__]
