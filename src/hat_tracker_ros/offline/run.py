"""One recording through the pipeline and into its files."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import scratch_path
from hat_tracker_ros.offline.background import read_ahead
from hat_tracker_ros.offline.cache import Cache
from hat_tracker_ros.offline.frames import Frame, Locate, Remarks, Selection, Source, Tracked, Write
from hat_tracker_ros.offline.outputs import BAG_SUFFIXES, place_for_partial
from hat_tracker_ros.offline.saved import Saved, saving
from hat_tracker_ros.offline.writers import open_writer
from hat_tracker_ros.pipeline import Detected, Observation, Pipeline


@dataclass(frozen=True)
class Plan:
    """What the recordings of one command share."""

    config: Config
    selection: Selection
    cache: Path | None = None
    overlay: bool = False  # in bags

    def load_models(self) -> Pipeline:
        detect, embed = not self.selection.detections, self.selection.images
        return Pipeline(self.config, detect=detect, embed=embed)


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
    def __init__(self, plan: Plan, models: Pipeline, source: Source, paths: list[Path]) -> None:
        self._plan, self._source, self._paths = plan, source, paths
        self._pipeline = models.for_another_camera(source.class_names)
        self._suffixes = {path.suffix.lower() for path in paths}
        self._summary = Summary(source.name, paths, source.remarks)

    def track(self, goes_on: Callable[[], bool] = lambda: True) -> Summary:
        """`goes_on` is asked after each frame. If it says no, the files end there."""
        summary, started = self._summary, time.perf_counter()
        with ExitStack() as folders:
            scratch = [folders.enter_context(scratch_path(path)) for path in self._paths]
            with ExitStack() as files:
                options = self._source.frame_rate, self._plan.overlay
                writers = [files.enter_context(open_writer(path, *options)) for path in scratch]
                locate = files.enter_context(self._source.open_depth())
                self._track(
                    files.enter_context(closing(self._observed())), locate, writers, goes_on
                )
            if summary.is_interrupted:
                summary.paths = [place_for_partial(path) for path in self._paths]
            for partial, path in zip(scratch, summary.paths, strict=True):
                partial.replace(path)
        summary.seconds = time.perf_counter() - started
        return summary

    def _track(
        self,
        observed: Iterator[tuple[Frame, Observation]],
        locate: Locate | None,
        writers: list[Write],
        goes_on: Callable[[], bool],
    ) -> None:
        pipeline, summary = self._pipeline, self._summary
        writes_states = not self._suffixes.isdisjoint(BAG_SUFFIXES)
        for frame, observation in observed:
            tracks = pipeline.track(observation, frame.stamp)
            states = pipeline.tracker.states() if writes_states else None
            located = locate(frame, states) if locate and states is not None else None
            for write in writers:
                write(Tracked(frame, tracks, pipeline.class_names, states, located))
            summary.frames += 1
            summary.tracks = int(tracks.ids.max(initial=summary.tracks))  # IDs count up from 1
            if not goes_on():
                summary.is_interrupted = True
                return
        causes = [*summary.remarks.lines(), *filter(None, [summary.remarks.damage])]
        if causes and not summary.frames:
            raise InputError(f"{summary.name} has no frame that can be used: {'; '.join(causes)}")

    def _observed(self) -> Generator[tuple[Frame, Observation], None, None]:
        plan, source, pipeline = self._plan, self._source, self._pipeline
        cache = plan.cache and Cache(plan.cache, source, plan.selection, plan.config, pipeline)
        if cache and (saved := cache.observations()):
            self._summary.reused = "detections and embeddings"
            yield from self._replayed(saved)
            return
        frames = source.frames
        if cache and not plan.selection.detections and (saved := cache.detections()):
            self._summary.reused = "detections"
            pairs = zip(frames, saved, strict=True)
            frames = (replace(frame, detections=seen.detections) for frame, (_, seen) in pairs)
        with ExitStack() as stack:
            save = stack.enter_context(saving(cache.path, source)) if cache else None
            for frame, detected in stack.enter_context(closing(read_ahead(self._detected(frames)))):
                observation = self._adjusted_to(frame).describe(detected)
                if save:
                    save(frame, observation)
                yield frame, observation

    def _detected(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, Detected]]:
        with closing(read_ahead(frames)) as decoded:
            for frame in decoded:
                yield frame, self._pipeline.detect(frame.image, frame.detections)

    def _replayed(self, saved: Saved) -> Iterator[tuple[Frame, Observation]]:
        plan = self._plan
        with ExitStack() as stack:
            pairs = iter(saved)
            if ".mp4" in self._suffixes or plan.overlay or plan.selection.depth_topic:
                frames = stack.enter_context(closing(read_ahead(self._source.frames)))
                pairs = zip(frames, (observation for _, observation in saved), strict=False)
            else:
                self._source.class_names[:] = saved.class_names
                self._summary.remarks = saved.remarks
            for frame, observation in pairs:
                self._adjusted_to(frame)
                yield frame, observation

    def _adjusted_to(self, frame: Frame) -> Pipeline:
        if frame.score_scale:
            self._pipeline.adjust(self._plan.config, frame.score_scale)
        return self._pipeline
