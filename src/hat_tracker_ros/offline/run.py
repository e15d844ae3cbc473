"""One recording through the camera engine and into its files."""

import json
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import scratch_path
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.offline.background import read_ahead
from hat_tracker_ros.offline.cache import Cache
from hat_tracker_ros.offline.cache_file import CacheFile, saving
from hat_tracker_ros.offline.frames import Locate, Selection, Source, Write
from hat_tracker_ros.offline.latency import with_latency
from hat_tracker_ros.offline.outputs import place_for_partial
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.offline.writers import open_writer
from hat_tracker_ros.stream.choice import nearest_person
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.stream.live import LiveEngine
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.stream.rotation import in_source_pixels

_NO_BOXES = "no tracks: the detections hold no boxes"
_NOTHING_FOUND = (
    "no tracks: the detector found nothing of detector.classes; if there is something to find, "
    "check that the images are upright, or set cameras.rotation"
)


@dataclass(frozen=True)
class Plan:
    """What the recordings of one command share."""

    config: Config
    selection: Selection
    cache: Path | None = None
    overlay: bool = False  # in bags
    detector_latency: float = 0.0
    follow: int | str | None = None  # an ID or "nearest", locked on as soon as there is one

    def settings(self) -> str:
        """What differs from the defaults, a line for each."""
        unrelated = {"inference": {"threads", "cache_dir"}}  # to the result
        changed = self.config.model_dump(mode="json", exclude_defaults=True, exclude=unrelated)
        lines = [
            f"{section}.{key}={json.dumps(value)}"
            for section, values in changed.items()
            for key, value in values.items()
        ]
        lines += [f"--detector-latency {self.detector_latency:g}"] * bool(self.detector_latency)
        lines += ["--detections"] * self.selection.detections + ["--no-images"] * (
            not self.selection.images
        )
        return "\n".join(lines)

    def load_models(self) -> Models:
        return Models(self.config, not self.selection.detections, self.selection.images)


@dataclass
class Summary:
    name: str
    paths: list[Path]
    remarks: Remarks
    reused: str = ""  # what was taken from the cache
    frames: int = 0
    tracks: int = 0
    seconds: float = 0.0
    is_interrupted: bool = False


class Run:
    def __init__(self, plan: Plan, models: Models, source: Source, paths: list[Path]) -> None:
        self._plan, self._source, self._paths = plan, source, paths
        kind = LiveEngine if plan.detector_latency else CameraEngine
        self._engine = kind(plan.config, models, source.class_names)
        self._summary = Summary(source.name, list(paths), source.remarks)
        self._has_locked = False

    def track(self, goes_on: Callable[[], bool] = lambda: True) -> Summary:
        """`goes_on` is asked after each frame. If it says no, the files end there."""
        summary, started = self._summary, time.perf_counter()
        with ExitStack() as folders:
            scratch = [folders.enter_context(scratch_path(path)) for path in self._paths]
            with ExitStack() as files:
                options = self._source.frame_rate, self._engine.class_names, self._plan.overlay
                writers = [
                    files.enter_context(open_writer(partial, path, *options, self._plan.settings()))
                    for partial, path in zip(scratch, self._paths, strict=True)
                ]
                locate = files.enter_context(self._source.open_depth())
                self._track(files.enter_context(closing(self._results())), locate, writers, goes_on)
            if summary.is_interrupted:
                summary.paths = [place_for_partial(path) for path in self._paths]
            for partial, path in zip(scratch, list(summary.paths), strict=True):
                if partial.exists():
                    partial.replace(path)
                else:
                    summary.paths.remove(path)
                    summary.remarks.damage = f"{path} was not written: no image could be read"
        summary.seconds = time.perf_counter() - started
        return summary

    def _track(
        self,
        results: Iterator[Result],
        locate: Locate | None,
        writers: list[Write],
        goes_on: Callable[[], bool],
    ) -> None:
        summary = self._summary
        for result in results:
            result = in_source_pixels(result)
            located = locate(result) if locate else result
            for write in writers:
                write(located)
            if self._plan.follow and not result.target.id:
                self._lock_on(located)
            summary.frames += 1
            summary.tracks = int(result.tracks.ids.max(initial=summary.tracks))  # IDs count from 1
            if not goes_on():
                summary.is_interrupted = True
                return
        causes = [*summary.remarks.lines(), *filter(None, [summary.remarks.damage])]
        if not summary.frames:
            cause = "; ".join(causes) or "none is left of those that were chosen"
            raise InputError(f"{summary.name} has no frame that can be used: {cause}")
        self._explain_boxes()
        if self._plan.follow and not self._has_locked:
            wanted = "person" if self._plan.follow == "nearest" else f"track {self._plan.follow}"
            summary.remarks.notes.append(f"nobody was followed: no {wanted} was ever in view")

    def _lock_on(self, result: Result) -> None:
        wanted = self._plan.follow
        if wanted == "nearest":
            with suppress(InputError):  # nobody has come yet
                wanted = nearest_person([result], self._engine.class_names)
        if wanted in result.tracks.ids.tolist():
            self._engine.tracker.follow(int(wanted or 0))
            self._has_locked = True

    def _explain_boxes(self) -> None:
        funnel, config = self._engine.funnel, self._plan.config
        notes = [funnel.explain_range(), funnel.explain_loss(config)]
        if not funnel.has_tracked and not any(notes):
            notes.append(_NO_BOXES if self._plan.selection.detections else _NOTHING_FOUND)
        self._summary.remarks.notes += filter(None, notes)

    def _results(self) -> Generator[Result, None, None]:
        plan, models = self._plan, self._engine.models
        detects_all = plan.cache or not plan.detector_latency

        def detect(frame: Frame) -> Frame:
            return frame if detects_all else models.detect(frame, plan.config)

        with closing(
            self._observed() if detects_all else read_ahead(self._source.frames)
        ) as frames:
            if isinstance(self._engine, LiveEngine):
                given = (frames, detect, plan.detector_latency, self._summary.remarks)
                yield from with_latency(self._engine, *given)
            else:
                yield from map(self._engine.track, frames)

    def _observed(self) -> Generator[Frame, None, None]:
        plan, source, engine = self._plan, self._source, self._engine
        cache = plan.cache and Cache(plan.cache, source, plan.selection, plan.config, engine.models)
        if cache and (saved := cache.observations()):
            self._summary.reused = "detections and embeddings"
            yield from self._replayed(saved)
            return
        frames = source.frames
        if cache and not plan.selection.detections and (saved := cache.detections()):
            self._summary.reused = "detections"
            pairs = zip(frames, saved, strict=True)
            frames = (replace(frame, detections=seen.detections) for frame, seen in pairs)
        with ExitStack() as stack:
            save = stack.enter_context(saving(cache.path, source)) if cache else None
            # Of its own, since a live engine measures the camera's motion again.
            observer = (
                CameraEngine(plan.config, engine.models, []) if plan.detector_latency else engine
            )
            for frame in stack.enter_context(closing(read_ahead(self._detected(frames)))):
                observer.observe(frame)
                if save:
                    save(engine.models.embed_all(frame, engine.class_names, plan.config))
                yield frame

    def _detected(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        with closing(read_ahead(frames)) as decoded:
            for frame in decoded:
                yield self._engine.models.detect(frame, self._plan.config)

    def _replayed(self, saved: CacheFile) -> Iterator[Frame]:
        draws = self._plan.overlay or any(path.suffix.lower() == ".mp4" for path in self._paths)
        if draws or self._plan.selection.has_metres or self._plan.detector_latency:
            with closing(read_ahead(self._source.frames)) as frames:
                for frame, seen in zip(frames, saved, strict=False):
                    yield replace(seen, image=frame.image, canvas=frame.canvas)
        else:
            self._source.class_names[:] = saved.class_names
            self._summary.remarks = saved.remarks
            yield from saved
